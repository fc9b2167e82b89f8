//! Decrypting a stream of rows.

use std::fmt;
use std::io::Read;

use zeroize::Zeroizing;

use crate::block::Blocks;
use crate::{Error, FunctionKeys};

/// An iterator that decrypts a stream of ciphertexts. Each item has the results of one block of
/// rows, in order. [`FunctionKeys::decrypt`] makes it.
///
/// A stream that was cut short shows that only at its end. So take the results as complete only
/// once the iterator has ended with no error.
///
/// # Errors
///
/// The iterator ends after its first error, which is one of those of
/// [`FunctionKeys::decrypt_all`]. It is safe to try again from the start of the stream.
#[must_use = "nothing is decrypted until it is iterated"]
pub struct Decryptor<'a, R> {
    keys: &'a FunctionKeys,
    /// `None` after an error.
    blocks: Option<Blocks<R>>,
}

impl FunctionKeys {
    /// Decrypts what an [`Encryptor`](crate::Encryptor) wrote, a block of rows at a time, so that
    /// memory doesn't grow with the number of rows. It reads `input` to its end, through a buffer
    /// of its own.
    pub fn decrypt<R: Read>(&self, input: R) -> Decryptor<'_, R> {
        Decryptor { keys: self, blocks: Some(Blocks::new(input)) }
    }

    /// Decrypts all that an [`Encryptor`](crate::Encryptor) wrote, and gives every result or none.
    ///
    /// The results are held in memory, with no limit. For a stream of unknown length, use
    /// [`FunctionKeys::decrypt`].
    ///
    /// # Errors
    ///
    /// [`Error::ForeignSetup`] if the keys are from another setup than the ciphertexts,
    /// [`Error::Invalid`] or [`Error::BrokenStream`] if the bytes are not one whole stream, or
    /// [`Error::Io`]. Trying again is safe.
    pub fn decrypt_all<R: Read>(&self, input: R) -> Result<Results, Error> {
        let blocks = self.decrypt(input).collect::<Result<Vec<_>, _>>()?;
        // Joined at once, since a list that grows leaves copies that nothing wipes.
        let units = blocks.iter().map(Results::units).collect::<Vec<_>>().concat();
        Ok(Results::new(self, Zeroizing::new(units)))
    }
}

impl<R: Read> Iterator for Decryptor<'_, R> {
    type Item = Result<Results, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let units = self.blocks.as_mut()?.next()?.and_then(|block| self.keys.open(&block));
        if units.is_err() {
            self.blocks = None;
        }
        Some(units.map(|units| Results::new(self.keys, units)))
    }
}

impl<R> fmt::Debug for Decryptor<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decryptor").field("keys", self.keys).finish_non_exhaustive()
    }
}

/// A table of inner products, with a row for each encrypted vector and a column for each key.
///
/// Its lists go row by row, so the result for vector `i` and key `k` is at `i * columns + k`.
#[derive(Clone)]
pub struct Results {
    units: Zeroizing<Vec<i64>>,
    columns: usize,
    decimals: u32,
}

impl Results {
    fn new(keys: &FunctionKeys, units: Zeroizing<Vec<i64>>) -> Self {
        Self { units, columns: keys.count(), decimals: keys.params().result_decimals() }
    }

    /// The number of rows, which is that of the vectors.
    pub fn rows(&self) -> usize {
        self.units.len() / self.columns
    }

    /// The number of columns, which is that of the keys.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The exact inner products of the rounded numbers, in units of their last decimal. If
    /// [`Params::result_decimals`](crate::Params::result_decimals) is 4, then 75600 means 7.56.
    pub fn units(&self) -> &[i64] {
        &self.units
    }

    /// The results as floats. For a setup with no decimals use [`Results::units`], since a float
    /// rounds a whole number beyond 2^53.
    pub fn to_floats(&self) -> Vec<f64> {
        let scale = 10u64.pow(self.decimals) as f64;
        self.units.iter().map(|&units| units as f64 / scale).collect()
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results").field("rows", &self.rows()).finish_non_exhaustive()
    }
}
