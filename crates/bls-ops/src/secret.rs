//! Secret scalars and points.

use std::fmt;
use std::ops::{Deref, DerefMut};

use blstrs::Scalar;
use fe_core::rand_core::CryptoRng;
use ff::Field;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroize;

/// Values on the heap that are overwritten when dropped, and print redacted.
#[derive(Clone)]
pub struct Secret<T: Copy + Default>(Vec<T>);

impl<T: Copy + Default> From<Vec<T>> for Secret<T> {
    fn from(values: Vec<T>) -> Self {
        Self(values)
    }
}

impl<T: Copy + Default> Deref for Secret<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Copy + Default> DerefMut for Secret<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Copy + Default> Drop for Secret<T> {
    fn drop(&mut self) {
        self.zeroize();
    }
}

impl<T: Copy + Default> Zeroize for Secret<T> {
    fn zeroize(&mut self) {
        self.0.fill(T::default());
        zeroize::optimization_barrier(&self.0[..]);
    }
}

impl<T: Copy + Default> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// A uniform scalar other than zero.
pub fn random_nonzero<R: CryptoRng + ?Sized>(rng: &mut R) -> Scalar {
    loop {
        let scalar = Scalar::random(rng);
        if !bool::from(scalar.is_zero()) {
            return scalar;
        }
    }
}

/// A signed integer as a scalar, in constant time.
pub fn signed_scalar(value: i64) -> Scalar {
    let sign = (value >> 63) as u64;
    let magnitude = Scalar::from((value as u64 ^ sign).wrapping_sub(sign));
    Scalar::conditional_select(&magnitude, &-magnitude, Choice::from(sign as u8 & 1))
}
