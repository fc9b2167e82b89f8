//! How a sender's pixels or features become the integers that it encrypts. No weight is involved.

use std::iter::once;
use std::ops::RangeInclusive;

use fe_core::check_length;

use super::InputError;
use crate::{Bounds, Error};

/// The least and the greatest value of a feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FeatureRange {
    pub(super) min: f64,
    pub(super) max: f64,
}

// Neither end is NaN.
impl Eq for FeatureRange {}

impl FeatureRange {
    /// That of a model which states none: a pixel from black to white.
    const PIXELS: Self = Self { min: 0.0, max: 1.0 };

    /// `None` unless the ends are in order, and far from what a float can't hold.
    pub(super) fn new(min: f64, max: f64) -> Option<Self> {
        let sane = min < max && (1e-30..=1e30).contains(&min.abs().max(max.abs()));
        sane.then_some(Self { min, max })
    }
}

/// The length of the input vector, its bound B, and the range of a feature if one is stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Encoding {
    pub(super) bounds: Bounds,
    pub(super) stated: Option<FeatureRange>,
}

impl Encoding {
    pub(super) fn features(&self) -> usize {
        self.bounds.length() - 1
    }

    pub(super) fn stated_range(&self) -> Option<RangeInclusive<f64>> {
        self.stated.map(|range| range.min..=range.max)
    }

    fn range(&self) -> FeatureRange {
        self.stated.unwrap_or(FeatureRange::PIXELS)
    }

    /// R, the feature that B stands for. Stored keys depend on this rule, so it must not change.
    ///
    /// It is the end further from zero, raised just enough that the nearer end is a whole number of
    /// steps. That end is often the background of an image, whose rounding errors would all add up.
    pub(super) fn full_scale(&self) -> f64 {
        let (range, bound) = (self.range(), self.bounds.max_input() as f64);
        let (near, far) =
            (range.min.abs().min(range.max.abs()), range.min.abs().max(range.max.abs()));
        // The slack keeps a quotient that is whole from falling just short.
        let steps = (near / far * bound + 1e-9).floor();
        if steps >= 1.0 { near * (bound / steps) } else { far }
    }

    fn steps_per_unit(&self) -> f64 {
        self.bounds.max_input() as f64 / self.full_scale()
    }

    /// The vector for an image whose black and white are the ends of the range.
    pub(super) fn pixels(&self, pixels: &[u8]) -> Result<Vec<i64>, Error> {
        check_length("the image", pixels.len(), self.features())?;
        // With 32 binary places this is exact for the range 0 to 1, and it uses no instruction
        // whose time could depend on the pixel.
        let fixed = |value: f64| (value * self.steps_per_unit() * 2f64.powi(32)).round() as i64;
        let FeatureRange { min, max } = self.range();
        let (black, shade) = (fixed(min) + (1 << 31), fixed((max - min) / 255.0));
        Ok(self.vector(pixels.iter().map(|&pixel| (black + i64::from(pixel) * shade) >> 32)))
    }

    /// The vector for features within the range.
    pub(super) fn values(&self, features: &[f64]) -> Result<Vec<i64>, InputError> {
        check_length("the list of features", features.len(), self.features())?;
        let FeatureRange { min, max } = self.range();
        // Data in single precision holds an end such as 0.1 only roughly.
        let slack = min.abs().max(max.abs()) * f64::from(f32::EPSILON);
        let outside = |value: &f64| !((min - slack <= *value) & (*value <= max + slack));
        if let Some(index) = features.iter().position(outside) {
            return Err(InputError::OutOfRange { index, value: features[index], min, max });
        }
        let scale = self.steps_per_unit();
        // The cast cuts towards zero, so this rounds without a call that branches.
        Ok(self
            .vector(features.iter().map(|&value| (value * scale + 0.5f64.copysign(value)) as i64)))
    }

    /// B, which carries the biases, and then `entries`.
    fn vector(&self, entries: impl Iterator<Item = i64>) -> Vec<i64> {
        once(self.bounds.max_input() as i64).chain(entries).collect()
    }
}
