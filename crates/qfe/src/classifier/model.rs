//! The network, checked so that no input can overflow it, and its plaintext scores.

use std::cmp::Reverse;
use std::fmt;
use std::ops::RangeInclusive;

use super::encoding::{Encoding, FeatureRange};
use super::matrix::{self, Entries, Shape};
use super::network::{DEFAULT_WEIGHT_BOUNDS, Network, OUTPUT, PROJECTION, Rounded};
use super::{InputError, ModelError};
use crate::{Bounds, Error, Params};

/// A network x → Px → square → D, plus a bias, with integer weights.
///
/// P, the projection, has a row for each hidden value, and a column for the bias and then for each
/// pixel or feature. D, the output matrix, has a row for each class and a column for each hidden
/// value. Two models are equal if they give the same scores by the same weights, whatever the scale
/// of their [logits](Model::logits).
///
/// Weights are treated as public: nothing here hides them from timing, or wipes them.
#[derive(Clone)]
pub struct Model {
    pub(super) encoding: Encoding,
    pub(super) weights: Rounded,
}

impl Model {
    /// The most hidden values, and the most classes.
    pub const MAX_ROWS: usize = matrix::MAX_ROWS;
    /// The most weights in one matrix.
    pub const MAX_WEIGHTS: usize = matrix::MAX_WEIGHTS;
    /// The largest input bound.
    pub const MAX_INPUT_BOUND: u64 = u16::MAX as u64;

    /// A model with these rows, for pixels that are scaled to 0…`input_bound`.
    ///
    /// It is refused unless every Σₖ |dₖ|·(`input_bound`·‖Pₖ‖₁)², and every square in that sum, is
    /// below 2^62. So no input within the bound overflows a score.
    pub fn from_integers(
        input_bound: u64,
        projection: &[impl AsRef<[i64]>],
        output: &[impl AsRef<[i64]>],
    ) -> Result<Self, ModelError> {
        let matrix = |(shape, entries)| (shape, Entries::Integers(entries));
        let network = Network {
            projection: matrix(Shape::flatten(PROJECTION, projection)?),
            output: matrix(Shape::flatten(OUTPUT, output)?),
            output_bias: None,
        };
        Self::new(network, input_bound, None, DEFAULT_WEIGHT_BOUNDS)
    }

    /// A model with these rows quantised: each matrix is scaled so that its largest magnitude
    /// becomes its entry of `weight_bounds`, and rounded. A matrix of whole numbers within its
    /// bound is kept as it is. Larger bounds keep more accuracy, and make decryption slower.
    pub fn from_floats<F: Copy + Into<f64>>(
        input_bound: u64,
        projection: &[impl AsRef<[F]>],
        output: &[impl AsRef<[F]>],
        weight_bounds: [u64; 2],
    ) -> Result<Self, ModelError> {
        let matrix = |(shape, floats): (Shape, Vec<F>)| {
            (shape, Entries::Floats(floats.into_iter().map(Into::into).collect()))
        };
        let network = Network {
            projection: matrix(Shape::flatten(PROJECTION, projection)?),
            output: matrix(Shape::flatten(OUTPUT, output)?),
            output_bias: None,
        };
        Self::new(network, input_bound, None, weight_bounds)
    }

    pub(super) fn new(
        network: Network,
        input_bound: u64,
        stated: Option<FeatureRange>,
        weight_bounds: [u64; 2],
    ) -> Result<Self, ModelError> {
        Error::check_range("the input bound", input_bound, 1..=Self::MAX_INPUT_BOUND)?;
        let (projection, output) = (network.projection.0, network.output.0);
        let (hidden, length) = (projection.rows, projection.columns);
        if !(2..=Params::MAX_LENGTH).contains(&length) {
            return Err(ModelError::WrongShape {
                matrix: PROJECTION,
                found: vec![hidden, length],
                expected: format!(
                    "a column for the bias and one for each of 1 to {} pixels",
                    Params::MAX_LENGTH - 1
                ),
            });
        }
        if output.columns != hidden {
            return Err(ModelError::WrongShape {
                matrix: OUTPUT,
                found: vec![output.rows, output.columns],
                expected: format!("{hidden} columns, one for each row of `{PROJECTION}`"),
            });
        }
        let encoding = Encoding { bounds: Bounds::new(length, input_bound, input_bound)?, stated };
        let weights = network.rounded(&encoding, weight_bounds)?;
        check_overflow(input_bound, &weights)?;
        Ok(Self { encoding, weights })
    }

    /// The bounds of the setup that encrypts this model's inputs.
    pub fn bounds(&self) -> Bounds {
        self.encoding.bounds
    }

    /// The number of pixels in an image, or of features in any other input.
    pub fn pixels(&self) -> usize {
        self.encoding.features()
    }

    /// The range of a feature, if the model states one. Otherwise it takes features from 0 to 1.
    pub fn feature_range(&self) -> Option<RangeInclusive<f64>> {
        self.encoding.stated_range()
    }

    /// The rows of P, one for each hidden value.
    pub fn projection(&self) -> impl ExactSizeIterator<Item = &[i64]> {
        self.weights.projection.rows()
    }

    /// The rows of D, one for each class.
    pub fn output(&self) -> impl ExactSizeIterator<Item = &[i64]> {
        self.weights.output.rows()
    }

    /// The bias of each class, or zeros if the model has none. Each class's score includes its bias
    /// times the square of the input bound.
    pub fn output_bias(&self) -> &[i64] {
        &self.weights.output_bias
    }

    /// The vector to encrypt for an image: the input bound B, which carries the biases, and then
    /// (pixel·B + 127) div 255 for each pixel. If the model has a [range](Model::feature_range), the
    /// pixels 0 and 255 stand for its ends instead.
    pub fn input(&self, pixels: &[u8]) -> Result<Vec<i64>, Error> {
        self.encoding.pixels(pixels)
    }

    /// The vector to encrypt for features in the float model's own units: B, and then each feature
    /// rounded to a whole number of steps within ±B.
    ///
    /// Floating-point instructions are not constant-time on every processor.
    ///
    /// # Errors
    ///
    /// If there is another number of features, or one is outside the [range](Model::feature_range).
    /// Retrying won't help.
    pub fn input_from_features(&self, features: &[f64]) -> Result<Vec<i64>, InputError> {
        self.encoding.values(features)
    }

    /// The score of each class for an input vector, computed in plaintext.
    pub fn scores(&self, input: &[i64]) -> Result<Vec<i64>, Error> {
        self.bounds().check_input(input)?;
        let Rounded { projection, output, output_bias, .. } = &self.weights;
        let squares: Vec<i64> = projection.times(input).map(|value| value * value).collect();
        let sums = output.times(&squares).zip(output_bias);
        Ok(sums.map(|(sum, bias)| sum + bias * input[0] * input[0]).collect())
    }

    /// Converts `scores` to *logits*: what the model would output with its weights as they were
    /// given. They differ from that only by the rounding of the weights and the input.
    pub fn logits(&self, scores: &[i64]) -> Vec<f64> {
        logits(scores, self.weights.score_unit)
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.encoding == other.encoding
            && self.weights.projection == other.weights.projection
            && self.weights.output == other.weights.output
            && self.weights.output_bias == other.weights.output_bias
    }
}

impl Eq for Model {}

pub(super) fn logits(scores: &[i64], unit: f64) -> Vec<f64> {
    scores.iter().map(|&score| score as f64 * unit).collect()
}

/// The class with the highest score, and of several the first. `None` if there are no scores.
pub fn best_class(scores: &[i64]) -> Option<usize> {
    (0..scores.len()).min_by_key(|&class| Reverse(scores[class]))
}

fn check_overflow(input_bound: u64, weights: &Rounded) -> Result<(), ModelError> {
    let Rounded { projection, output, output_bias, .. } = weights;
    let limit = u128::from(Bounds::MAX_RESULT);
    let size = |weight: &i64| u128::from(weight.unsigned_abs());
    let largest_square = |row: &[i64]| {
        (u128::from(input_bound) * row.iter().map(size).sum::<u128>()).saturating_pow(2)
    };
    let squares: Vec<u128> = projection.rows().map(largest_square).collect();
    if let Some(row) = squares.iter().position(|&square| square > limit) {
        return Err(ModelError::HiddenOverflow { row });
    }
    for (class, row) in output.rows().enumerate() {
        let terms = row.iter().zip(&squares).map(|(weight, square)| size(weight) * square);
        let bias = size(&output_bias[class]) * u128::from(input_bound).pow(2);
        let bound = terms.fold(bias, u128::saturating_add);
        if bound > limit {
            return Err(ModelError::ScoreOverflow { class, bits: bound.ilog2() });
        }
    }
    Ok(())
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("input_bound", &self.bounds().max_input())
            .field(PROJECTION, &self.weights.projection.sizes())
            .field(OUTPUT, &self.weights.output.sizes())
            .finish_non_exhaustive()
    }
}
