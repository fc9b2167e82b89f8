//! A model's matrix: rectangular, within the size limits, and made of integers.

use fe_core::check_length;

use super::{Model, ModelError};
use crate::Error;

/// Floats are quantised within at most ± this, which a float holds exactly.
const MAX_WEIGHT_BOUND: u64 = 1 << 31;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Matrix {
    columns: usize,
    entries: Vec<i64>,
}

/// The name and the checked size of a matrix whose entries are yet to be read.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    name: &'static str,
    columns: usize,
}

impl Shape {
    pub(super) fn new(name: &'static str, sizes: &[usize]) -> Result<Self, ModelError> {
        let expected = match *sizes {
            [0, _] | [_, 0] => "at least one row and one column".to_owned(),
            [rows, _] if rows > Model::MAX_ROWS => format!("at most {} rows", Model::MAX_ROWS),
            [rows, columns] if rows.saturating_mul(columns) > Model::MAX_WEIGHTS => {
                format!("at most {} entries", Model::MAX_WEIGHTS)
            }
            [_, columns] => return Ok(Self { name, columns }),
            _ => "two dimensions".to_owned(),
        };
        Err(ModelError::WrongShape { matrix: name, found: sizes.to_vec(), expected })
    }

    /// The shape of `rows`, and their entries in one run.
    pub(super) fn flatten<T: Copy>(
        name: &'static str,
        rows: &[impl AsRef<[T]>],
    ) -> Result<(Self, Vec<T>), ModelError> {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        let shape = Self::new(name, &[rows.len(), columns])?;
        let mut entries = Vec::with_capacity(rows.len() * columns);
        for (index, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            check_length(name, row.len(), columns).map_err(|error| error.in_batch(index))?;
            entries.extend_from_slice(row);
        }
        Ok((shape, entries))
    }
}

impl Matrix {
    pub(super) fn new(shape: Shape, entries: Vec<i64>) -> Self {
        Self { columns: shape.columns, entries }
    }

    /// Scales the largest magnitude to `bound`, and rounds. One scale for the whole matrix scales
    /// all scores alike, so only the rounding can change a class.
    pub(super) fn quantised(shape: Shape, floats: &[f64], bound: u64) -> Result<Self, ModelError> {
        Error::check_range("a weight bound", bound, 1..=MAX_WEIGHT_BOUND)?;
        if let Some(index) = floats.iter().position(|float| !float.is_finite()) {
            return Err(ModelError::NotFinite {
                matrix: shape.name,
                row: index / shape.columns,
                column: index % shape.columns,
            });
        }
        let bound = bound as f64;
        let largest = floats.iter().fold(0.0, |largest, float| float.abs().max(largest));
        // Frameworks save weights that are already quantised as floats. Scaling would spoil them.
        let keep = largest <= bound && floats.iter().all(|float| float.fract() == 0.0);
        let round =
            |&float: &f64| if keep { float } else { (float / largest * bound).round() } as i64;
        Ok(Self::new(shape, floats.iter().map(round).collect()))
    }

    /// The numbers of rows and of columns.
    pub(super) fn sizes(&self) -> [usize; 2] {
        [self.entries.len() / self.columns, self.columns]
    }

    pub(super) fn entries(&self) -> &[i64] {
        &self.entries
    }

    pub(super) fn rows(&self) -> impl ExactSizeIterator<Item = &[i64]> {
        self.entries.chunks_exact(self.columns)
    }

    /// The product with a vector, which the caller knows can't overflow.
    pub(super) fn times(&self, vector: &[i64]) -> impl Iterator<Item = i64> {
        self.rows()
            .map(move |row| row.iter().zip(vector).map(|(weight, entry)| weight * entry).sum())
    }
}
