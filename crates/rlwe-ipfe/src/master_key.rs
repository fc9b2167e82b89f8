//! The master key, and everything that is expanded from its seed: Setup and KeyGen.

use std::fmt;
use std::sync::OnceLock;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, KeyGen, SetupId, Stored};
use platform::{Buffer, SecretBuffer, parallel};
use rand_core::CryptoRng;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::checked::checked;
use crate::gaussian::{Sample, Scratch};
use crate::params::MAX_RECIPE_LEN;
use crate::secrets::{Coefficient, Secrets, with_rows};
use crate::streams::{Purpose, Streams};
use crate::{FunctionKey, Params, PublicKey};

/// The secret that makes function keys, and so opens everything.
///
/// It is stored as a 32-byte seed. The first `key_gen` after loading expands the seed, which takes
/// about a third as long as `setup`, and keeps the result in memory. A clone starts without it.
pub struct MasterKey {
    params: Params,
    /// On the heap, so that moving the key leaves no copy behind.
    seed: SecretBuffer<u8>,
    secrets: OnceLock<Secrets>,
}

const SEED_LEN: usize = 32;

impl MasterKey {
    pub(crate) fn random<R: CryptoRng + ?Sized>(params: Params, rng: &mut R) -> Self {
        let mut key = Self::blank(params);
        rng.fill_bytes(&mut key.seed);
        key
    }

    fn blank(params: Params) -> Self {
        Self { params, seed: SecretBuffer::zeroed(SEED_LEN), secrets: OnceLock::new() }
    }

    /// The parameters of this setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Derives the public key from the seed, the same one each time. It takes as long as `setup`.
    pub fn public_key(&self) -> PublicKey {
        with_rows!(&mut Secrets::zeroed(&self.params, 0), none => self.derive_public_key(none))
    }

    /// Makes a key for each vector of weights, in one pass over the secrets.
    pub fn key_gen_batch(&self, weights: &[impl AsRef<[i64]>]) -> Result<Vec<FunctionKey>, Error> {
        let weights: Vec<&[i64]> = weights.iter().map(AsRef::as_ref).collect();
        for (index, y) in weights.iter().enumerate() {
            self.params.bounds().check_weights(y).map_err(|error| error.in_batch(index))?;
        }
        Ok(self.function_keys(&weights))
    }

    fn function_keys(&self, weights: &[&[i64]]) -> Vec<FunctionKey> {
        let (setup, degree) = (self.setup_id(), self.params.degree());
        let sums = self.secrets().weighted_sums(degree, weights);
        parallel::map(weights.len(), 4, |key| {
            FunctionKey::new(&self.params, setup, weights[key], &sums[key * degree..][..degree])
        })
    }

    /// Derives the public key, and keeps the secrets that were drawn for it.
    pub(crate) fn expand(&mut self) -> PublicKey {
        let mut secrets = Secrets::zeroed(&self.params, self.params.bounds().length());
        let public = with_rows!(&mut secrets, rows => self.derive_public_key(rows));
        self.secrets = secrets.into();
        public
    }

    fn secrets(&self) -> &Secrets {
        self.secrets.get().unwrap_or_else(|| {
            // Drawn outside the lock: while it waits for rayon, this thread may take up another
            // task that calls `key_gen`, and would then wait for itself.
            let secrets = Secrets::draw(&self.params, &self.streams());
            self.secrets.get_or_init(|| secrets)
        })
    }

    /// Computes a, and pkᵢ = a·sᵢ + eᵢ. Copies the sᵢ to `kept`, unless that is empty.
    fn derive_public_key<T: Coefficient>(&self, kept: &mut [T]) -> PublicKey {
        let (ring, gaussian) = (self.params.ring(), &self.params.noise().key);
        let (streams, degree, len) = (self.streams(), ring.degree(), ring.polynomial_len());
        let mut polynomials = Buffer::zeroed((self.params.bounds().length() + 1) * len);
        let (a, rows) = polynomials.split_at_mut(len);
        // A uniform polynomial is uniform when transformed too, so it is drawn in that form.
        for (prime, (plan, part)) in ring.parts_mut(a).enumerate() {
            streams.open(Purpose::Uniform, prime).fill_below(plan.modulus(), part);
        }

        let mut kept = kept.chunks_exact_mut(degree);
        let rows = rows.chunks_exact_mut(len).map(|row| (row, kept.next().unwrap_or_default()));
        let scratch = || {
            let drawn = SecretBuffer::<T::Sum>::zeroed(2 * degree);
            (Scratch::new(), drawn, SecretBuffer::<u32>::zeroed(degree))
        };
        parallel::for_each(
            rows,
            2,
            scratch,
            |(scratch, drawn, transformed), index, (row, kept)| {
                let (secret, error) = drawn.split_at_mut(degree);
                gaussian.fill(streams.open(Purpose::Secret, index), secret, scratch);
                gaussian.fill(streams.open(Purpose::Error, index), error, scratch);
                for ((plan, part), (_, a)) in ring.parts_mut(row).zip(ring.parts(a)) {
                    checked(plan.forward_signed(secret, transformed));
                    checked(plan.forward_signed(error, part));
                    checked(plan.multiply_add(part, a, transformed));
                }
                for (kept, &coefficient) in kept.iter_mut().zip(&*secret) {
                    *kept = Sample::truncate(coefficient.into());
                }
            },
        );
        PublicKey::new(self.params.clone(), self.setup_id(), polynomials)
    }

    pub(crate) fn streams(&self) -> Streams {
        Streams::new(&self.hash(b"keyhole/rlwe-ipfe/expand"))
    }

    /// Hashes the seed with every number that its expansion uses. If a build ever derived other
    /// numbers from the same bounds, the setup id would no longer match and loading would fail.
    fn hash(&self, domain: &[u8]) -> Zeroizing<[u8; 32]> {
        let mut hash = Sha256::new();
        let mut update = |bytes: &[u8]| hash.update(bytes);
        let mut fields = Writer::new(&mut update);
        fields.counted_bytes(domain);
        fields.bytes(&self.seed);
        self.params.write_body(&mut fields);
        fields.count(self.params.degree());
        fields.u64(self.params.deviations()[0].to_bits());
        self.params.primes().iter().for_each(|&p| fields.u32(p));
        Zeroizing::new(hash.finalize().into())
    }
}

impl KeyGen for MasterKey {
    type Function = [i64];
    type FunctionKey = FunctionKey;

    fn key_gen(&self, weights: &[i64]) -> Result<FunctionKey, Error> {
        self.params.bounds().check_weights(weights)?;
        Ok(self.function_keys(&[weights]).swap_remove(0))
    }
}

impl Stored for MasterKey {
    const KIND: Kind = Kind::RLWE_MASTER_KEY;
    const MAX_BODY_LEN: u64 = MAX_RECIPE_LEN + SEED_LEN as u64;

    fn setup_id(&self) -> SetupId {
        SetupId::from_digest(*self.hash(b"keyhole/rlwe-ipfe/id"))
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write_body(body);
        body.bytes(&self.seed);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let mut key = Self::blank(Params::read_body(setup, body)?);
        body.fill(&mut key.seed)?;
        Ok(key)
    }
}

impl Clone for MasterKey {
    fn clone(&self) -> Self {
        Self { params: self.params.clone(), seed: self.seed.clone(), secrets: OnceLock::new() }
    }
}

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MasterKey").field("setup", &self.setup_id()).finish_non_exhaustive()
    }
}
