//! Floats as scaled integers.

use crate::Error;

/// Beyond this a float no longer tells neighbouring integers apart.
const MAX_EXACT: u64 = 1 << 53;

/// Turns floats into the integers that schemes take, by multiplying by a scale and rounding.
///
/// Floating-point instructions are not constant-time on every processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedPoint {
    scale: u64,
}

impl FixedPoint {
    /// An encoder with `scale` steps in each unit: 100 keeps two decimals.
    pub fn new(scale: u64) -> Result<Self, Error> {
        Error::check_range("the scale", scale, 1..=MAX_EXACT)?;
        Ok(Self { scale })
    }

    /// The number of steps in each unit.
    pub fn scale(self) -> u64 {
        self.scale
    }

    /// The nearest step to `value`; halves round away from zero.
    pub fn encode(self, value: f64) -> Result<i64, Error> {
        self.encode_entry(0, value)
    }

    /// Encodes a vector.
    #[cfg(feature = "alloc")]
    pub fn encode_all(self, values: &[f64]) -> Result<alloc::vec::Vec<i64>, Error> {
        values.iter().enumerate().map(|(index, &value)| self.encode_entry(index, value)).collect()
    }

    /// The float that `steps` stands for.
    pub fn decode(self, steps: i64) -> f64 {
        steps as f64 / self.scale as f64
    }

    /// The encoder of products of a value at this scale and one at `other`'s, which is the one
    /// that decodes an inner product.
    pub fn product(self, other: Self) -> Result<Self, Error> {
        Self::new(self.scale.saturating_mul(other.scale))
    }

    fn encode_entry(self, index: usize, value: f64) -> Result<i64, Error> {
        let steps = libm::round(value * self.scale as f64);
        // NaN fails the comparison too.
        if steps.abs() <= MAX_EXACT as f64 {
            Ok(steps as i64)
        } else {
            Err(Error::NotEncodable { index, scale: self.scale })
        }
    }
}
