//! An ε that adds up exactly.

use std::fmt;

use crate::Error;

pub(crate) const MILLION: u64 = 1_000_000;

/// An ε of differential privacy, from 0.000001 to 10^9. A smaller one means more noise.
///
/// It is a whole number of millionths, so that charges add up with no rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Epsilon(u64);

impl Epsilon {
    /// The largest ε.
    pub const MAX: Self = Self(1_000_000_000 * MILLION);

    /// `value`, rounded down to six decimals.
    ///
    /// # Errors
    ///
    /// If it is NaN or out of range.
    pub fn new(value: f64) -> Result<Self, Error> {
        // The float nearest to a decimal such as 0.29 is a little below it.
        let millionths = (value * MILLION as f64 * (1.0 + 2.0 * f64::EPSILON)) as u64;
        Self::checked(millionths, value)
    }

    /// The ε of exactly `millionths` / 1,000,000.
    ///
    /// # Errors
    ///
    /// If that is out of range.
    pub fn from_millionths(millionths: u64) -> Result<Self, Error> {
        Self::checked(millionths, Self(millionths).value())
    }

    /// The exact value, in millionths.
    pub const fn millionths(self) -> u64 {
        self.0
    }

    /// The nearest float.
    pub fn value(self) -> f64 {
        self.0 as f64 / MILLION as f64
    }

    fn checked(millionths: u64, value: f64) -> Result<Self, Error> {
        let valid = (1..=Self::MAX.0).contains(&millionths);
        Error::unless(valid, "ε", value, "from 0.000001 to 10^9").map(|()| Self(millionths))
    }
}

impl fmt::Display for Epsilon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}
