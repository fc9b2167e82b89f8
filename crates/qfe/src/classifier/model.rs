//! The network, checked so that no input can overflow it, and its plaintext scores.

use std::cmp::Reverse;
use std::fmt;

use fe_core::check_length;

use super::ModelError;
use super::matrix::{Matrix, Shape};
use crate::{Bounds, Error, Params};

pub(super) const PROJECTION: &str = "projection";
pub(super) const OUTPUT: &str = "output";

/// A network x → Px → square → D with integer weights.
///
/// P, the projection, has a row for each hidden value, and a column for the bias and then for each
/// pixel. D, the output matrix, has a row for each class and a column for each hidden value.
///
/// Weights are treated as public: nothing here hides them from timing, or wipes them.
#[derive(Clone, PartialEq, Eq)]
pub struct Model {
    bounds: Bounds,
    pub(super) projection: Matrix,
    pub(super) output: Matrix,
}

impl Model {
    /// The most hidden values, and the most classes.
    pub const MAX_ROWS: usize = 1 << 10;
    /// The most weights in one matrix.
    pub const MAX_WEIGHTS: usize = 1 << 22;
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
        let matrix = |(shape, entries)| Matrix::new(shape, entries);
        Self::new(
            input_bound,
            matrix(Shape::flatten(PROJECTION, projection)?),
            matrix(Shape::flatten(OUTPUT, output)?),
        )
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
        let matrix = |(shape, floats): (Shape, Vec<F>), bound| {
            let floats: Vec<f64> = floats.into_iter().map(Into::into).collect();
            Matrix::quantised(shape, &floats, bound)
        };
        Self::new(
            input_bound,
            matrix(Shape::flatten(PROJECTION, projection)?, weight_bounds[0])?,
            matrix(Shape::flatten(OUTPUT, output)?, weight_bounds[1])?,
        )
    }

    pub(super) fn new(
        input_bound: u64,
        projection: Matrix,
        output: Matrix,
    ) -> Result<Self, ModelError> {
        Error::check_range("the input bound", input_bound, 1..=Self::MAX_INPUT_BOUND)?;
        let [hidden, length] = projection.sizes();
        if !(2..=Params::MAX_LENGTH).contains(&length) {
            return Err(ModelError::WrongShape {
                matrix: PROJECTION,
                found: projection.sizes().into(),
                expected: format!(
                    "a column for the bias and one for each of 1 to {} pixels",
                    Params::MAX_LENGTH - 1
                ),
            });
        }
        if output.sizes()[1] != hidden {
            return Err(ModelError::WrongShape {
                matrix: OUTPUT,
                found: output.sizes().into(),
                expected: format!("{hidden} columns, one for each row of `{PROJECTION}`"),
            });
        }
        let bounds = Bounds::new(length, input_bound, input_bound)?;
        check_overflow(input_bound, &projection, &output)?;
        Ok(Self { bounds, projection, output })
    }

    /// The bounds of the setup that encrypts this model's inputs.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The number of pixels in an image.
    pub fn pixels(&self) -> usize {
        self.bounds.length() - 1
    }

    /// The rows of P, one for each hidden value.
    pub fn projection(&self) -> impl ExactSizeIterator<Item = &[i64]> {
        self.projection.rows()
    }

    /// The rows of D, one for each class.
    pub fn output(&self) -> impl ExactSizeIterator<Item = &[i64]> {
        self.output.rows()
    }

    /// The vector to encrypt for an image: the input bound B, which carries the bias, and then
    /// (pixel·B + 127) div 255 for each pixel.
    pub fn input(&self, pixels: &[u8]) -> Result<Vec<i64>, Error> {
        check_length("the image", pixels.len(), self.pixels())?;
        let bound = self.bounds.max_input();
        // This is the division by 255, exact below 2^24, with no instruction whose time could
        // depend on the pixel.
        let scale = |&pixel: &u8| (((u64::from(pixel) * bound + 127) * 0x0101_0102) >> 32) as i64;
        Ok(std::iter::once(bound as i64).chain(pixels.iter().map(scale)).collect())
    }

    /// The score of each class for an input vector, computed in plaintext.
    pub fn scores(&self, input: &[i64]) -> Result<Vec<i64>, Error> {
        self.bounds.check_input(input)?;
        let squares: Vec<i64> = self.projection.times(input).map(|value| value * value).collect();
        Ok(self.output.times(&squares).collect())
    }
}

/// The class with the highest score, and of several the first. `None` if there are no scores.
pub fn best_class(scores: &[i64]) -> Option<usize> {
    (0..scores.len()).min_by_key(|&class| Reverse(scores[class]))
}

fn check_overflow(
    input_bound: u64,
    projection: &Matrix,
    output: &Matrix,
) -> Result<(), ModelError> {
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
        let bound = terms.fold(0, u128::saturating_add);
        if bound > limit {
            return Err(ModelError::ScoreOverflow { class, bits: bound.ilog2() });
        }
    }
    Ok(())
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("input_bound", &self.bounds.max_input())
            .field(PROJECTION, &self.projection.sizes())
            .field(OUTPUT, &self.output.sizes())
            .finish_non_exhaustive()
    }
}
