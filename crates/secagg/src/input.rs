//! A client's vector, and its rounding to integers.

use std::fmt;

use fe_core::{Error as CoreError, check_entries, check_length};
use noise::streams::{Purpose, Streams};
use platform::{SecretBuffer, Simd, parallel};

use crate::{Descriptor, Encoding, Error};

/// The values that are rounded with one stream.
const RUN: usize = 4096;
/// A value is first rounded to so many bits after the point, and as many random ones are added.
const FRACTION_BITS: u32 = 16;
/// Floats near this are 1 apart, so adding it leaves the nearest whole number in the low bits.
const SHIFT: f64 = (3u64 << 51) as f64;
const SIGN: u64 = 1 << 63;

/// A client's vector for one round, and its weight if the round has weights.
#[derive(Clone)]
pub struct Input<'a> {
    values: Values<'a>,
    weight: Option<u64>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Integers(&'a [i64]),
    Singles(&'a [f32]),
    Doubles(&'a [f64]),
}

impl<'a> Input<'a> {
    /// For a round of [`Encoding::integers`]. A value beyond the bound is an error. In a
    /// [private group](crate::Group::with_privacy) it is set to the bound instead, and counted.
    pub fn integers(values: &'a [i64]) -> Self {
        Self { values: Values::Integers(values), weight: None }
    }

    /// For a round of [`Encoding::reals`]. NaN is an error, and an infinity is clipped.
    pub fn reals(values: &'a [f64]) -> Self {
        Self { values: Values::Doubles(values), weight: None }
    }

    /// [`Input::reals`], in single precision.
    pub fn reals_f32(values: &'a [f32]) -> Self {
        Self { values: Values::Singles(values), weight: None }
    }

    /// Sets the weight, from 0 to the round's [limit](Encoding::with_max_weight).
    #[must_use]
    pub fn with_weight(self, weight: u64) -> Self {
        Self { weight: Some(weight), ..self }
    }

    pub(crate) fn check_length(&self, descriptor: &Descriptor) -> Result<(), Error> {
        let found = match self.values {
            Values::Integers(values) => values.len(),
            Values::Singles(values) => values.len(),
            Values::Doubles(values) => values.len(),
        };
        Ok(check_length("the vector", found, descriptor.length())?)
    }

    /// Fills the start of `slots` with the round's integers and then the weight's digits. Gives the
    /// number of values that it clipped. The caller has checked the length.
    pub(crate) fn encode(
        &self,
        descriptor: &Descriptor,
        streams: &Streams,
        slots: &mut [i64],
    ) -> Result<usize, Error> {
        let (encoding, length) = (&descriptor.encoding(), descriptor.length());
        let (integers, digits) = slots.split_at_mut(length);
        let share = self.encode_weight(encoding, &mut digits[..encoding.weight_digits()])?;
        let rounding = encoding.clip().map(|clip| Rounding::new(clip, encoding.bound, share));
        match (self.values, rounding) {
            (Values::Singles(values), Some(rounding)) => rounding.round(values, streams, integers),
            (Values::Doubles(values), Some(rounding)) => rounding.round(values, streams, integers),
            (Values::Integers(values), None) => {
                integers.copy_from_slice(values);
                // The aggregator picks the bound. If a client dropped out because of it, that would
                // tell of its vector with no noise, and at no cost to its budget.
                if descriptor.group().privacy().is_some() {
                    return Ok(clip_integers(integers, encoding.bound));
                }
                check_entries("the vector", values, encoding.bound)?;
                Ok(0)
            }
            (_, Some(_)) => Err(Error::WrongEncoding { reason: "this round takes real numbers" }),
            (_, None) => Err(Error::WrongEncoding { reason: "this round takes integers" }),
        }
    }

    /// Gives the weight as a fraction of its limit.
    fn encode_weight(&self, encoding: &Encoding, digits: &mut [i64]) -> Result<f64, Error> {
        let (weight, max) = match (self.weight, encoding.max_weight()) {
            (Some(weight), Some(max)) => (weight, max),
            (None, None) => return Ok(1.0),
            (None, _) => return Err(Error::WrongEncoding { reason: "this round needs a weight" }),
            (_, None) => return Err(Error::WrongEncoding { reason: "this round has no weights" }),
        };
        if weight > max {
            let name = "the weight";
            return Err(CoreError::OutOfRange { name, value: weight, min: 0, max }.into());
        }
        for (digit, place) in digits.iter_mut().zip(0..) {
            *digit = (weight >> (place * encoding.digit_bits()) & encoding.bound) as i64;
        }
        Ok(weight as i64 as f64 * (1.0 / max as f64))
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

/// Sizes are compared as bits, which are in the same order, with NaN above infinity. A compiler
/// readily turns a comparison of floats into a branch.
#[derive(Clone, Copy)]
struct Rounding {
    clip: u64,
    /// Anything smaller rounds to 0 as this does. It could be subnormal, and so slow to multiply.
    floor: u64,
    scale: f64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    clipped: u64,
    not_numbers: u64,
}

impl Rounding {
    fn new(clip: f64, bound: u64, share: f64) -> Self {
        Self {
            clip: clip.to_bits(),
            floor: (clip / (1u64 << 60) as f64).to_bits(),
            scale: (bound << FRACTION_BITS) as f64 / clip * share,
        }
    }

    fn round<T: Copy + Into<f64> + Sync>(
        self,
        values: &[T],
        streams: &Streams,
        integers: &mut [i64],
    ) -> Result<usize, Error> {
        let mut tallies = vec![Tally::default(); values.len().div_ceil(RUN)];
        let runs = values.chunks(RUN).zip(integers.chunks_mut(RUN)).zip(&mut tallies);
        let scratch = || SecretBuffer::<u64>::zeroed(RUN / 4);
        parallel::for_each(runs, 8, scratch, |words, index, ((values, integers), tally)| {
            streams.open(Purpose::Uniform, index).fill(words);
            let random: &[u16] = bytemuck::cast_slice(words);
            *tally = Simd::chosen().run(
                #[inline(always)]
                || self.round_run(values, random, integers),
            );
        });
        let not_numbers: u64 = tallies.iter().map(|tally| tally.not_numbers).sum();
        if not_numbers > 0 {
            let index = values.iter().take_while(|&&value| !value.into().is_nan()).count();
            return Err(Error::NotANumber { index });
        }
        Ok(tallies.iter().map(|tally| tally.clipped).sum::<u64>() as usize)
    }

    /// A value at the clip lands within 2^−4 of `bound` × 2^16, and so exactly on it. Adding less
    /// than 2^16 then takes no integer past the bound.
    #[inline(always)]
    fn round_run<T: Copy + Into<f64>>(
        self,
        values: &[T],
        random: &[u16],
        integers: &mut [i64],
    ) -> Tally {
        let mut tally = Tally::default();
        for ((integer, &value), &random) in integers.iter_mut().zip(values).zip(random) {
            let bits = value.into().to_bits();
            let size = bits & !SIGN;
            tally.clipped += self.clip.wrapping_sub(size) >> 63;
            tally.not_numbers += f64::INFINITY.to_bits().wrapping_sub(size) >> 63;
            let size = size - excess(size, self.clip) + excess(self.floor, size);
            let shifted = f64::from_bits(size | bits & SIGN) * self.scale + SHIFT;
            let fixed = shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i64;
            *integer = (fixed + i64::from(u16::from_le(random))) >> FRACTION_BITS;
        }
        tally
    }
}

/// Brings `integers` within ±`bound`, and gives the number that were beyond it.
fn clip_integers(integers: &mut [i64], bound: u64) -> usize {
    let mut clipped = 0u64;
    for integer in integers {
        let sign = *integer >> 63;
        let size = (*integer ^ sign).wrapping_sub(sign) as u64;
        clipped = clipped.wrapping_add(bound.wrapping_sub(size) >> 63);
        *integer = (size.wrapping_sub(excess(size, bound)) as i64 ^ sign).wrapping_sub(sign);
    }
    clipped as usize
}

/// By how much `size` is above `limit`, or 0. They are less than 2^63 apart.
#[inline(always)]
fn excess(size: u64, limit: u64) -> u64 {
    let difference = size.wrapping_sub(limit) as i64;
    (difference & !(difference >> 63)) as u64
}
