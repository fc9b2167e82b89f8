//! The tensors of a safetensors file, to and from numbers.

use std::borrow::Cow;

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, View};

use super::ModelError;
use super::matrix::Entries;

/// The entries of `tensor`, which errors call `name`.
pub(super) fn entries(name: &'static str, tensor: &TensorView<'_>) -> Result<Entries, ModelError> {
    use Entries::{Floats, Integers};
    let data = tensor.data();
    Ok(match tensor.dtype() {
        Dtype::I8 => Integers(decode(data, i8::from_le_bytes)),
        Dtype::I16 => Integers(decode(data, i16::from_le_bytes)),
        Dtype::I32 => Integers(decode(data, i32::from_le_bytes)),
        Dtype::I64 => Integers(decode(data, i64::from_le_bytes)),
        Dtype::U8 => Integers(decode(data, u8::from_le_bytes)),
        Dtype::U16 => Integers(decode(data, u16::from_le_bytes)),
        Dtype::U32 => Integers(decode(data, u32::from_le_bytes)),
        // A weight too large for an i64 stays too large for the check on overflow.
        Dtype::U64 => Integers(decode(data, |bytes| {
            i64::try_from(u64::from_le_bytes(bytes)).unwrap_or(i64::MAX)
        })),
        Dtype::F16 => Floats(decode(data, f16::from_le_bytes)),
        Dtype::BF16 => Floats(decode(data, bf16::from_le_bytes)),
        Dtype::F32 => Floats(decode(data, f32::from_le_bytes)),
        Dtype::F64 => Floats(decode(data, f64::from_le_bytes)),
        other => {
            return Err(ModelError::UnsupportedType { matrix: name, found: other.to_string() });
        }
    })
}

fn decode<const N: usize, T: Into<Wide>, Wide>(
    data: &[u8],
    entry: impl Fn([u8; N]) -> T,
) -> Vec<Wide> {
    data.as_chunks().0.iter().map(|&bytes| entry(bytes).into()).collect()
}

/// A tensor on its way to a file.
pub(super) struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    data: Vec<u8>,
}

impl Tensor {
    /// In the narrowest signed type that holds every entry.
    pub(super) fn integers(shape: &[usize], entries: &[i64]) -> Self {
        let holds_all = |dtype: &Dtype| {
            entries.iter().all(|entry| matches!(entry >> (dtype.bitsize() - 1), -1 | 0))
        };
        let dtype =
            [Dtype::I8, Dtype::I16, Dtype::I32].into_iter().find(holds_all).unwrap_or(Dtype::I64);
        let low_bytes = |entry: &i64| entry.to_le_bytes().into_iter().take(dtype.bitsize() / 8);
        Self { dtype, shape: shape.into(), data: entries.iter().flat_map(low_bytes).collect() }
    }

    pub(super) fn floats(entries: &[f64]) -> Self {
        let data = entries.iter().flat_map(|entry| entry.to_le_bytes()).collect();
        Self { dtype: Dtype::F64, shape: vec![entries.len()], data }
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
