//! A model as a safetensors file.

use std::collections::HashMap;

use safetensors::{SafeTensorError, SafeTensors};

use super::encoding::FeatureRange;
use super::error::quote;
use super::matrix::{Entries, Shape};
use super::network::{DEFAULT_WEIGHT_BOUNDS, Network, OUTPUT, OUTPUT_BIAS, PROJECTION};
use super::tensor::{self, Tensor};
use super::{Model, ModelError, ModelOptions, state_dict};
use crate::Error;

const FEATURE_RANGE: &str = "feature_range";
const INPUT_BOUND: &str = "input_bound";
const WEIGHT_BOUNDS: &str = "weight_bounds";
const MAX_HEADER_LEN: u64 = 1 << 20;
/// How many names an error repeats from the file.
const QUOTED_NAMES: usize = 8;

impl Model {
    /// The longest file that is read. Every model fits.
    pub const MAX_FILE_LEN: usize = 48 << 20;

    /// Reads a safetensors file in either of two forms:
    ///
    /// - The tensors `projection` and `output`, perhaps `output_bias` and `feature_range`, and the
    ///   metadata entry `input_bound`. Integer tensors are used as they are.
    /// - A PyTorch state dict of two linear layers, with or without biases. The file can't show what
    ///   comes between them, so it is up to you that this is a square.
    ///
    /// Float tensors are quantised as by [`Model::from_floats`], within the metadata entry
    /// `weight_bounds`, such as `200,40`, or within ±127 if there is none.
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self, ModelError> {
        Self::from_safetensors_with(bytes, &ModelOptions::new())
    }

    /// [`Model::from_safetensors`], with settings such as the range of the features.
    ///
    /// # Errors
    ///
    /// If the file or a setting is not valid, or a score could overflow. Retrying won't help.
    pub fn from_safetensors_with(bytes: &[u8], options: &ModelOptions) -> Result<Self, ModelError> {
        Error::check_range("the file's length", bytes.len() as u64, 0..=Self::MAX_FILE_LEN as u64)?;
        check_header(bytes)?;
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(not_safetensors)?;
        let file = SafeTensors::deserialize(bytes).map_err(not_safetensors)?;
        let (network, usual_bound) = match state_dict::read(&file, options.first_layer.as_deref())?
        {
            Some(network) => {
                let bound = usual_input_bound(network.projection.0.columns - 1);
                (network, Some(bound))
            }
            None => (read_network(&file)?, None),
        };

        let entry = |name| header.metadata().as_ref()?.get(name);
        let input_bound = match (options.input_bound, entry(INPUT_BOUND)) {
            (Some(bound), _) => bound,
            (None, Some(text)) => numbers::<1>(INPUT_BOUND, text, "a positive whole number")?[0],
            (None, None) => usual_bound.ok_or(ModelError::NoInputBound)?,
        };
        let weight_bounds = match (options.weight_bounds, entry(WEIGHT_BOUNDS)) {
            (Some(bounds), _) => bounds,
            (None, Some(text)) => {
                numbers(WEIGHT_BOUNDS, text, "two positive whole numbers, such as 200,40")?
            }
            (None, None) => DEFAULT_WEIGHT_BOUNDS,
        };
        let ends = match options.feature_range {
            Some(ends) => Some(ends.to_vec()),
            None => read_vector(&file, FEATURE_RANGE, 2)?.map(Entries::into_floats),
        };
        let range = ends.map(|ends| {
            let found = format!("{:?} to {:?}", ends[0], ends[1]);
            FeatureRange::new(ends[0], ends[1]).ok_or(ModelError::BadFeatureRange { found })
        });
        Self::new(network, input_bound, range.transpose()?, weight_bounds)
    }

    /// The model as a safetensors file, each tensor of weights in the narrowest signed integer type
    /// that holds it. One model always gives the same bytes.
    ///
    /// The file gives the same scores. It doesn't keep the scale of the floats that the weights came
    /// from, so for [logits](Model::logits) keep the float model's own file.
    pub fn to_safetensors(&self) -> Result<Vec<u8>, ModelError> {
        let matrices = [(PROJECTION, &self.weights.projection), (OUTPUT, &self.weights.output)];
        let mut tensors = Vec::from(
            matrices
                .map(|(name, matrix)| (name, Tensor::integers(&matrix.sizes(), matrix.entries()))),
        );
        let bias = self.output_bias();
        if bias.iter().any(|&entry| entry != 0) {
            tensors.push((OUTPUT_BIAS, Tensor::integers(&[bias.len()], bias)));
        }
        if let Some(FeatureRange { min, max }) = self.encoding.stated {
            tensors.push((FEATURE_RANGE, Tensor::floats(&[min, max])));
        }
        // A second entry would come out in a random order.
        let metadata =
            HashMap::from([(INPUT_BOUND.to_owned(), self.bounds().max_input().to_string())]);
        safetensors::serialize(tensors, Some(metadata)).map_err(not_safetensors)
    }
}

/// Few features each need precision. Many average their rounding out, and make larger scores, which
/// take longer to decrypt.
fn usual_input_bound(features: usize) -> u64 {
    if features <= 128 { 127 } else { 15 }
}

fn read_network(file: &SafeTensors<'_>) -> Result<Network, ModelError> {
    let mut names = file.names();
    names.sort_unstable();
    let required = names.iter().filter(|name| ![OUTPUT_BIAS, FEATURE_RANGE].contains(name));
    if !required.eq(&[OUTPUT, PROJECTION]) {
        let found = names.into_iter().take(QUOTED_NAMES).map(quote).collect();
        return Err(ModelError::WrongTensors { found });
    }
    let matrix = |name| {
        let tensor = file.tensor(name).map_err(not_safetensors)?;
        Ok::<_, ModelError>((Shape::new(name, tensor.shape())?, tensor::entries(name, &tensor)?))
    };
    let (projection, output) = (matrix(PROJECTION)?, matrix(OUTPUT)?);
    Ok(Network { output_bias: read_vector(file, OUTPUT_BIAS, output.0.rows)?, projection, output })
}

/// The tensor `name` of `len` entries, if the file has it.
fn read_vector(
    file: &SafeTensors<'_>,
    name: &'static str,
    len: usize,
) -> Result<Option<Entries>, ModelError> {
    let Ok(tensor) = file.tensor(name) else { return Ok(None) };
    if tensor.shape() != [len] {
        let (found, expected) = (tensor.shape().into(), format!("the shape [{len}]"));
        return Err(ModelError::WrongShape { matrix: name, found, expected });
    }
    tensor::entries(name, &tensor).map(Some)
}

/// Refuses a long header before it is parsed, and names the mistake of passing another format.
fn check_header(bytes: &[u8]) -> Result<(), ModelError> {
    let reason = match bytes.split_first_chunk() {
        Some((&len, [b'{', ..])) if u64::from_le_bytes(len) <= MAX_HEADER_LEN => return Ok(()),
        _ => format!("it doesn't start with a JSON header of at most {MAX_HEADER_LEN} bytes"),
    };
    Err(ModelError::NotSafetensors { reason })
}

fn not_safetensors(error: SafeTensorError) -> ModelError {
    let reason = match error {
        SafeTensorError::InvalidHeaderLength => "it is cut short, inside its header".to_owned(),
        SafeTensorError::MetadataIncompleteBuffer => {
            "it is cut short, or bytes follow its last tensor".to_owned()
        }
        other => quote(&other.to_string()),
    };
    ModelError::NotSafetensors { reason }
}

/// Reads `N` numbers as Python prints them: `4`, `4.0`, `200,40` or `(200, 40)`.
fn numbers<const N: usize>(
    name: &'static str,
    text: &str,
    expected: &'static str,
) -> Result<[u64; N], ModelError> {
    let number = |word: &str| {
        let word = word.trim();
        word.strip_suffix(".0").unwrap_or(word).parse().ok()
    };
    let list = text.trim().trim_matches(['(', ')', '[', ']']);
    let numbers: Option<Vec<u64>> = list.split(',').map(number).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| ModelError::BadMetadata {
        name,
        found: quote(text),
        expected,
    })
}
