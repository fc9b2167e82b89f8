//! What a model makes of a face or a voice: a vector whose direction is all that matters.

use std::fmt;

use zeroize::Zeroizing;

use super::fixed::{self, Numbers, negate_if, negative};
use crate::error::TemplateError;

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The exponent of NaN and the infinities.
const NOT_FINITE: i64 = 0x7ff;

/// The vector that a model makes of a face. Only its direction matters, so any scale will do. It is
/// wiped on drop, and has no stored form.
#[derive(Clone)]
pub struct Embedding {
    pub(crate) unit: Numbers,
}

impl Embedding {
    /// The fewest numbers in an embedding.
    pub const MIN_LEN: usize = 128;
    /// The most numbers in an embedding.
    pub const MAX_LEN: usize = 4096;

    /// The embedding with these values.
    ///
    /// # Errors
    ///
    /// If there are fewer than 128 values or more than 4096, one is not finite, or all are zero. It is
    /// safe to retry with a new capture.
    pub fn new(values: &[f64]) -> Result<Self, TemplateError> {
        check_length(values.len())?;
        // The floats are taken apart as integers, since float instructions take longer on some values.
        let exponent = |value: &f64| (value.to_bits() >> FRACTION_BITS) as i64 & NOT_FINITE;
        let largest = values.iter().map(exponent).fold(1, fixed::max);
        if largest == NOT_FINITE {
            return Err(TemplateError::NotFinite);
        }
        let (mut integers, mut any_bits) = (Numbers::zeroed(values.len()), 0);
        for (integer, value) in integers.iter_mut().zip(values) {
            let (bits, exponent) = (value.to_bits() as i64, exponent(value));
            let leading_one = 1 << FRACTION_BITS & negative(-exponent);
            let significand = bits & ((1 << FRACTION_BITS) - 1) | leading_one;
            let places = fixed::min(largest - fixed::max(exponent, 1), 63);
            *integer = negate_if(negative(bits), significand >> places);
            any_bits |= significand;
        }
        if any_bits == 0 {
            return Err(TemplateError::AllZeros);
        }
        Ok(Self { unit: fixed::unit(&integers) })
    }

    /// [`Embedding::new`], for the 32-bit floats that most models give.
    ///
    /// # Errors
    ///
    /// As for [`Embedding::new`].
    pub fn from_f32(values: &[f32]) -> Result<Self, TemplateError> {
        check_length(values.len())?;
        Self::new(&Zeroizing::new(values.iter().copied().map(f64::from).collect::<Vec<_>>()))
    }

    /// How many numbers it has.
    pub fn length(&self) -> usize {
        self.unit.len()
    }
}

fn check_length(found: usize) -> Result<(), TemplateError> {
    match found {
        Embedding::MIN_LEN..=Embedding::MAX_LEN => Ok(()),
        _ => Err(TemplateError::EmbeddingLength { found }),
    }
}

impl fmt::Debug for Embedding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Embedding").field("length", &self.length()).finish_non_exhaustive()
    }
}
