//! Function keys, and Decrypt.

use std::fmt;

use bls_ops::G1Affine;
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{SetupId, Stored};

use super::{Ciphertext, Error, Params};
use crate::Solver;
use crate::points::{KeyPoints, WRONG_SHAPE};

/// The key for one weighted sum over all the clients, in any round.
///
/// It doesn't show which weights are zero, so it needs every client's ciphertext.
#[derive(Clone)]
pub struct FunctionKey {
    pub(super) setup: SetupId,
    pub(super) params: Params,
    /// Each client's part, in order.
    pub(super) points: KeyPoints,
}

impl FunctionKey {
    /// The parameters of its setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Makes later decryptions faster on some processors, at the cost in memory that
    /// [`crate::FunctionKey::prepare`] states. Calling it is optional.
    pub fn prepare(&self) {
        self.points.prepare();
    }

    /// Gives the weighted sum of one round, from a ciphertext of each client, in any order.
    ///
    /// # Errors
    ///
    /// If a client is missing or repeated, the rounds differ, a ciphertext is from another setup,
    /// or one was changed so that the result is out of bounds. Retrying is safe.
    pub fn decrypt(&self, round: &[Ciphertext]) -> Result<i64, Error> {
        self.decrypt_using(round, Solver::shared())
    }

    /// [`FunctionKey::decrypt`], with a solver that has its own table or limits.
    ///
    /// # Errors
    ///
    /// Those of [`FunctionKey::decrypt`], or if the search reaches the solver's limit.
    /// Retrying is safe.
    pub fn decrypt_using(&self, round: &[Ciphertext], solver: &Solver) -> Result<i64, Error> {
        let (power, largest) = (self.points.pair(&self.in_order(round)?), self.params.max_result());
        Ok(solver.inner().solve(&power, -(largest as i64)..=largest as i64)?)
    }

    /// The points of a whole round, in the order of the key's.
    fn in_order(&self, round: &[Ciphertext]) -> Result<Vec<G1Affine>, Error> {
        let mut parts: Vec<Option<&[G1Affine]>> = vec![None; self.params.clients()];
        for &Ciphertext { setup, client, round: found, ref points } in round {
            self.setup.check(setup, "ciphertext")?;
            if client >= parts.len() || points.0.len() != self.params.points() {
                return Err(WRONG_SHAPE.into());
            }
            if found != round[0].round {
                return Err(Error::MixedRounds { client, expected: round[0].round, found });
            }
            if parts[client].replace(&points.0).is_some() {
                return Err(Error::RepeatedClient { client });
            }
        }
        match parts.iter().position(Option::is_none) {
            Some(client) => Err(Error::MissingClient { client }),
            None => Ok(parts.into_iter().flatten().flatten().copied().collect()),
        }
    }
}

impl Stored for FunctionKey {
    const KIND: Kind = Kind::FH_MULTI_FUNCTION_KEY;
    const MAX_BODY_LEN: u64 = (Params::LEN + KeyPoints::stored_len(Params::MAX_POINTS)) as u64;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write(body);
        self.points.write(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let params = Params::read(body)?;
        let points = KeyPoints::read(body, params.clients(), params.points())?;
        Ok(Self { setup, params, points })
    }
}

impl fmt::Debug for FunctionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
