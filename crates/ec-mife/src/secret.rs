//! A pair of secret scalars: an input's (s, t), a key's (σ, τ), or a proof's (α, β).

use curve25519_dalek::{RistrettoPoint, Scalar};
use fe_core::Error;
use fe_core::stored::{Field, Reader, Writer};
use zeroize::Zeroize;

use crate::group::{Bases, read_scalar};

#[derive(Clone, Default)]
pub(crate) struct Secret(pub(crate) [Scalar; 2]);

impl Secret {
    pub(crate) const LEN: u64 = 64;

    /// xG + sU + tV, for |x| ≤ `bound`, in a time that depends only on the bound.
    pub(crate) fn encrypt(&self, bases: &Bases, x: i64, bound: u64) -> RistrettoPoint {
        #[cfg(feature = "std")]
        {
            let half = crate::tables::half_of_multiple(x, bound);
            self.mask(bases) + half + half
        }
        #[cfg(not(feature = "std"))]
        crate::straus::encrypt(&self.0, bases, x, bound)
    }
}

impl Field for Secret {
    fn write(&self, body: &mut Writer<'_>) {
        (self.0.iter()).for_each(|scalar| body.bytes(scalar.as_bytes()));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self([read_scalar(body)?, read_scalar(body)?]))
    }
}

#[cfg(feature = "std")]
impl Secret {
    /// The pair that a hash of something secret stands for.
    pub(crate) fn from_hash(hash: &crate::hash::Hash) -> Self {
        Self([0, 1].map(|side| hash.clone().number(side).scalar()))
    }

    /// (sA + tB)/2.
    pub(crate) fn half_of_public(&self) -> RistrettoPoint {
        use crate::tables::half_of_generator;
        half_of_generator(0, &self.0[0]) + half_of_generator(1, &self.0[1])
    }

    /// sA + tB.
    pub(crate) fn public(&self) -> RistrettoPoint {
        let half = self.half_of_public();
        half + half
    }

    /// sU + tV, in constant time.
    pub(crate) fn mask(&self, bases: &Bases) -> RistrettoPoint {
        use curve25519_dalek::traits::MultiscalarMul;
        RistrettoPoint::multiscalar_mul(&self.0, bases)
    }

    /// Adds `weight` times `other`. The weight is public.
    pub(crate) fn add_multiple(&mut self, weight: i64, other: &Self) {
        for (sum, term) in self.0.iter_mut().zip(&other.0) {
            match weight {
                0 => {}
                1 => *sum += term,
                _ => *sum += crate::group::scalar_vartime(weight) * term,
            }
        }
    }
}

impl Drop for Secret {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}
