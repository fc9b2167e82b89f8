//! The master key: Setup, Encrypt and KeyGen.

use std::fmt;

use bls_ops::{Scalar, Secret, random_nonzero};
use fe_core::stored::{Kind, Limits, stored};
use fe_core::{Encrypt, Error, HidingKeyGen, SetupId};
use platform::parallel;
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::layers::Layers;
use crate::params::in_batch;
use crate::points::{CiphertextPoints, KeyPoints};
use crate::seed::Seed;
use crate::{Ciphertext, FunctionKey, Params};

/// The secret that encrypts and makes function keys. Its holder can decrypt every ciphertext, and
/// can read the weights of every key. There is no public key.
///
/// For one vector, `encrypt` and `key_gen` come from the traits in the [`prelude`](crate::prelude).
#[derive(Clone)]
pub struct MasterKey {
    setup: SetupId,
    params: Params,
    seed: Seed,
}

impl MasterKey {
    /// Makes the master key of a fresh setup. It is a seed, which each later call expands.
    pub fn generate<R: CryptoRng + ?Sized>(params: Params, rng: &mut R) -> Self {
        Self { setup: SetupId::random(rng), params, seed: Seed::random(rng) }
    }

    /// The parameters of its setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Encrypts records for a search, packing up to [`Params::records_per_ciphertext`] into each
    /// ciphertext. [`FunctionKey::decrypt_batch`] gives their scores in this order.
    ///
    /// # Errors
    ///
    /// If a record has the wrong length, or an entry or a norm that is too large. The error names
    /// the first such record, and nothing is encrypted. Retrying is safe.
    pub fn encrypt_batch<R: CryptoRng + ?Sized>(
        &self,
        records: &[impl AsRef<[i64]>],
        rng: &mut R,
    ) -> Result<Vec<Ciphertext>, Error> {
        let records = checked(records, |x| self.params.check_input(x))?;
        let groups: Vec<_> = records.chunks(self.params.records_per_ciphertext()).collect();
        let (layers, randomness) = (self.layers(), random_scalars(groups.len(), rng));
        Ok(parallel::map(groups.len(), 1, |i| self.ciphertext(&layers, groups[i], &randomness[i])))
    }

    /// Makes a key for each row of weights.
    ///
    /// # Errors
    ///
    /// If a row has the wrong length, or an entry or a norm that is too large. The error names the
    /// first such row, and no key is made. Retrying is safe.
    pub fn key_gen_batch<R: CryptoRng + ?Sized>(
        &self,
        weights: &[impl AsRef<[i64]>],
        rng: &mut R,
    ) -> Result<Vec<FunctionKey>, Error> {
        let weights = checked(weights, |y| self.params.check_weights(y))?;
        let (layers, randomness) = (self.layers(), random_scalars(weights.len(), rng));
        Ok(parallel::map(weights.len(), 1, |i| self.key(&layers, weights[i], &randomness[i])))
    }

    fn layers(&self) -> Layers {
        Layers::new(&self.seed, self.params.width())
    }

    fn ciphertext(&self, layers: &Layers, records: &[&[i64]], r: &Scalar) -> Ciphertext {
        let points = layers.encrypt(&self.params.packing().pack(records), None, r);
        Ciphertext { setup: self.setup, records: records.len(), points: CiphertextPoints(points) }
    }

    fn key(&self, layers: &Layers, y: &[i64], t: &Scalar) -> FunctionKey {
        let points = KeyPoints::new(layers.key_gen(y, None, t));
        FunctionKey { setup: self.setup, params: self.params, points }
    }
}

/// The vectors, if each passes `check`.
pub(crate) fn checked(
    vectors: &[impl AsRef<[i64]>],
    check: impl Fn(&[i64]) -> Result<(), Error>,
) -> Result<Vec<&[i64]>, Error> {
    let vectors = vectors.iter().map(AsRef::as_ref).enumerate();
    vectors.map(|(i, v)| check(v).map(|()| v).map_err(|error| in_batch(error, i))).collect()
}

/// Drawn before the work is shared out, so that the output doesn't depend on the threads.
pub(crate) fn random_scalars<R: CryptoRng + ?Sized>(count: usize, rng: &mut R) -> Secret<Scalar> {
    (0..count).map(|_| random_nonzero(rng)).collect::<Vec<_>>().into()
}

impl Encrypt for MasterKey {
    type Input = [i64];
    type Ciphertext = Ciphertext;

    /// Encrypts one record in a ciphertext of its own.
    ///
    /// # Errors
    ///
    /// If `x` has the wrong length, or an entry or a norm that is too large. Retrying is safe.
    fn encrypt<R: CryptoRng + ?Sized>(&self, x: &[i64], rng: &mut R) -> Result<Ciphertext, Error> {
        self.params.check_input(x)?;
        Ok(self.ciphertext(&self.layers(), &[x], &Zeroizing::new(random_nonzero(rng))))
    }
}

impl HidingKeyGen for MasterKey {
    type Function = [i64];
    type FunctionKey = FunctionKey;

    /// Makes a key for the weights `y`. Each key has fresh randomness, so two keys for the same
    /// weights look unrelated.
    ///
    /// # Errors
    ///
    /// If `y` has the wrong length, or an entry or a norm that is too large. Retrying is safe.
    fn key_gen<R: CryptoRng + ?Sized>(&self, y: &[i64], rng: &mut R) -> Result<FunctionKey, Error> {
        self.params.check_weights(y)?;
        Ok(self.key(&self.layers(), y, &Zeroizing::new(random_nonzero(rng))))
    }
}

stored!(
    MasterKey { params, seed },
    Kind::FH_MASTER_KEY,
    Params::MAX_LEN + Seed::LEN,
    Limits::NONE,
    setup in setup,
);

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MasterKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
