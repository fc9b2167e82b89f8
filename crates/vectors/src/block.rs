//! A file of ciphertexts is one or more blocks, each a stored object.
//!
//! A block names its stream by a random id, counts the rows before it, and says whether it is the
//! last. So a reader notices a file that was cut, extended, reordered or mixed with another.

use std::io::{BufRead, BufReader, Read};

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{ReadError, SetupId, Stored};

use crate::{Error, Params, Scheme};

/// The most values that a writer puts in a block on the lattice.
pub(crate) const MAX_LATTICE_VALUES: usize = 1 << 22;
/// The most points that it puts in one on either curve, unless a few rows have more.
pub(crate) const MAX_CURVE_POINTS: usize = 1 << 14;
pub(crate) const BUFFER_LEN: usize = 1 << 16;

/// Some rows of a stream of ciphertexts.
#[derive(Debug)]
pub struct Block {
    pub(crate) setup: SetupId,
    pub(crate) params: Params,
    pub(crate) stream: [u8; 16],
    pub(crate) first_row: u64,
    pub(crate) last: bool,
    pub(crate) rows: Rows,
}

#[derive(Debug)]
pub(crate) enum Rows {
    /// A row in each slot.
    Lattice(rlwe_ipfe::Ciphertext),
    Curve(Vec<ec_mife::Ciphertext>),
    /// Each holds one row, or several if their results are small.
    Hiding(Vec<fh_ipfe::Ciphertext>),
}

impl Block {
    /// How many rows it holds: at least one.
    pub fn rows(&self) -> usize {
        match &self.rows {
            Rows::Lattice(slots) => slots.slots(),
            Rows::Curve(rows) => rows.len(),
            Rows::Hiding(packed) => packed.iter().map(fh_ipfe::Ciphertext::records).sum(),
        }
    }
}

impl Stored for Block {
    const KIND: Kind = Kind::VECTORS_CIPHERTEXTS;
    /// A value on the lattice takes at most 15 bytes, which leaves 4 MiB for the rest.
    const MAX_BODY_LEN: u64 = 16 * MAX_LATTICE_VALUES as u64;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write(body);
        body.bytes(&self.stream);
        body.u64(self.first_row);
        body.bool(self.last);
        match &self.rows {
            Rows::Lattice(slots) => slots.write_body(body),
            Rows::Curve(rows) => {
                body.count(rows.len());
                rows.iter().for_each(|row| row.write_body(body));
            }
            Rows::Hiding(packed) => {
                body.count(packed.len());
                packed.iter().for_each(|rows| rows.write_body(body));
            }
        }
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let params = Params::read(body)?;
        let (stream, first_row, last) = (body.array()?, body.u64()?, body.bool()?);
        let rows = match params.scheme() {
            Scheme::Lattice => Rows::Lattice(Stored::read_body(setup, body)?),
            Scheme::Curve => {
                let count = body.count("the number of rows", MAX_CURVE_POINTS, 32)?;
                let rows = (0..count).map(|_| ec_mife::Ciphertext::read_body(setup, body));
                let rows = rows.collect::<Result<Vec<_>, _>>()?;
                // A sum of ciphertexts would pass the bounds, and widen the search.
                if rows.is_empty() || rows.iter().any(|row| row.terms() != 1) {
                    return Err(fe_core::Error::invalid("a block holds no rows, or a sum of rows"));
                }
                Rows::Curve(rows)
            }
            Scheme::Hiding => {
                let count = body.count("the number of ciphertexts", MAX_CURVE_POINTS, 48)?;
                let packed = (0..count).map(|_| fh_ipfe::Ciphertext::read_body(setup, body));
                let packed = packed.collect::<Result<Vec<_>, _>>()?;
                // Room is made for a result of each row and each key.
                let rows = packed.iter().map(|rows| rows.records() as u64).sum();
                fe_core::Error::check_range(
                    "the number of rows",
                    rows,
                    1..=MAX_CURVE_POINTS as u64,
                )?;
                Rows::Hiding(packed)
            }
        };
        Ok(Self { setup, params, stream, first_row, last, rows })
    }
}

/// Checks a whole stream with no key, and gives its parameters and its number of rows.
pub fn survey(input: &mut dyn Read) -> Result<(Params, u64), Error> {
    let mut blocks = Blocks::new(input);
    loop {
        if let Block { last: true, params, .. } = blocks.read()? {
            return Ok((params, blocks.rows));
        }
    }
}

/// The blocks of one stream, which must be whole and in order. It ends after its first error.
pub(crate) struct Blocks<R> {
    input: BufReader<R>,
    /// What every block must share with the first.
    first: Option<(SetupId, Params, [u8; 16])>,
    rows: u64,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    /// Reads `input` to its end.
    pub(crate) fn new(input: R) -> Self {
        let input = BufReader::with_capacity(BUFFER_LEN, input);
        Self { input, first: None, rows: 0, ended: false }
    }

    fn read(&mut self) -> Result<Block, Error> {
        let started = self.first.is_some();
        if started && self.input.fill_buf()?.is_empty() {
            return Err(self.broken("the file is cut short: its last block is missing"));
        }
        let block = match Block::read_from(&mut self.input) {
            Err(ReadError::Invalid(error)) if started => return Err(self.broken(error)),
            block => block?,
        };
        let shared = (block.setup, block.params, block.stream);
        if *self.first.get_or_insert(shared) != shared {
            return Err(self.broken("the next block comes from another file"));
        }
        if block.first_row != self.rows {
            return Err(self.broken("a block is missing, repeated or out of order"));
        }
        self.rows += block.rows() as u64;
        if block.last && !self.input.fill_buf()?.is_empty() {
            return Err(self.broken("bytes follow the last block; files can't be joined"));
        }
        Ok(block)
    }

    fn broken(&self, reason: impl ToString) -> Error {
        Error::BrokenStream { rows: self.rows, reason: reason.to_string() }
    }
}

impl<R: Read> Iterator for Blocks<R> {
    type Item = Result<Block, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let block = (!self.ended).then(|| self.read())?;
        self.ended = !matches!(block, Ok(Block { last: false, .. }));
        Some(block)
    }
}
