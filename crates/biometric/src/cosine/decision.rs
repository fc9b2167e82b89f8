//! The cosines that the server learns, and the threshold that makes them a verdict.

use std::fmt;
use std::ops::RangeInclusive;

use fe_core::stored::{Field, Reader, Writer};

use super::error::Error;
use super::shape::{COSINE_ONE, Shape};
use crate::template::fixed::{self, Numbers};

const MILLION: i64 = 1_000_000;
const MILLIONTHS: RangeInclusive<u64> = 10_000..=990_000;

/// The least cosine between a probe and the template that counts as a match. A higher one admits
/// fewer strangers, and rejects the owner more often. It is rounded to six decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threshold {
    millionths: u32,
}

impl Threshold {
    /// 0.2, which suits open-iris's codes.
    pub const IRIS: Self = Self { millionths: 200_000 };

    /// A threshold of this `cosine`. `keyhole login rates` measures the errors at each one.
    ///
    /// # Errors
    ///
    /// [`Error::Threshold`], if `cosine` is not from 0.01 to 0.99.
    pub fn new(cosine: f64) -> Result<Self, Error> {
        let millionths = (cosine * MILLION as f64).round() as u64;
        if !MILLIONTHS.contains(&millionths) {
            return Err(Error::Threshold(cosine));
        }
        Ok(Self { millionths: millionths as u32 })
    }

    /// Its value.
    pub fn cosine(self) -> f64 {
        f64::from(self.millionths) / MILLION as f64
    }

    /// The least number that reaches it, on a scale where `one` is a cosine of 1.
    pub(super) fn scaled(self, one: i64) -> i64 {
        (i64::from(self.millionths) * one + MILLION - 1) / MILLION
    }
}

impl Field for Threshold {
    fn write(&self, body: &mut Writer<'_>) {
        body.u32(self.millionths);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let millionths = body.u32()?;
        fe_core::Error::check_range("the threshold in millionths", millionths.into(), MILLIONTHS)?;
        Ok(Self { millionths })
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cosine().fmt(f)
    }
}

/// What the server learns from a login: the probe's cosine with the template at each *shift*, which
/// is a rotation of an iris. At shift t, column c of the template meets column c + t of the probe.
///
/// Each cosine is inexact, because the device adds noise to the probe, and up to ±0.0045 to the
/// result. Never send them to the device, which could work out the template from enough of them.
pub struct Cosines {
    pub(super) shape: Shape,
    /// On the scale of [`COSINE_ONE`].
    pub(super) values: Numbers,
}

impl Cosines {
    /// Whether the probe matches, that is, whether any cosine reaches `threshold`. This is constant-time.
    pub fn reach(&self, threshold: Threshold) -> bool {
        self.values.iter().copied().fold(0, fixed::max) >= threshold.scaled(COSINE_ONE)
    }

    /// The shift with the largest cosine, and that cosine. This is not constant-time.
    pub fn best(&self) -> (i32, f64) {
        self.iter().fold((0, f64::MIN), |best, next| if next.1 > best.1 { next } else { best })
    }

    /// Each shift and its cosine: from −8 to 8 for an iris, and only 0 for an embedding.
    pub fn iter(&self) -> impl Iterator<Item = (i32, f64)> {
        self.shape.shifts().zip(self.values.iter().map(|&value| value as f64 / COSINE_ONE as f64))
    }
}

impl fmt::Debug for Cosines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cosines").finish_non_exhaustive()
    }
}
