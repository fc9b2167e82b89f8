//! What a client or a member must never forget.

#[cfg(feature = "fs")]
mod file_store;
mod store;

use envelope::Id;
use fe_core::Error as CoreError;
use fe_core::stored::{Field, Kind, Limits, Reader, Writer, records, stored};
use noise::{Budget, Cost};

use crate::{Card, Descriptor, Error};
#[cfg(feature = "fs")]
pub use file_store::FileLedgerStore;
pub(crate) use store::record;
pub use store::{LedgerStore, MemoryLedgerStore};

/// One party's latest round, its vote in that round, and the privacy that it has spent.
///
/// It is made once, with the party's [`Identity`](crate::Identity), and serves it in both roles and
/// in every group. It holds no secret, but whoever can put back an older one can make a member vote
/// twice. If it is lost, the party needs a new identity.
#[derive(Clone, Debug)]
pub struct Ledger {
    party: Id,
    /// The latest round that it submitted in.
    submitted: Option<u64>,
    spent: Spent,
    /// The latest round that it joined as a member. Earlier ones are closed for good.
    seat: Option<Seat>,
}

records! {
    #[derive(Clone, Debug)]
    struct Seat {
        round: u64,
        descriptor: [u8; 32],
        vote: Option<[u8; 32]>,
    }
}

#[derive(Clone, Debug, Default)]
struct Spent(Cost);

impl Ledger {
    /// The ledger of a party that has not taken part in any round.
    pub fn new(party: &Card) -> Self {
        Self { party: party.id(), submitted: None, spent: Spent::default(), seat: None }
    }

    /// The latest round that the party has submitted in or joined. It has used no higher number.
    pub fn last_round(&self) -> Option<u64> {
        self.submitted.max(self.seat.as_ref().map(|seat| seat.round))
    }

    /// The total ε of the party's submissions to all private groups, at the δ of `budget`. It is
    /// infinite if the small error of the noise's sampler has used up that δ.
    pub fn epsilon_spent(&self, budget: &Budget) -> f64 {
        budget.epsilon_of(self.spent.0).unwrap_or(f64::INFINITY)
    }

    // Each of the rules below changes nothing if it refuses.

    pub(crate) fn submit(&mut self, descriptor: &Descriptor) -> Result<(), Error> {
        let round = descriptor.number();
        if let Some(last) = self.submitted.filter(|&last| last >= round) {
            return Err(Error::RoundUsed { round, last });
        }
        if let Some((privacy, deviation)) = descriptor.group().privacy().zip(descriptor.deviation())
        {
            let release = privacy.release(descriptor.length(), descriptor.encoding().bound);
            self.spent.0 = privacy.budget.charge(self.spent.0, release, deviation)?;
        }
        self.submitted = Some(round);
        Ok(())
    }

    pub(crate) fn join(&mut self, descriptor: &Descriptor) -> Result<(), Error> {
        self.seat = Some(self.seat_in(descriptor)?);
        Ok(())
    }

    pub(crate) fn vote(&mut self, descriptor: &Descriptor, list: [u8; 32]) -> Result<(), Error> {
        let seat = self.seat_in(descriptor)?;
        if seat.vote.is_some_and(|earlier| earlier != list) {
            return Err(Error::AlreadyVoted { round: seat.round });
        }
        self.seat = Some(Seat { vote: Some(list), ..seat });
        Ok(())
    }

    /// The seat that it has under this very descriptor, or a new one in a later round.
    fn seat_in(&self, descriptor: &Descriptor) -> Result<Seat, Error> {
        let round = descriptor.number();
        match &self.seat {
            Some(seat) if seat.descriptor == descriptor.digest => Ok(seat.clone()),
            Some(seat) if seat.round >= round => Err(Error::RoundUsed { round, last: seat.round }),
            _ => Ok(Seat { round, descriptor: descriptor.digest, vote: None }),
        }
    }
}

impl Field for Spent {
    fn write(&self, body: &mut Writer<'_>) {
        let Cost { rho, samples, rounds } = self.0;
        [rho.to_bits(), samples, rounds].into_iter().for_each(|number| body.u64(number));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, CoreError> {
        let rho = f64::from_bits(body.u64()?);
        if !rho.is_finite() || rho.is_sign_negative() {
            return Err(CoreError::invalid("the privacy that is spent is negative, or not finite"));
        }
        Ok(Self(Cost { rho, samples: body.u64()?, rounds: body.u64()? }))
    }
}

stored!(
    Ledger { party, submitted, spent, seat },
    Kind::SECAGG_LEDGER,
    16 + 9 + 24 + 74,
    Limits::NONE
);
