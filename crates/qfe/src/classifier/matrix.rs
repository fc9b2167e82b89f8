//! A model's matrix: rectangular, within the size limits, and made of integers.

use fe_core::check_length;

use super::ModelError;
use crate::Error;

pub(super) const MAX_ROWS: usize = 1 << 10;
pub(super) const MAX_WEIGHTS: usize = 1 << 22;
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
    pub(super) rows: usize,
    pub(super) columns: usize,
}

/// A tensor's entries as they were given, row by row.
pub(super) enum Entries {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
}

impl Entries {
    pub(super) fn are_whole(&self) -> bool {
        match self {
            Self::Integers(_) => true,
            Self::Floats(floats) => floats.iter().all(|float| float.fract() == 0.0),
        }
    }

    pub(super) fn into_floats(self) -> Vec<f64> {
        match self {
            Self::Integers(integers) => integers.into_iter().map(|entry| entry as f64).collect(),
            Self::Floats(floats) => floats,
        }
    }
}

impl Shape {
    pub(super) fn new(name: &'static str, sizes: &[usize]) -> Result<Self, ModelError> {
        let expected = match *sizes {
            [0, _] | [_, 0] => "at least one row and one column".to_owned(),
            [rows, _] if rows > MAX_ROWS => format!("at most {MAX_ROWS} rows"),
            [rows, columns] if rows.saturating_mul(columns) > MAX_WEIGHTS => {
                format!("at most {MAX_WEIGHTS} entries")
            }
            [rows, columns] => return Ok(Self { name, rows, columns }),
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
    /// The matrix in integers, and what a weight of 1 in it stands for.
    ///
    /// Floats are scaled so that the largest magnitude becomes `bound`, and rounded. One scale for
    /// the whole matrix scales all scores alike, so only the rounding can change a class.
    pub(super) fn rounded(
        (shape, entries): (Shape, Entries),
        bound: u64,
        keep_whole: bool,
    ) -> Result<(Self, f64), ModelError> {
        let (columns, whole) = (shape.columns, entries.are_whole());
        let floats = match entries {
            Entries::Integers(entries) => return Ok((Self { columns, entries }, 1.0)),
            Entries::Floats(floats) => floats,
        };
        Error::check_range("a weight bound", bound, 1..=MAX_WEIGHT_BOUND)?;
        if let Some(index) = floats.iter().position(|float| !float.is_finite()) {
            let (row, column) = (index / columns, index % columns);
            return Err(ModelError::NotFinite { matrix: shape.name, row, column });
        }
        let bound = bound as f64;
        let largest = floats.iter().fold(0.0, |largest, float| float.abs().max(largest));
        // Frameworks save weights that are already quantised as floats. Scaling would spoil them.
        let keep = largest == 0.0 || (keep_whole && whole && largest <= bound);
        let round =
            |&float: &f64| if keep { float } else { (float / largest * bound).round() } as i64;
        let step = if keep { 1.0 } else { largest / bound };
        Ok((Self { columns, entries: floats.iter().map(round).collect() }, step))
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
