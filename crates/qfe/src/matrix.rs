//! Sparse integer matrices, which functions and projections both are.

use bls_ops::{Scalar, signed_scalar};
use fe_core::stored::{Reader, Writer};
use fe_core::{Error, check_length};

use crate::Params;
use crate::params::check_dimension;

/// The most nonzero entries, which is a dense matrix of 2048 by 2048.
pub(crate) const MAX_ENTRIES: usize = 1 << 22;
const ENTRY_LEN: usize = 12;
pub(crate) const MAX_STORED_LEN: u64 =
    (8 + 4 * Params::MAX_LENGTH + ENTRY_LEN * MAX_ENTRIES) as u64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Matrix {
    pub(crate) width: usize,
    /// Each row's nonzero (column, value) entries, by column.
    pub(crate) rows: Vec<Vec<(usize, i64)>>,
}

fn check_entry_count(count: usize) -> Result<(), Error> {
    Error::check_range("the number of nonzero entries", count as u64, 0..=MAX_ENTRIES as u64)
}

impl Matrix {
    /// From whole rows of `width` entries. Errors call the matrix `name`.
    pub(crate) fn dense(
        name: &'static str,
        rows: &[impl AsRef<[i64]>],
        width: usize,
    ) -> Result<Self, Error> {
        check_dimension("the number of rows", rows.len())?;
        check_dimension("the number of columns", width)?;
        let rows = || rows.iter().map(AsRef::as_ref);
        for (index, row) in rows().enumerate() {
            check_length(name, row.len(), width).map_err(|error| error.in_batch(index))?;
        }
        check_entry_count(rows().flatten().filter(|&&value| value != 0).count())?;
        let nonzero =
            |row: &[i64]| row.iter().copied().enumerate().filter(|entry| entry.1 != 0).collect();
        Ok(Self { width, rows: rows().map(nonzero).collect() })
    }

    /// A square matrix from (row, column, value) entries in any order.
    pub(crate) fn sparse(size: usize, entries: &[(usize, usize, i64)]) -> Result<Self, Error> {
        let mut rows = vec![Vec::new(); check_dimension("the length", size)?];
        check_entry_count(entries.len())?;
        for &(row, column, value) in entries {
            Error::check_range("an entry's row", row as u64, 0..=size as u64 - 1)?;
            Error::check_range("an entry's column", column as u64, 0..=size as u64 - 1)?;
            rows[row].push((column, value));
        }
        for (row, entries) in rows.iter_mut().enumerate() {
            entries.sort_unstable();
            if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Err(Error::RepeatedEntry { row, column: pair[0].0 });
            }
            entries.retain(|entry| entry.1 != 0);
        }
        Ok(Self { width: size, rows })
    }

    pub(crate) fn transposed(&self) -> Self {
        let mut rows = vec![Vec::new(); self.width];
        for (row, entries) in self.rows.iter().enumerate() {
            entries.iter().for_each(|&(column, value)| rows[column].push((row, value)));
        }
        Self { width: self.rows.len(), rows }
    }

    /// Each row times a secret vector.
    pub(crate) fn times<'a>(&'a self, vector: &'a [Scalar]) -> impl Iterator<Item = Scalar> + 'a {
        self.rows.iter().map(|row| {
            row.iter().map(|&(column, value)| vector[column] * signed_scalar(value)).sum()
        })
    }

    /// The largest magnitude of each row times a vector whose entries are within ±`reach`. It saturates.
    pub(crate) fn reaches<'a>(
        &'a self,
        reach: impl Fn(usize) -> u64 + 'a,
    ) -> impl Iterator<Item = u64> + 'a {
        self.rows.iter().map(move |row| {
            let terms = row
                .iter()
                .map(|&(column, value)| value.unsigned_abs().saturating_mul(reach(column)));
            terms.fold(0, u64::saturating_add)
        })
    }

    pub(crate) fn write(&self, body: &mut Writer<'_>) {
        body.count(self.width);
        body.count(self.rows.len());
        for row in &self.rows {
            body.count(row.len());
            for &(column, value) in row {
                body.count(column);
                body.i64(value);
            }
        }
    }

    pub(crate) fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let width = check_dimension("the number of columns", body.u32()? as usize)?;
        let (mut rows, mut total) = (Vec::new(), 0);
        for _ in 0..check_dimension("the number of rows", body.u32()? as usize)? {
            let count = body.count("the entries in a row", width, ENTRY_LEN)?;
            total += count;
            check_entry_count(total)?;
            let row = (0..count).map(|_| Ok((body.u32()? as usize, body.i64()?)));
            let row = row.collect::<Result<Vec<_>, Error>>()?;
            if !row.is_sorted_by(|a, b| a.0 < b.0)
                || row.iter().any(|entry| entry.0 >= width || entry.1 == 0)
            {
                return Err(Error::invalid(
                    "a matrix's entries must be nonzero, inside it and in order",
                ));
            }
            rows.push(row);
        }
        Ok(Self { width, rows })
    }
}
