//! The faults of a model, and of an input to it.

use crate::Error;

/// How many characters of one text an error repeats from a file.
const QUOTED_CHARS: usize = 120;

pub(super) fn quote(text: &str) -> String {
    text.chars().take(QUOTED_CHARS).collect()
}

/// Why a model was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The bytes are not a whole safetensors file.
    #[error("not a valid safetensors file: {reason}")]
    #[non_exhaustive]
    NotSafetensors {
        /// What is wrong with them.
        reason: String,
    },
    /// The file's tensors are not those of a model. One more is refused too: ignoring it could change
    /// the scores.
    #[error(
        "the tensors must be `projection` and `output`, perhaps with `output_bias` and \
         `feature_range`, or the weights and biases of two linear layers, but the file has {found:?}"
    )]
    #[non_exhaustive]
    WrongTensors {
        /// The first few names in the file, in order.
        found: Vec<String>,
    },
    /// A tensor's entries are of a type that isn't read.
    #[error("`{matrix}` has the type {found}, but must hold integers, F16, BF16, F32 or F64")]
    #[non_exhaustive]
    UnsupportedType {
        /// `projection` or `output`.
        matrix: &'static str,
        /// The type's name in the file.
        found: String,
    },
    /// The file doesn't say how pixels are scaled.
    #[error("the metadata entry `input_bound` is missing")]
    NoInputBound,
    /// A metadata entry can't be read.
    #[error("the metadata entry `{name}` is {found:?}, but must be {expected}")]
    #[non_exhaustive]
    BadMetadata {
        /// The entry.
        name: &'static str,
        /// The start of its text.
        found: String,
        /// The form that it must have.
        expected: &'static str,
    },
    /// A matrix has a shape that no model has, or one that doesn't fit the other matrix.
    #[error("`{matrix}` has the shape {found:?}, but must have {expected}")]
    #[non_exhaustive]
    WrongShape {
        /// `projection` or `output`.
        matrix: &'static str,
        /// Its size in each dimension.
        found: Vec<usize>,
        /// The rule that it breaks.
        expected: String,
    },
    /// A float is NaN or infinite.
    #[error("{matrix}[{row}][{column}] is NaN or infinite")]
    #[non_exhaustive]
    NotFinite {
        /// `projection` or `output`.
        matrix: &'static str,
        /// The first row at fault.
        row: usize,
        /// Its first column at fault.
        column: usize,
    },
    /// For some input within the bound, the square of a hidden value could pass the limit on results.
    #[error(
        "row {row} of `projection` could overflow: its square can reach 2^62; \
         use smaller weights or a smaller input bound"
    )]
    #[non_exhaustive]
    HiddenOverflow {
        /// The first row at fault.
        row: usize,
    },
    /// For some input within the bound, a score could pass the limit on results.
    #[error(
        "the score of class {class} could overflow: its bound is about 2^{bits}, and must be \
         below 2^62; use smaller weights or a smaller input bound"
    )]
    #[non_exhaustive]
    ScoreOverflow {
        /// The first class at fault.
        class: usize,
        /// The base-2 logarithm of the bound, rounded down.
        bits: u32,
    },
    /// An entry of the output's bias is NaN or infinite.
    #[error("output_bias[{class}] is NaN or infinite")]
    #[non_exhaustive]
    BiasNotFinite {
        /// The first class at fault.
        class: usize,
    },
    /// The range of the features is empty, or too wide or narrow to compute with.
    #[error(
        "the features' range is {found}, but must run from a lower number to a higher one, \
         and the larger magnitude must be from 1e-30 to 1e30"
    )]
    #[non_exhaustive]
    BadFeatureRange {
        /// The range.
        found: String,
    },
    /// The two layers of a state dict are malformed, or don't fit each other.
    #[error("not a state dict of two linear layers: {reason}")]
    #[non_exhaustive]
    StateDict {
        /// What is wrong with them.
        reason: String,
    },
    /// The two layers of a state dict fit in either order: see
    /// [`ModelOptions::with_first_layer`](super::ModelOptions::with_first_layer).
    #[error("either `{}` or `{}` could be the first layer: say which is", layers[0], layers[1])]
    #[non_exhaustive]
    LayerOrder {
        /// Their names.
        layers: [String; 2],
    },
    /// A size or a bound is outside its range, or the rows of a matrix differ in length.
    #[error(transparent)]
    Core(#[from] Error),
}

/// Why an input was refused. It can carry a feature's value: don't send it to another party.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// A feature is outside the model's range, or is NaN.
    #[error("feature {index} is {value:?}, but must be from {min:?} to {max:?}")]
    #[non_exhaustive]
    OutOfRange {
        /// The first feature at fault, counted from 0.
        index: usize,
        /// Its value.
        value: f64,
        /// The least value allowed.
        min: f64,
        /// The greatest value allowed.
        max: f64,
    },
    /// The input has another length than the model takes.
    #[error(transparent)]
    Core(#[from] Error),
}
