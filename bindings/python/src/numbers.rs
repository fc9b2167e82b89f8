//! Arrays cross as bytes, in this machine's order. So no thread can change one while it is being read.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use zeroize::Zeroizing;

use crate::error::Result;
use crate::exit::call_python;
use crate::work::Caller;

pub fn floats(bytes: &[u8]) -> Zeroizing<Vec<f64>> {
    Zeroizing::new(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect())
}

pub fn integers(bytes: &[u8]) -> Zeroizing<Vec<i64>> {
    Zeroizing::new(bytes.as_chunks().0.iter().copied().map(i64::from_ne_bytes).collect())
}

pub fn push_floats(bytes: &mut Vec<u8>, values: &[f64]) {
    bytes.extend(values.iter().flat_map(|value| value.to_ne_bytes()));
}

pub fn push_integers(bytes: &mut Vec<u8>, values: &[i64]) {
    bytes.extend(values.iter().flat_map(|value| value.to_ne_bytes()));
}

/// Calls `each` with every row of `row_len` bytes that the Python function `next_rows` gives, until
/// that gives none. A large array is thus converted a part at a time.
pub fn for_each_row(
    next_rows: &Py<PyAny>,
    row_len: usize,
    caller: &Caller,
    each: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    loop {
        caller.waits()?;
        let rows: PyBackedBytes = call_python(|py| Ok(next_rows.call0(py)?.extract(py)?))?;
        if rows.is_empty() {
            return Ok(());
        }
        rows.chunks(row_len).try_for_each(|row| caller.waits().and_then(|()| each(row)))?;
    }
}
