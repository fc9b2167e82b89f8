//! A network as it was given, and the rounding that makes integers of it.

use super::ModelError;
use super::encoding::Encoding;
use super::matrix::{Entries, Matrix, Shape};

pub(super) const PROJECTION: &str = "projection";
pub(super) const OUTPUT: &str = "output";
pub(super) const OUTPUT_BIAS: &str = "output_bias";

/// Eight bits a weight, at which rounding seldom changes a class.
pub(super) const DEFAULT_WEIGHT_BOUNDS: [u64; 2] = [127, 127];

/// The function x → D·(P·(1, x))² + b, in integers or floats.
pub(super) struct Network {
    pub(super) projection: (Shape, Entries),
    pub(super) output: (Shape, Entries),
    /// One entry for each row of `output`.
    pub(super) output_bias: Option<Entries>,
}

/// A network in integers.
#[derive(Clone)]
pub(super) struct Rounded {
    pub(super) projection: Matrix,
    pub(super) output: Matrix,
    pub(super) output_bias: Vec<i64>,
    /// What a score of 1 is worth in the network as it was given.
    pub(super) score_unit: f64,
}

impl Network {
    /// Quantises the float tensors, for inputs in `encoding`.
    pub(super) fn rounded(
        mut self,
        encoding: &Encoding,
        weight_bounds: [u64; 2],
    ) -> Result<Rounded, ModelError> {
        // The input vector is B·(1, x/R), so the weights of the features take the factor R.
        if let (shape, Entries::Floats(floats)) = &mut self.projection {
            let full_scale = encoding.full_scale();
            for row in floats.chunks_exact_mut(shape.columns) {
                row[1..].iter_mut().for_each(|weight| *weight *= full_scale);
            }
        }
        let whole_bias = self.output_bias.as_ref().is_none_or(Entries::are_whole);
        let (projection, hidden_step) = Matrix::rounded(self.projection, weight_bounds[0], true)?;
        // Scaling up whole weights leaves room for a bias's fraction.
        let (output, output_step) = Matrix::rounded(self.output, weight_bounds[1], whole_bias)?;
        let step = hidden_step * hidden_step * output_step;

        let output_bias = match self.output_bias {
            None => vec![0; output.rows().len()],
            Some(Entries::Integers(bias)) if step == 1.0 => bias,
            Some(bias) => {
                let bias = bias.into_floats();
                if let Some(class) = bias.iter().position(|entry| !entry.is_finite()) {
                    return Err(ModelError::BiasNotFinite { class });
                }
                // The cast saturates, and the check on overflow refuses the result.
                bias.iter().map(|entry| (entry / step).round() as i64).collect()
            }
        };
        let bound = encoding.bounds.max_input() as f64;
        Ok(Rounded { projection, output, output_bias, score_unit: step / (bound * bound) })
    }
}
