//! Scalars and elements of ristretto255.

use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::{RistrettoPoint, Scalar};
use fe_core::Error;
use fe_core::stored::Reader;
use subtle::Choice;
use zeroize::Zeroizing;

/// The two elements that a secret (s, t) multiplies: the generators A and B, or U and V.
pub(crate) type Bases = [RistrettoPoint; 2];

/// Whether `value` is negative, and its magnitude, with no branch.
pub(crate) fn sign_and_magnitude(value: i64) -> (Choice, u64) {
    let sign = value >> 63;
    let magnitude = (value ^ sign).wrapping_sub(sign);
    (Choice::from(sign as u8 & 1), magnitude as u64)
}

/// The number of bits in a magnitude of at most `bound`.
pub(crate) fn bit_length(bound: u64) -> usize {
    (u64::BITS - bound.leading_zeros()) as usize
}

/// A public integer as a scalar.
#[cfg(feature = "std")]
pub(crate) fn scalar_vartime(value: i64) -> Scalar {
    let magnitude = Scalar::from(value.unsigned_abs());
    if value < 0 { -magnitude } else { magnitude }
}

pub(crate) fn decompress(encoding: &CompressedRistretto) -> Result<RistrettoPoint, Error> {
    (encoding.decompress()).ok_or(Error::invalid("a point is not a ristretto255 element"))
}

#[cfg(feature = "std")]
pub(crate) fn read_point(body: &mut Reader<'_>) -> Result<RistrettoPoint, Error> {
    decompress(&CompressedRistretto(body.array()?))
}

pub(crate) fn read_scalar(body: &mut Reader<'_>) -> Result<Scalar, Error> {
    let bytes = Zeroizing::new(body.array()?);
    Option::from(Scalar::from_canonical_bytes(*bytes))
        .ok_or(Error::invalid("a scalar is not below the group's order"))
}
