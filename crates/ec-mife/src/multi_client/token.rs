//! The key for one round: σU + τV, with the proof that it is.

use std::fmt;

use curve25519_dalek::RistrettoPoint;
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored, check_length};
use zeroize::Zeroizing;

use super::roster::RosterName;
use super::round::Gathered;
use super::{Epoch, Reading, Roster, Round, StandingKey};
use crate::group::read_point;
use crate::hash::Hash;
use crate::proof::mask_for;
use crate::{Proof, Solver, weights};

/// Opens one weighted sum in one round. It carries its own proof, so it is also the proof of that
/// round's result: see [`Token::verify_result`].
#[derive(Clone)]
pub struct Token {
    roster: RosterName,
    round: u64,
    weights: Vec<i64>,
    /// W for each component.
    masks: Zeroizing<Vec<RistrettoPoint>>,
    proof: Proof,
}

impl Token {
    pub(super) fn new(key: &StandingKey, round: &Round) -> Self {
        let masks = Zeroizing::new(key.masks(round));
        let statement = statement(&key.roster, round.number, &key.weights, &masks);
        Self {
            roster: key.roster,
            round: round.number,
            weights: key.weights.clone(),
            masks,
            proof: Proof::new(statement, &key.secret, &round.bases),
        }
    }

    /// The round that it opens.
    pub fn round(&self) -> u64 {
        self.round
    }

    /// The weight of each device.
    pub fn weights(&self) -> &[i64] {
        &self.weights
    }

    /// Checks that this is the token for its round and weights. A false one would shift the sum.
    ///
    /// # Errors
    ///
    /// If the token is false, or belongs to another roster. Nothing changes, so retrying is safe.
    pub fn verify(&self, roster: &Roster) -> Result<(), Error> {
        roster.name().check(&self.roster, "token")?;
        self.proof.check(
            statement(&self.roster, self.round, &self.weights, &self.masks),
            roster.key_for(&self.weights)?,
            &Round::new(roster.epoch(), self.round).bases,
            &self.masks,
            "token",
        )
    }

    /// The weighted sum of each component. The readings may be in any order, and only a device of
    /// weight 0 may be missing.
    ///
    /// # Errors
    ///
    /// If a reading is missing, repeated, malformed or from another round or epoch, or the search
    /// finds no sum within the bounds and its limits. Nothing changes, so retrying is safe.
    pub fn decrypt(&self, readings: &[Reading]) -> Result<Vec<i64>, Error> {
        self.decrypt_using(readings, Solver::shared())
    }

    /// [`Token::decrypt`], with a solver that has its own table or limits.
    ///
    /// # Errors
    ///
    /// As for [`Token::decrypt`]. Retrying is safe.
    pub fn decrypt_using(&self, readings: &[Reading], solver: &Solver) -> Result<Vec<i64>, Error> {
        Gathered::new(&self.roster.epoch, self.round, &self.weights, readings)?
            .open(&self.masks, solver)
    }

    /// Checks, with no search, that the `readings` of `round` decrypt to `results` under `weights`.
    ///
    /// # Errors
    ///
    /// If the token fails [`Token::verify`] or is for another round or other weights, a reading is
    /// refused as in [`Token::decrypt`], or the results are wrong. Nothing changes, so retrying is
    /// safe.
    pub fn verify_result(
        &self,
        roster: &Roster,
        round: u64,
        readings: &[Reading],
        weights: &[i64],
        results: &[i64],
    ) -> Result<(), Error> {
        self.verify(roster)?;
        let sums = Gathered::new(roster.epoch(), round, weights, readings)?.sums;
        check_length("the result", results.len(), sums.len())?;
        let masks = sums.iter().zip(results).map(|(sum, &value)| mask_for(sum, value));
        if round != self.round || weights != self.weights || !masks.eq(self.masks.iter().copied()) {
            return Err(Error::NotVerified { object: "result" });
        }
        Ok(())
    }

    /// Writes what whoever asked for the token doesn't know already.
    pub(crate) fn write_answer(&self, body: &mut Writer<'_>) {
        (self.masks.iter()).for_each(|mask| body.bytes(mask.compress().as_bytes()));
        self.proof.write_body(body);
    }

    pub(crate) fn read_answer(
        roster: RosterName,
        round: u64,
        weights: Vec<i64>,
        body: &mut Reader<'_>,
    ) -> Result<Self, Error> {
        let mut masks = Zeroizing::new(Vec::with_capacity(roster.epoch.components()));
        for _ in 0..roster.epoch.components() {
            masks.push(read_point(body)?);
        }
        Ok(Self { roster, round, weights, masks, proof: Proof::read_body(SetupId::NONE, body)? })
    }
}

fn statement(roster: &RosterName, round: u64, weights: &[i64], masks: &[RistrettoPoint]) -> Hash {
    let hash = roster.statement("token", round, weights);
    masks.iter().fold(hash, |hash, mask| hash.bytes(mask.compress().as_bytes()))
}

impl Stored for Token {
    const KIND: Kind = Kind::MIFE_TOKEN;
    const MAX_BODY_LEN: u64 = RosterName::LEN
        + (8 + 8 * Epoch::MAX_DEVICES + 32 * Epoch::MAX_COMPONENTS) as u64
        + Proof::MAX_BODY_LEN;

    fn setup_id(&self) -> SetupId {
        self.roster.epoch.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.roster.write(body);
        body.u64(self.round);
        weights::write(&self.weights, body);
        self.write_answer(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let (roster, round) = (RosterName::read(body)?, body.u64()?);
        Self::read_answer(roster, round, weights::read(roster.epoch.bounds(), body)?, body)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("round", &self.round).finish_non_exhaustive()
    }
}
