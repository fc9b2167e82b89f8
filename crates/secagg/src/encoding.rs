//! How a round's values stand as integers.

use fe_core::Error as CoreError;
use fe_core::stored::{Field, Reader, Writer};

use crate::Error;

/// What a round's values are: integers within a bound, or real numbers that are clipped and rounded.
///
/// In a [private group](crate::Group::with_privacy) the bound, or the clip, also limits the Euclidean
/// length of a client's whole vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    /// The largest integer, before noise. A real number at the clip becomes this.
    pub(crate) bound: u64,
    clip: Option<f64>,
    max_weight: Option<u64>,
}

impl Encoding {
    /// The limit on weights.
    pub const MAX_WEIGHT: u64 = 1 << 40;

    /// Integers within ±`bound`, whose sums are exact.
    ///
    /// # Errors
    ///
    /// If the bound is 0, or 2^62 or more.
    pub fn integers(bound: u64) -> Result<Self, Error> {
        CoreError::check_range("the bound", bound, 1..=(1 << 62) - 1)?;
        Ok(Self { bound, clip: None, max_weight: None })
    }

    /// Real numbers, each clipped to ±`clip` and rounded at random to a signed integer of `bits` bits.
    ///
    /// # Errors
    ///
    /// Unless the clip is from 10^−100 to 10^100, and there are 2 to 32 bits.
    pub fn reals(clip: f64, bits: u32) -> Result<Self, Error> {
        // Within this range, no step of the rounding meets an infinity or a subnormal number.
        if !(1e-100..=1e100).contains(&clip) {
            return Err(Error::BadClip { clip });
        }
        CoreError::check_range("the number of bits", bits.into(), 2..=32)?;
        Ok(Self { bound: (1 << (bits - 1)) - 1, clip: Some(clip), max_weight: None })
    }

    /// Makes the mean a weighted one. Each client gives a weight up to `max_weight`, such as its
    /// number of examples, and the aggregator learns only their total.
    ///
    /// A client scales its vector by weight/`max_weight` before it rounds. So no weight can cause an
    /// overflow, but a limit that is far above the real weights costs precision.
    ///
    /// The aggregator picks the limit, and can find a client's weight by lowering it until that
    /// client drops out. A client prevents that by cutting its weight down to the limit.
    ///
    /// # Errors
    ///
    /// If the values are integers, or the limit is 0 or above [`Encoding::MAX_WEIGHT`].
    pub fn with_max_weight(self, max_weight: u64) -> Result<Self, Error> {
        CoreError::check_range("the largest weight", max_weight, 1..=Self::MAX_WEIGHT)?;
        if self.clip.is_none() {
            return Err(Error::WrongEncoding { reason: "only real numbers can have weights" });
        }
        Ok(Self { max_weight: Some(max_weight), ..self })
    }

    /// The largest magnitude that an integer may have, or `None` in a round of real numbers.
    pub fn integer_bound(&self) -> Option<u64> {
        self.clip.is_none().then_some(self.bound)
    }

    /// The magnitude to which real numbers are clipped, or `None` in a round of integers.
    pub fn clip(&self) -> Option<f64> {
        self.clip
    }

    /// The limit on weights, if the mean is weighted.
    pub fn max_weight(&self) -> Option<u64> {
        self.max_weight
    }

    /// What one unit of a sum stands for, in values times weights.
    pub(crate) fn unit(&self) -> f64 {
        let step = self.clip.map_or(1.0, |clip| clip / self.bound as f64);
        step * self.max_weight.unwrap_or(1) as f64
    }

    /// A weight follows the values as digits of so many bits, each within the bound.
    pub(crate) fn digit_bits(&self) -> u32 {
        (self.bound + 1).ilog2()
    }

    pub(crate) fn weight_digits(&self) -> usize {
        self.max_weight.map_or(0, |most| (most.ilog2() / self.digit_bits() + 1) as usize)
    }
}

impl Field for Encoding {
    fn write(&self, body: &mut Writer<'_>) {
        self.clip.map(f64::to_bits).write(body);
        body.u64(if self.clip.is_some() { (self.digit_bits() + 1).into() } else { self.bound });
        self.max_weight.write(body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, CoreError> {
        let (clip, size, max_weight) = (Field::read(body)?, body.u64()?, Field::read(body)?);
        let plain = match clip {
            Some(clip) => Self::reals(f64::from_bits(clip), size.try_into().unwrap_or(0)),
            None => Self::integers(size),
        };
        let encoding = match max_weight {
            Some(most) => plain.and_then(|plain| plain.with_max_weight(most)),
            None => plain,
        };
        encoding.map_err(|_| CoreError::invalid("the round's encoding is out of range"))
    }
}
