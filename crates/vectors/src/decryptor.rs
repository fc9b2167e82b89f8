//! Decrypting a stream of rows.

use std::fmt;
use std::io::Read;

use zeroize::Zeroizing;

use crate::block::Blocks;
use crate::{Error, FunctionKeys};

/// Gives the results of each block of a stream, in order.
///
/// # Errors
///
/// It ends after its first error: [`Error::ForeignSetup`], [`Error::Io`], or for bytes that are not
/// a whole stream [`Error::Invalid`] or [`Error::BrokenStream`]. A cut shows only at the end, so
/// take the results as complete only once it has ended with no error. Trying again is safe.
#[derive(Debug)]
#[must_use = "nothing is decrypted until it is iterated"]
pub struct Decryptor<'a> {
    keys: &'a FunctionKeys,
    /// `None` after an error.
    blocks: Option<Blocks<'a>>,
}

impl FunctionKeys {
    /// Decrypts all of `input`, a block at a time. It needs no buffer.
    pub fn decrypt<'a>(&'a self, input: &'a mut dyn Read) -> Decryptor<'a> {
        Decryptor { keys: self, blocks: Some(Blocks::new(input)) }
    }
}

impl Iterator for Decryptor<'_> {
    type Item = Result<Results, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let units = self.blocks.as_mut()?.next()?.and_then(|block| self.keys.open(&block));
        if units.is_err() {
            self.blocks = None;
        }
        let (columns, decimals) = (self.keys.count(), self.keys.params().result_decimals());
        Some(units.map(|units| Results { units, columns, decimals }))
    }
}

/// The inner products of some rows: for each row in turn, one for each key.
#[derive(Clone)]
pub struct Results {
    units: Zeroizing<Vec<i64>>,
    columns: usize,
    decimals: u32,
}

impl Results {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.units.len() / self.columns
    }

    /// The exact inner products of the rounded numbers, in units of their last decimal. See
    /// [`Params::result_decimals`](crate::Params::result_decimals).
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
