//! The seed that a secret key is stored as.

use fe_core::Error;
use fe_core::stored::{Field, Reader, Writer};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::hash::Hash;
use crate::secret::Secret;

#[derive(Clone, Default)]
pub(crate) struct Seed(Zeroizing<[u8; 32]>);

impl Seed {
    pub(crate) const LEN: u64 = 32;

    pub(crate) fn random<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let mut seed = Self::default();
        rng.fill_bytes(&mut *seed.0);
        seed
    }

    pub(crate) fn from_hash(hash: Hash) -> Self {
        Self(Zeroizing::new(hash.digest()))
    }

    /// A keyed hash, from which to derive a secret.
    pub(crate) fn hash(&self, domain: &str) -> Hash {
        Hash::new(domain).bytes(&*self.0)
    }

    /// The (sᵢ, tᵢ) of input `index`.
    pub(crate) fn secret(&self, index: usize) -> Secret {
        Secret::from_hash(&self.hash("secret").number(index as u64))
    }
}

impl Field for Seed {
    fn write(&self, body: &mut Writer<'_>) {
        self.0.write(body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Field::read(body).map(Self)
    }
}
