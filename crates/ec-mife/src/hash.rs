//! SHA-512 as a random oracle, with a domain for each use.

use curve25519_dalek::{RistrettoPoint, Scalar};
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

/// A hash in progress. Within a domain, each field has a fixed length or follows its count.
#[derive(Clone)]
pub(crate) struct Hash(Sha512);

impl Hash {
    pub(crate) fn new(domain: &str) -> Self {
        Self(Sha512::new_with_prefix(b"keyhole ec-mife v1")).counted(domain.as_bytes())
    }

    pub(crate) fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.update(bytes);
        self
    }

    pub(crate) fn counted(self, bytes: &[u8]) -> Self {
        self.number(bytes.len() as u64).bytes(bytes)
    }

    pub(crate) fn number(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    #[cfg(feature = "std")]
    pub(crate) fn integers(mut self, integers: &[i64]) -> Self {
        self = self.number(integers.len() as u64);
        for integer in integers {
            self.0.update(integer.to_le_bytes());
        }
        self
    }

    /// The stored fields of a public object.
    #[cfg(feature = "std")]
    pub(crate) fn object(mut self, object: &impl fe_core::Stored) -> Self {
        fe_core::stored::Writer::new(&mut |bytes| self.0.update(bytes)).object(object);
        self
    }

    /// The first `N` bytes of the hash, for `N` up to 64.
    pub(crate) fn digest<const N: usize>(self) -> [u8; N] {
        let hash = self.finish();
        core::array::from_fn(|i| hash[i])
    }

    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    pub(crate) fn scalar(self) -> Scalar {
        Scalar::from_bytes_mod_order_wide(&self.finish())
    }

    pub(crate) fn point(self) -> RistrettoPoint {
        RistrettoPoint::from_uniform_bytes(&self.finish())
    }

    fn finish(self) -> Zeroizing<[u8; 64]> {
        Zeroizing::new(self.0.finalize().into())
    }
}
