//! The master key, and KeyGen.

use std::fmt;

use curve25519_dalek::Scalar;
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Error, KeyGen, SetupId, Stored};

use super::{FunctionKey, Params, PublicKey};
use crate::points::Points;
use crate::seed::Seed;
use crate::tables::half_of_generator;
use crate::weights::weighted_secret;

/// The secret that makes function keys, and so opens everything. It is stored as a seed.
#[derive(Clone)]
pub struct MasterKey {
    pub(super) params: Params,
    pub(super) setup: SetupId,
    pub(super) seed: Seed,
}

impl MasterKey {
    /// The parameters of its setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Derives the public key.
    pub fn public_key(&self) -> PublicKey {
        let points = Points::from_halves(self.params.bounds().length(), |i| {
            let secret = self.seed.secret(i);
            (0..self.params.mode().sides())
                .map(|side| half_of_generator(side, &secret.0[side]))
                .sum()
        });
        PublicKey { params: self.params, setup: self.setup, points }
    }

    /// Makes a key for each vector of weights.
    pub fn key_gen_batch(&self, weights: &[impl AsRef<[i64]>]) -> Result<Vec<FunctionKey>, Error> {
        let key = |(index, y)| self.key_gen(y).map_err(|error| error.in_batch(index));
        weights.iter().map(AsRef::as_ref).enumerate().map(key).collect()
    }
}

impl KeyGen for MasterKey {
    type Function = [i64];
    type FunctionKey = FunctionKey;

    fn key_gen(&self, weights: &[i64]) -> Result<FunctionKey, Error> {
        self.params.bounds().check_weights(weights)?;
        let mut secret = weighted_secret(weights, |i| self.seed.secret(i));
        // The selective mode has every tᵢ = 0.
        secret.0[self.params.mode().sides()..].fill(Scalar::ZERO);
        Ok(FunctionKey {
            params: self.params,
            setup: self.setup,
            weights: weights.to_vec(),
            secret,
        })
    }
}

impl Stored for MasterKey {
    const KIND: Kind = Kind::MIFE_MASTER_KEY;
    const MAX_BODY_LEN: u64 = Params::MAX_BODY_LEN + Seed::LEN;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write_body(body);
        self.seed.write(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self { params: Params::read_body(setup, body)?, setup, seed: Seed::read(body)? })
    }
}

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MasterKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
