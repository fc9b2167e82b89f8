//! The client, the committee's member and the aggregator of `secagg`.

use std::io;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use secagg::prelude::*;
use secagg::{
    Aggregator, Budget, Card, Client, Descriptor, Encoding, FileLedgerStore, Group, Identity,
    Input, Ledger, Member, MemoryLedgerStore,
};

use crate::error::{About, Result, refused};
use crate::handle::Handle;
use crate::numbers::{floats, integers, push_floats, push_integers};
use crate::work::run;

crate::export!(
    sum_identity,
    sum_card,
    sum_card_id,
    sum_new_ledger,
    sum_open_ledger,
    sum_ledger_from_bytes,
    sum_ledger_to_bytes,
    sum_group,
    sum_group_sizes,
    sum_encoding,
    sum_round,
    sum_submit,
    sum_join,
    sum_member_step,
    sum_start,
    sum_receive,
    sum_aggregator_step,
    sum_omitted,
    sum_finish,
);

enum Store {
    File(FileLedgerStore),
    Memory(MemoryLedgerStore),
}

impl LedgerStore for Store {
    type Error = io::Error;

    fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> io::Result<T> {
        match self {
            Self::File(store) => store.update(change),
            Self::Memory(store) => store.update(change).map_err(io::Error::other),
        }
    }
}

#[pyfunction]
fn sum_identity(py: Python<'_>) -> Result<Handle> {
    run(py, |work| Ok(Handle::new(Identity::generate(&mut work.rng))))
}

#[pyfunction]
fn sum_card(identity: Handle) -> Result<Handle> {
    Ok(Handle::new(identity.get::<Identity>()?.card()))
}

#[pyfunction]
fn sum_card_id(card: Handle) -> Result<String> {
    Ok(card.get::<Card>()?.id().to_string())
}

#[pyfunction]
fn sum_new_ledger(py: Python<'_>, card: Handle, path: Option<PathBuf>) -> Result<Handle> {
    let ledger = Ledger::new(card.get()?);
    run(py, move |_| {
        Ok(Handle::local(match path {
            Some(path) => Store::File(FileLedgerStore::create(&path, &ledger).in_file(&path)?),
            None => Store::Memory(MemoryLedgerStore::new(ledger)),
        }))
    })
}

#[pyfunction]
fn sum_open_ledger(py: Python<'_>, path: PathBuf) -> Result<Handle> {
    run(py, move |_| Ok(Handle::local(Store::File(FileLedgerStore::open(&path).in_file(&path)?))))
}

#[pyfunction]
fn sum_ledger_from_bytes(bytes: &[u8]) -> Result<Handle> {
    Ok(Handle::local(Store::Memory(MemoryLedgerStore::new(Ledger::from_bytes(bytes)?))))
}

#[pyfunction]
fn sum_ledger_to_bytes(py: Python<'_>, ledger: Handle) -> Result<Vec<u8>> {
    run(py, move |_| ledger.with(|it: &mut Store| Ok(it.load()?.to_bytes())))
}

/// `privacy` is ε, δ, the number of rounds, and the fewest honest clients.
#[pyfunction]
fn sum_group(
    py: Python<'_>,
    aggregator: Handle,
    clients: Vec<Handle>,
    committee: Vec<Handle>,
    minimum: usize,
    privacy: Option<(f64, f64, u64, usize)>,
) -> Result<Handle> {
    let cards =
        |all: &[Handle]| all.iter().map(|it| it.get().cloned()).collect::<Result<Vec<Card>>>();
    run(py, move |_| {
        let mut group =
            Group::new(aggregator.get()?, &cards(&clients)?, &cards(&committee)?, minimum)?;
        if let Some((epsilon, delta, rounds, honest)) = privacy {
            group = group.with_privacy(Budget::new(epsilon, delta, rounds)?, honest)?;
        }
        Ok(Handle::new(group))
    })
}

/// The numbers of clients and of members, and the fewest clients in a sum.
#[pyfunction]
fn sum_group_sizes(group: Handle) -> Result<(usize, usize, usize)> {
    group.get().map(|it: &Group| (it.clients(), it.members(), it.minimum()))
}

/// Real numbers if there is a `clip`, and `size` is then their bits. Otherwise it is the bound.
#[pyfunction]
fn sum_encoding(clip: Option<f64>, size: u64, max_weight: Option<u64>) -> Result<Handle> {
    let encoding = match clip {
        Some(clip) => Encoding::reals(clip, size.try_into().unwrap_or(u32::MAX)),
        None => Encoding::integers(size),
    }?;
    Ok(Handle::new(max_weight.map_or(Ok(encoding), |max| encoding.with_max_weight(max))?))
}

/// Checks an announcement. It gives the descriptor, and whether the round's values are real numbers.
#[pyfunction]
fn sum_round(py: Python<'_>, group: Handle, announcement: PyBackedBytes) -> Result<(Handle, bool)> {
    run(py, move |_| {
        let round = Descriptor::open(group.get()?, &announcement).map_err(refused)?;
        let is_real = round.encoding().clip().is_some();
        Ok((Handle::new(round), is_real))
    })
}

/// The message, how many values were clipped, and whether the vector was shortened.
#[pyfunction]
fn sum_submit(
    py: Python<'_>,
    round: Handle,
    party: (Handle, Handle),
    model: PyBackedBytes,
    vector: PyBackedBytes,
    weight: Option<u64>,
) -> Result<(Vec<u8>, usize, bool)> {
    run(py, move |work| {
        let (round, (identity, ledger)) = (round.get::<Descriptor>()?, party);
        let reals =
            round.encoding().clip().map(|_| floats(&vector)).ok_or_else(|| integers(&vector));
        let input = reals.as_ref().map_or_else(|it| Input::integers(it), |it| Input::reals(it));
        let input = weight.into_iter().fold(input, Input::with_weight);
        let client = Client::new(round, identity.get()?, &model)?;
        let sent = ledger.with(|it: &mut Store| Ok(client.submit(input, it, &mut work.rng)?))?;
        let (clipped, shortened) = (sent.clipped(), sent.shortened());
        Ok((sent.into_bytes(), clipped, shortened))
    })
}

#[pyfunction]
fn sum_join(py: Python<'_>, round: Handle, identity: Handle, ledger: Handle) -> Result<Handle> {
    run(py, move |_| {
        ledger.with(|it: &mut Store| {
            Ok(Handle::local(Member::join(round.get()?, identity.get()?, it)?))
        })
    })
}

/// A step that has no message to give gives an empty one.
#[pyfunction]
fn sum_member_step(
    py: Python<'_>,
    member: Handle,
    ledger: Handle,
    step: String,
    message: PyBackedBytes,
) -> Result<Vec<u8>> {
    run(py, move |work| {
        member.with(|member: &mut Member| match step.as_str() {
            "accept_share" => member.accept_share(&message).map(|()| Vec::new()).map_err(refused),
            "vote" => ledger.with(|it: &mut Store| member.vote(&message, it).map_err(refused)),
            "answer" => member.answer(&message, &mut work.rng).map_err(refused),
            _ => Ok(member.receipt()?),
        })
    })
}

#[pyfunction]
fn sum_start(
    py: Python<'_>,
    group: Handle,
    identity: Handle,
    round: (u64, usize),
    encoding: Handle,
    model: PyBackedBytes,
) -> Result<Handle> {
    run(py, move |_| {
        let (number, length) = round;
        let round = Descriptor::new(group.get()?, number, length, *encoding.get()?, &model)?;
        Ok(Handle::local(Aggregator::new(&round, identity.get()?)?))
    })
}

#[pyfunction]
fn sum_receive(
    py: Python<'_>,
    aggregator: Handle,
    submission: PyBackedBytes,
) -> Result<Vec<Vec<u8>>> {
    run(py, move |_| {
        aggregator.with(|it: &mut Aggregator| it.receive(&submission).map_err(refused))
    })
}

/// A step that has no message to give gives an empty one.
#[pyfunction]
fn sum_aggregator_step(
    py: Python<'_>,
    aggregator: Handle,
    step: String,
    message: PyBackedBytes,
) -> Result<Vec<u8>> {
    let nothing = |()| Vec::new();
    run(py, move |_| {
        aggregator.with(|it: &mut Aggregator| {
            match step.as_str() {
                "accept_receipt" => it.accept_receipt(&message).map(nothing),
                "propose" => it.propose(),
                "take_out" => it.take_out(&message).map(nothing),
                "accept_vote" => it.accept_vote(&message).map(nothing),
                "quorum" => it.quorum(),
                "accept_answer" => it.accept_answer(&message).map(nothing),
                _ => it.announcement(),
            }
            .map_err(refused)
        })
    })
}

#[pyfunction]
fn sum_omitted(py: Python<'_>, aggregator: Handle) -> Result<Vec<usize>> {
    run(py, move |_| aggregator.with(|it: &mut Aggregator| Ok(it.omitted())))
}

/// The clients in the sum, their total weight, the mean, its largest error, and the sums of integers.
type Finished = (Vec<usize>, u64, Vec<u8>, f64, Vec<u8>);

#[pyfunction]
fn sum_finish(py: Python<'_>, aggregator: Handle) -> Result<Finished> {
    run(py, move |_| {
        let sum = aggregator.with(|it: &mut Aggregator| Ok(it.finish()?))?;
        let (mut mean, mut sums) = (Vec::new(), Vec::new());
        push_floats(&mut mean, &sum.mean());
        push_integers(&mut sums, sum.integers());
        Ok((sum.clients().to_vec(), sum.weight(), mean, sum.max_error(), sums))
    })
}
