//! The devices' public keys, and the check of a proof.

use std::fmt;

use curve25519_dalek::RistrettoPoint;
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored, check_length};

use super::round::Gathered;
use super::{Epoch, Reading, Round};
use crate::Proof;
use crate::hash::Hash;
use crate::points::Points;
use crate::proof::mask_for;
use crate::weights::weighted_sum_vartime;

/// The public key of every device of an epoch, against which keys, tokens and proofs are checked.
#[derive(Clone, PartialEq, Eq)]
pub struct Roster {
    name: RosterName,
    /// The Pᵢ.
    points: Points,
}

/// What stands for a roster where its points are not needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RosterName {
    pub(crate) epoch: Epoch,
    /// A hash of the epoch and of every Pᵢ.
    pub(crate) digest: [u8; 32],
}

impl Roster {
    pub(super) fn new(epoch: Epoch, points: Points) -> Self {
        let mut roster = Self { name: RosterName { epoch, digest: [0; 32] }, points };
        roster.name.digest = Hash::new("roster").object(&roster).digest();
        roster
    }

    /// The epoch that it belongs to.
    pub fn epoch(&self) -> &Epoch {
        &self.name.epoch
    }

    /// Checks that the `readings` of `round` decrypt to `results` under `weights`, by a proof that
    /// [`StandingKey::prove`](super::StandingKey::prove) made with the same `context`.
    ///
    /// # Errors
    ///
    /// If the proof is false, the weights or results don't fit the epoch, or a reading is missing,
    /// repeated, malformed or from another round or epoch. Nothing changes, so retrying is safe.
    pub fn verify(
        &self,
        proof: &Proof,
        round: u64,
        readings: &[Reading],
        weights: &[i64],
        results: &[i64],
        context: &[u8],
    ) -> Result<(), Error> {
        let gathered = Gathered::new(self.epoch(), round, weights, readings)?;
        check_length("the result", results.len(), self.epoch().components())?;
        let masks = gathered.sums.iter().zip(results).map(|(sum, &value)| mask_for(sum, value));
        proof.check(
            self.name.result_statement(round, &gathered, weights, results, context),
            self.key_for(weights)?,
            &Round::new(self.epoch(), round).bases,
            &masks.collect::<Vec<_>>(),
            "proof",
        )
    }

    pub(crate) fn name(&self) -> &RosterName {
        &self.name
    }

    /// K = ΣyᵢPᵢ, for weights that the epoch's bounds have passed.
    pub(super) fn key_for(&self, weights: &[i64]) -> Result<RistrettoPoint, Error> {
        weighted_sum_vartime(weights, |i| Ok(self.points[i]))
    }
}

impl RosterName {
    pub(super) const LEN: u64 = Epoch::MAX_BODY_LEN + 32;

    /// Passes if `other`, the roster of `object`, is this one.
    pub(crate) fn check(&self, other: &Self, object: &'static str) -> Result<(), Error> {
        if self == other { Ok(()) } else { Err(Error::ForeignSetup { object }) }
    }

    /// The start of a statement. It fixes K, and every U and V. The epoch is there beside the digest
    /// because a stored key's two are not checked against each other.
    pub(super) fn statement(&self, domain: &str, round: u64, weights: &[i64]) -> Hash {
        Hash::new(domain).object(&self.epoch).bytes(&self.digest).number(round).integers(weights)
    }

    pub(super) fn result_statement(
        &self,
        round: u64,
        readings: &Gathered<'_>,
        weights: &[i64],
        results: &[i64],
        context: &[u8],
    ) -> Hash {
        let hash = self.statement("round's result", round, weights);
        readings.hash(hash).integers(results).counted(context)
    }
}

impl Field for RosterName {
    fn write(&self, body: &mut Writer<'_>) {
        self.epoch.write_body(body);
        body.bytes(&self.digest);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self { epoch: Epoch::read_body(SetupId::NONE, body)?, digest: body.array()? })
    }
}

impl Stored for Roster {
    const KIND: Kind = Kind::MIFE_ROSTER;
    const MAX_BODY_LEN: u64 = Epoch::MAX_BODY_LEN + 32 * Epoch::MAX_DEVICES as u64;

    fn setup_id(&self) -> SetupId {
        self.epoch().setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.epoch().write_body(body);
        self.points.write(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let epoch = Epoch::read_body(setup, body)?;
        Ok(Self::new(epoch, Points::read(body, epoch.devices())?))
    }
}

impl fmt::Debug for Roster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Roster").field("epoch", self.epoch()).finish_non_exhaustive()
    }
}
