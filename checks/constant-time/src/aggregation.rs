//! `secagg`'s clients and members. The aggregator learns all that it handles, so it has no secrets here.

use secagg::{
    Aggregator, Budget, Client, Descriptor, Encoding, Group, Identity, Input, Ledger, Member,
    MemoryLedgerStore,
};

use crate::flow::{Result, Rng, publish, reload, reveal, secret};

/// Enough values to fill a vectorised loop, and to leave a rest.
const LENGTH: usize = 75;

pub(crate) fn every_encoding() -> Result {
    let (rng, server) = (&mut Rng::secret(), Identity::generate(&mut Rng::public()));
    let parties = (0..4).map(|_| reload(&Identity::generate(rng))).collect::<Result<Vec<_>>>()?;
    let cards = parties.iter().map(|party| publish(&party.card())).collect::<Result<Vec<_>>>()?;
    let group = Group::new(&server.card(), &cards, &cards, 2)?;
    let private = group.clone().with_privacy(Budget::new(10.0, 1e-5, 2)?, 2)?;
    let ledgers: Vec<_> =
        cards.iter().map(|card| MemoryLedgerStore::new(Ledger::new(card))).collect();

    let doubles: Vec<f64> = [0.5, -3.0, 5e-324, 0.0].into_iter().cycle().take(LENGTH).collect();
    let singles: Vec<f32> = doubles.iter().map(|&value| value as f32).collect();
    let (doubles, singles, integers) = (secret(&doubles), secret(&singles), secret(&[-7; LENGTH]));
    let wide: Vec<i64> = [-7, 100, i64::MIN, 9].into_iter().cycle().take(LENGTH).collect();
    let wide = secret(&wide);
    let reals = Encoding::reals(1.0, 22)?;
    let weighted = Input::reals(&doubles).with_weight(secret(&[600])[0]);
    // Each with the number of values that a client clips, the first value of the mean, and by how
    // much that may be off.
    let rounds = [
        (&group, reals.with_max_weight(1000)?, weighted, Some(19), 0.5, 1e-5),
        (&group, Encoding::integers(9)?, Input::integers(&integers), None, -7.0, 0.0),
        (&private, reals, Input::reals_f32(&singles), Some(19), 0.1, 4.0),
        (&private, Encoding::integers(9)?, Input::integers(&wide), Some(38), 0.0, 100.0),
    ];
    for ((group, encoding, input, clipped, expected, slack), number) in rounds.into_iter().zip(1..)
    {
        let descriptor = Descriptor::new(group, number, LENGTH, encoding, b"")?;
        let mut aggregator = Aggregator::new(&descriptor, &server)?;
        let mut members = Vec::new();
        for (party, ledger) in parties.iter().zip(&ledgers).take(3) {
            members.push((Member::join(&descriptor, party, ledger)?, ledger));
        }
        for (party, ledger) in parties.iter().zip(&ledgers).take(2) {
            let submitted =
                Client::new(&descriptor, party, b"")?.submit(input.clone(), ledger, rng)?;
            if let Some(clipped) = clipped {
                assert_eq!(reveal(&[submitted.clipped()]), [clipped]);
            }
            let shares = aggregator.receive(&reveal(submitted.bytes()))?;
            for ((member, _), share) in members.iter_mut().zip(shares) {
                member.accept_share(&share)?;
            }
        }
        for (member, _) in &members {
            aggregator.accept_receipt(&reveal(&member.receipt()?))?;
        }
        let proposal = aggregator.propose()?;
        for (member, ledger) in &mut members {
            aggregator.accept_vote(&reveal(&member.vote(&proposal, *ledger)?))?;
        }
        let quorum = aggregator.quorum()?;
        for (member, _) in &mut members {
            aggregator.accept_answer(&reveal(&member.answer(&quorum, rng)?))?;
        }
        assert!((aggregator.finish()?.mean()[0] - expected).abs() <= slack);
    }
    Ok(())
}
