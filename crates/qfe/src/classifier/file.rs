//! A model as a safetensors file.

use std::borrow::Cow;
use std::collections::HashMap;

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensorError, SafeTensors, View};

use super::matrix::{Matrix, Shape};
use super::model::{OUTPUT, PROJECTION};
use super::{Model, ModelError};
use crate::Error;

const INPUT_BOUND: &str = "input_bound";
const WEIGHT_BOUNDS: &str = "weight_bounds";
/// Eight bits a weight, at which rounding seldom changes a class.
const DEFAULT_WEIGHT_BOUNDS: [u64; 2] = [127, 127];
const MAX_HEADER_LEN: u64 = 1 << 20;
/// How many names, and how many characters of one text, an error repeats from the file.
const QUOTED_NAMES: usize = 8;
const QUOTED_CHARS: usize = 120;

impl Model {
    /// The longest file that is read. Every model fits.
    pub const MAX_FILE_LEN: usize = 48 << 20;

    /// Reads a safetensors file with the tensors `projection` and `output`, and the metadata entry
    /// `input_bound`.
    ///
    /// Integer tensors are used as they are. Float tensors are quantised as by
    /// [`Model::from_floats`], within the metadata entry `weight_bounds`, such as `200,40`, or
    /// within ±127 if there is none.
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self, ModelError> {
        Error::check_range("the file's length", bytes.len() as u64, 0..=Self::MAX_FILE_LEN as u64)?;
        check_header(bytes)?;
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(not_safetensors)?;
        let file = SafeTensors::deserialize(bytes).map_err(not_safetensors)?;
        let mut names = file.names();
        names.sort_unstable();
        if names != [OUTPUT, PROJECTION] {
            let found = names.into_iter().take(QUOTED_NAMES).map(quote).collect();
            return Err(ModelError::WrongTensors { found });
        }

        let entry = |name| header.metadata().as_ref()?.get(name);
        let text = entry(INPUT_BOUND).ok_or(ModelError::NoInputBound)?;
        let [input_bound] = numbers(INPUT_BOUND, text, "a positive whole number")?;
        let weight_bounds = match entry(WEIGHT_BOUNDS) {
            Some(text) => {
                numbers(WEIGHT_BOUNDS, text, "two positive whole numbers, such as 200,40")?
            }
            None => DEFAULT_WEIGHT_BOUNDS,
        };
        Self::new(
            input_bound,
            read_matrix(&file, PROJECTION, weight_bounds[0])?,
            read_matrix(&file, OUTPUT, weight_bounds[1])?,
        )
    }

    /// The model as a safetensors file, each tensor in the narrowest signed integer type that
    /// holds it. One model always gives the same bytes.
    pub fn to_safetensors(&self) -> Result<Vec<u8>, ModelError> {
        let tensors =
            [(PROJECTION, Tensor::new(&self.projection)), (OUTPUT, Tensor::new(&self.output))];
        // A second entry would come out in a random order.
        let metadata =
            HashMap::from([(INPUT_BOUND.to_owned(), self.bounds().max_input().to_string())]);
        safetensors::serialize(tensors, Some(metadata)).map_err(not_safetensors)
    }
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

fn quote(text: &str) -> String {
    text.chars().take(QUOTED_CHARS).collect()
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

fn read_matrix(
    file: &SafeTensors<'_>,
    name: &'static str,
    bound: u64,
) -> Result<Matrix, ModelError> {
    let tensor = file.tensor(name).map_err(not_safetensors)?;
    let (shape, data) = (Shape::new(name, tensor.shape())?, tensor.data());
    let integers = |entries| Ok(Matrix::new(shape, entries));
    let floats = |entries: Vec<f64>| Matrix::quantised(shape, &entries, bound);
    match tensor.dtype() {
        Dtype::I8 => integers(decode(data, i8::from_le_bytes)),
        Dtype::I16 => integers(decode(data, i16::from_le_bytes)),
        Dtype::I32 => integers(decode(data, i32::from_le_bytes)),
        Dtype::I64 => integers(decode(data, i64::from_le_bytes)),
        Dtype::U8 => integers(decode(data, u8::from_le_bytes)),
        Dtype::U16 => integers(decode(data, u16::from_le_bytes)),
        Dtype::U32 => integers(decode(data, u32::from_le_bytes)),
        // A weight too large for an i64 stays too large for the check on overflow.
        Dtype::U64 => integers(decode(data, |bytes| {
            i64::try_from(u64::from_le_bytes(bytes)).unwrap_or(i64::MAX)
        })),
        Dtype::F16 => floats(decode(data, f16::from_le_bytes)),
        Dtype::BF16 => floats(decode(data, bf16::from_le_bytes)),
        Dtype::F32 => floats(decode(data, f32::from_le_bytes)),
        Dtype::F64 => floats(decode(data, f64::from_le_bytes)),
        other => Err(ModelError::UnsupportedType { matrix: name, found: other.to_string() }),
    }
}

fn decode<const N: usize, T: Into<Wide>, Wide>(
    data: &[u8],
    entry: impl Fn([u8; N]) -> T,
) -> Vec<Wide> {
    data.as_chunks().0.iter().map(|&bytes| entry(bytes).into()).collect()
}

/// A matrix on its way to a file.
struct Tensor {
    dtype: Dtype,
    shape: [usize; 2],
    data: Vec<u8>,
}

impl Tensor {
    fn new(matrix: &Matrix) -> Self {
        let holds_all = |dtype: &Dtype| {
            matrix.entries().iter().all(|entry| matches!(entry >> (dtype.bitsize() - 1), -1 | 0))
        };
        let dtype =
            [Dtype::I8, Dtype::I16, Dtype::I32].into_iter().find(holds_all).unwrap_or(Dtype::I64);
        let low_bytes = |entry: &i64| entry.to_le_bytes().into_iter().take(dtype.bitsize() / 8);
        Self {
            dtype,
            shape: matrix.sizes(),
            data: matrix.entries().iter().flat_map(low_bytes).collect(),
        }
    }
}

impl View for Tensor {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self.data)
    }

    fn data_len(&self) -> usize {
        self.data.len()
    }
}
