//! The key that opens one weighted sum in every round.

use std::fmt;

use curve25519_dalek::RistrettoPoint;
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};

use super::roster::RosterName;
use super::round::Gathered;
use super::{Epoch, Reading, Roster, Round, Token};
use crate::secret::Secret;
use crate::{Proof, Solver, weights};

/// Opens one weighted sum in every round of its epoch, past and future. Only a new epoch revokes
/// it.
#[derive(Clone)]
pub struct StandingKey {
    pub(super) roster: RosterName,
    pub(super) weights: Vec<i64>,
    pub(super) secret: Secret,
}

impl StandingKey {
    /// The weight of each device.
    pub fn weights(&self) -> &[i64] {
        &self.weights
    }

    /// Checks that this is the key for its weights: σA + τB = ΣyᵢPᵢ.
    ///
    /// # Errors
    ///
    /// If the key is false, or belongs to another roster. Nothing changes, so retrying is safe.
    pub fn verify(&self, roster: &Roster) -> Result<(), Error> {
        roster.name().check(&self.roster, "key")?;
        if self.secret.public() != roster.key_for(&self.weights)? {
            return Err(Error::NotVerified { object: "key" });
        }
        Ok(())
    }

    /// The weighted sum of each component in `round`. The readings may be in any order, and only a
    /// device of weight 0 may be missing.
    ///
    /// # Errors
    ///
    /// If a reading is missing, repeated, malformed or from another round or epoch, or the search
    /// finds no sum within the bounds and its limits. Nothing changes, so retrying is safe.
    pub fn decrypt(&self, round: u64, readings: &[Reading]) -> Result<Vec<i64>, Error> {
        self.decrypt_using(round, readings, Solver::shared())
    }

    /// [`StandingKey::decrypt`], with a solver that has its own table or limits.
    ///
    /// # Errors
    ///
    /// As for [`StandingKey::decrypt`]. Retrying is safe.
    pub fn decrypt_using(
        &self,
        round: u64,
        readings: &[Reading],
        solver: &Solver,
    ) -> Result<Vec<i64>, Error> {
        let epoch = &self.roster.epoch;
        Gathered::new(epoch, round, &self.weights, readings)?
            .open(&self.masks(&Round::new(epoch, round)), solver)
    }

    /// Decrypts, and proves the results to anyone who has the roster. The proof verifies only with
    /// the same readings and `context`, which can name its purpose or its audience.
    ///
    /// # Errors
    ///
    /// As for [`StandingKey::decrypt`]. Retrying is safe.
    pub fn prove(
        &self,
        round: u64,
        readings: &[Reading],
        context: &[u8],
    ) -> Result<(Vec<i64>, Proof), Error> {
        let gathered = Gathered::new(&self.roster.epoch, round, &self.weights, readings)?;
        let hashes = Round::new(&self.roster.epoch, round);
        let results = gathered.open(&self.masks(&hashes), Solver::shared())?;
        let statement =
            (self.roster).result_statement(round, &gathered, &self.weights, &results, context);
        Ok((results, Proof::new(statement, &self.secret, &hashes.bases)))
    }

    /// The token that opens the same sum in `round` alone.
    pub fn token(&self, round: u64) -> Token {
        Token::new(self, &Round::new(&self.roster.epoch, round))
    }

    /// σU + τV for each component.
    pub(super) fn masks(&self, round: &Round) -> Vec<RistrettoPoint> {
        round.bases.iter().map(|bases| self.secret.mask(bases)).collect()
    }
}

impl Stored for StandingKey {
    const KIND: Kind = Kind::MIFE_STANDING_KEY;
    const MAX_BODY_LEN: u64 = RosterName::LEN + Secret::LEN + 8 * Epoch::MAX_DEVICES as u64;

    fn setup_id(&self) -> SetupId {
        self.roster.epoch.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.roster.write(body);
        self.secret.write(body);
        weights::write(&self.weights, body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let (roster, secret) = (RosterName::read(body)?, Secret::read(body)?);
        Ok(Self { roster, weights: weights::read(roster.epoch.bounds(), body)?, secret })
    }
}

impl fmt::Debug for StandingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandingKey").field("epoch", &self.roster.epoch).finish_non_exhaustive()
    }
}
