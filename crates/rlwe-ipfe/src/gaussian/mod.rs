//! A discrete Gaussian over the integers, in constant time, by rejection in the manner of Zhao,
//! Steinfeld and Sakzad, "FACCT: FAst, Compact, and Constant-Time Discrete Gaussian Sampler over
//! Integers".
//!
//! Let k be the power of two with k ≤ σ < 2k. A candidate is ±(kx + y): x comes from a table of the
//! half Gaussian of deviation σ/k, y is uniform below k, and the candidate is kept with probability
//! exp(−y(y + 2kx)/2σ²). So the low bits are random bits, never a rounded float. Timing shows which
//! candidates were dropped, and that is independent of the values that were kept.
//!
//! Master keys are stored as seeds, so every bit that this module computes is part of the stored
//! format. That is why it has its own exponential.

mod lanes;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::f64::consts::{LN_2, LOG2_E};

use platform::{SecretBuffer, Simd};

use crate::streams::Stream;
use lanes::{Lanes, Portable};

/// Candidates come in groups of this many, whatever the vector width: first each one's word for x
/// and the sign, then each one's word for the coin, and then, if k is wide, each one's word for y.
const GROUP: usize = 8;
/// The most groups drawn at a time, so that their words stay in the first-level cache.
const MAX_GROUPS: usize = 64;
/// The bits of a word that the coin leaves over, which serve as y if they are enough.
const SPARE_BITS: u32 = 12;
/// Beyond x = 19 the probability rounds to zero for every deviation below 2.
const MAX_STEPS: usize = 20;

pub(crate) struct Gaussian {
    /// log₂ k.
    offset_bits: u32,
    /// −log₂(e)·k²/2σ².
    exponent_scale: f64,
    /// Entry j is 2^63 times the probability that x > j.
    tails: Vec<u64>,
}

/// The sampler's working memory.
pub(crate) struct Scratch {
    simd: Simd,
    words: SecretBuffer<u64>,
    kept: SecretBuffer<i64>,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let candidates = GROUP * MAX_GROUPS;
        let (words, kept) = (
            SecretBuffer::zeroed(3 * candidates),
            SecretBuffer::zeroed(candidates),
        );
        Self {
            simd: Simd::chosen(),
            words,
            kept,
        }
    }
}

/// A type that samples are delivered in. The caller has checked that they fit.
pub(crate) trait Sample: bytemuck::Pod {
    fn truncate(sample: i64) -> Self;
}

macro_rules! samples {
    ($($int:ty)+) => {$(
        impl Sample for $int {
            #[inline(always)]
            fn truncate(sample: i64) -> Self {
                sample as Self
            }
        }
    )+};
}
samples!(i16 i32 i64);

impl Gaussian {
    /// The sampler for a deviation from 32 up to, but not including, 2^59.
    pub(crate) fn new(deviation: f64) -> Option<Self> {
        let offset_bits = (deviation as u64)
            .checked_ilog2()
            .filter(|bits| (5..59).contains(bits))?;
        let base = deviation / (1u64 << offset_bits) as f64;
        let exponent_scale = -LOG2_E / (2.0 * base * base);

        let weight = |x: usize| {
            let [bits, _] = exp2(Portable, Portable.float(exponent_scale * (x * x) as f64));
            f64::from_bits(bits)
        };
        let total: f64 = (0..=MAX_STEPS).rev().map(weight).sum();
        // Summing integers from the far end keeps the precision of the smallest probabilities.
        let mass = |x: usize| (weight(x) / total * (1u64 << 63) as f64).round() as u64;
        let tails = (0..MAX_STEPS).map(|j| (j + 1..=MAX_STEPS).map(mass).sum());
        Some(Self {
            offset_bits,
            exponent_scale,
            tails: tails.take_while(|&t| t > 0).collect(),
        })
    }

    /// No sample is larger than this, which is 9 to 10 deviations.
    pub(crate) fn max_magnitude(&self) -> u64 {
        (self.tails.len() as u64 + 1) << self.offset_bits
    }

    /// Fills `samples` with the first candidates of the stream that are kept.
    pub(crate) fn fill<T: Sample>(
        &self,
        mut stream: Stream<'_>,
        mut samples: &mut [T],
        scratch: &mut Scratch,
    ) {
        while !samples.is_empty() {
            // At least seven candidates in ten are kept.
            let groups = (samples.len() + samples.len() / 2)
                .div_ceil(GROUP)
                .min(MAX_GROUPS);
            let words = &mut scratch.words[..groups * self.group_words()];
            stream.fill(words);
            let count = self.sift(scratch.simd, words, &mut scratch.kept);
            let (filled, rest) = samples.split_at_mut(count.min(samples.len()));
            scratch.simd.run(
                #[inline(always)]
                || {
                    for (sample, &kept) in filled.iter_mut().zip(&*scratch.kept) {
                        *sample = T::truncate(kept);
                    }
                },
            );
            samples = rest;
        }
    }

    #[inline(always)]
    fn group_words(&self) -> usize {
        GROUP * if self.offset_bits > SPARE_BITS { 3 } else { 2 }
    }

    /// Turns groups of words into candidates, and counts those that are kept.
    fn sift(&self, simd: Simd, words: &[u64], kept: &mut [i64]) -> usize {
        match simd {
            Simd::Portable => self.sift_in(Portable, words, kept),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2(lanes) => lanes.run(
                #[inline(always)]
                || self.sift_in(lanes, words, kept),
            ),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512(lanes) => lanes.run(
                #[inline(always)]
                || self.sift_in(lanes, words, kept),
            ),
        }
    }

    #[inline(always)]
    fn sift_in<L: Lanes>(&self, lanes: L, words: &[u64], kept: &mut [i64]) -> usize {
        let mut count = 0;
        for group in words.chunks_exact(self.group_words()) {
            for first in (0..GROUP).step_by(L::COUNT) {
                let places = [first, GROUP + first, group.len() - GROUP + first];
                let mut vectors = [lanes.splat(0); 3];
                for (vector, place) in vectors.iter_mut().zip(places) {
                    *vector = bytemuck::pod_read_unaligned(bytemuck::cast_slice(
                        &group[place..][..L::COUNT],
                    ));
                }
                let (values, keep) = self.candidates(lanes, vectors);
                let (values, accepted) = lanes.compact(values, keep);
                kept[count..][..L::COUNT].copy_from_slice(bytemuck::cast_slice(&[values]));
                count += accepted;
            }
        }
        count
    }

    /// The candidates, and in each top bit whether to keep one.
    #[inline(always)]
    fn candidates<L: Lanes>(&self, lanes: L, words: [L::Vector; 3]) -> (L::Vector, L::Vector) {
        let [step_word, coin_word, offset_word] = words;
        let (uniform, mut x) = (lanes.shift_right(step_word, 1), lanes.splat(0));
        for &tail in &self.tails {
            x = lanes.count_less(x, uniform, lanes.splat(tail));
        }

        // With t = y/k, the exponent is t(t + 2x) times the scale.
        let t = fraction(lanes, lanes.shift_left(offset_word, 64 - self.offset_bits));
        let whole = lanes.float((1u64 << 52) as f64);
        let twice_x = lanes.float_sub(lanes.add(whole, lanes.add(x, x)), whole);
        let scaled = lanes.float_mul(t, lanes.float(self.exponent_scale));
        let chance = exp2(lanes, lanes.float_mul(scaled, lanes.float_add(t, twice_x)));
        // Floats that are not negative are ordered as their bits are.
        let heads = lanes.sub(fraction(lanes, coin_word), chance);

        let y = lanes.and(offset_word, lanes.splat((1 << self.offset_bits) - 1));
        let negative = lanes.and(step_word, lanes.splat(1));
        // −m is the complement of m − 1. That is below zero only for −0, which is dropped so that
        // zero doesn't count twice.
        let lowered = lanes.sub(
            lanes.add(lanes.shift_left(x, self.offset_bits), y),
            negative,
        );
        let values = lanes.xor(lowered, lanes.sub(lanes.splat(0), negative));
        (
            values,
            lanes.and(heads, lanes.xor(lowered, lanes.splat(u64::MAX))),
        )
    }
}

/// The top 52 bits of a word, as a float in [0, 1).
#[inline(always)]
fn fraction<L: Lanes>(lanes: L, word: L::Vector) -> L::Vector {
    let one = lanes.float(1.0);
    lanes.float_sub(lanes.add(one, lanes.shift_right(word, SPARE_BITS)), one)
}

/// (ln 2)ⁱ/i!, the series of 2^f. For |f| ≤ ½ the terms left out add up to less than 2^−52.
const SERIES: [f64; 13] = {
    let (mut terms, mut i) = ([1.0; 13], 1);
    while i < terms.len() {
        terms[i] = terms[i - 1] * LN_2 / i as f64;
        i += 1;
    }
    terms
};

/// 2^a for a in [−1000, 0], with a relative error below 2^−50. No operand is ever subnormal, so
/// no operation's time depends on it.
#[inline(always)]
fn exp2<L: Lanes>(lanes: L, a: L::Vector) -> L::Vector {
    // Adding this leaves the nearest integer in the low bits.
    let rounder = lanes.float(1.5 * (1u64 << 52) as f64);
    let rounded = lanes.float_add(a, rounder);
    let f = lanes.float_sub(a, lanes.float_sub(rounded, rounder));

    // Three short chains, where Horner's one long chain would leave the multipliers waiting.
    let f2 = lanes.float_mul(f, f);
    let f4 = lanes.float_mul(f2, f2);
    let mut power = lanes.float(SERIES[12]);
    for [c0, c1, c2, c3] in SERIES.as_chunks::<4>().0.iter().rev().copied() {
        let low = lanes.float_add(lanes.float(c0), lanes.float_mul(f, lanes.float(c1)));
        let high = lanes.float_add(lanes.float(c2), lanes.float_mul(f, lanes.float(c3)));
        let cubic = lanes.float_add(low, lanes.float_mul(f2, high));
        power = lanes.float_add(cubic, lanes.float_mul(f4, power));
    }
    lanes.add(power, lanes.shift_left(rounded, 52))
}
