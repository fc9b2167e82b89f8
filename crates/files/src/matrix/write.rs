//! Rows of exact decimals, written as they come.

use std::fmt;
use std::io::{self, Seek, Write};
use std::path::Path;

use super::npy::MAGIC;

/// An array's header has this length whatever its shape, so that it can be written again at the end.
const NPY_HEADER_LEN: usize = 128;
const BUFFER_LEN: usize = 1 << 16;

/// How rows are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// With commas and no header.
    Csv,
    /// An array of arrays.
    Json,
    /// An array of two dimensions: `int64` if there are no decimals, and otherwise `float64`.
    Npy,
}

impl Format {
    /// An array for a name that ends in `.npy`, and CSV for any other.
    pub fn for_name(path: &Path) -> Self {
        let is_npy = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("npy"));
        if is_npy { Self::Npy } else { Self::Csv }
    }
}

/// A new file, or something like one.
pub trait Sink: Write + Seek {}

impl<T: Write + Seek> Sink for T {}

/// Writes rows of numbers that are in units of 10^-decimals. Text has all their digits.
pub struct Writer<'a> {
    output: &'a mut dyn Sink,
    format: Format,
    columns: usize,
    decimals: u32,
    rows: u64,
    buffer: Vec<u8>,
}

impl<'a> Writer<'a> {
    /// Starts at the start of `output`, which needs no buffer. There must be at least one column,
    /// and at most 18 decimals.
    pub fn new(output: &'a mut dyn Sink, format: Format, columns: usize, decimals: u32) -> Self {
        let buffer = match format {
            Format::Csv => Vec::new(),
            Format::Json => b"[".to_vec(),
            Format::Npy => vec![0; NPY_HEADER_LEN],
        };
        Self { output, format, columns, decimals, rows: 0, buffer }
    }

    /// Adds whole rows, which follow each other in `units`.
    pub fn write(&mut self, units: &[i64]) -> io::Result<()> {
        let scale = 10u64.pow(self.decimals) as f64;
        for row in units.chunks_exact(self.columns) {
            match self.format {
                Format::Csv => self.push_text("", row, "\n"),
                Format::Json => self.push_text(if self.rows == 0 { "[" } else { ",[" }, row, "]"),
                Format::Npy => {
                    self.buffer.extend(row.iter().flat_map(|&units| match self.decimals {
                        0 => units.to_le_bytes(),
                        _ => (units as f64 / scale).to_le_bytes(),
                    }))
                }
            }
            self.rows += 1;
            if self.buffer.len() >= BUFFER_LEN {
                self.output.write_all(&self.buffer)?;
                self.buffer.clear();
            }
        }
        Ok(())
    }

    /// Completes the file.
    pub fn finish(mut self) -> io::Result<()> {
        self.buffer.extend((self.format == Format::Json).then_some(b']'));
        self.output.write_all(&self.buffer)?;
        if self.format == Format::Npy {
            self.output.rewind()?;
            self.output.write_all(&self.npy_header())?;
        }
        self.output.flush()
    }

    fn push_text(&mut self, open: &str, row: &[i64], close: &str) {
        self.buffer.extend(open.bytes());
        for (index, &units) in row.iter().enumerate() {
            self.buffer.extend((index > 0).then_some(b','));
            self.buffer.extend((units < 0).then_some(b'-'));
            // The text of `Decimal`, with no allocation for each of millions of results.
            let (start, mut rest, mut digits) = (self.buffer.len(), units.unsigned_abs(), 0);
            while rest > 0 || digits <= self.decimals {
                self.buffer.push(b'0' + (rest % 10) as u8);
                (rest, digits) = (rest / 10, digits + 1);
                self.buffer.extend((digits == self.decimals).then_some(b'.'));
            }
            self.buffer[start..].reverse();
        }
        self.buffer.extend(close.bytes());
    }

    /// `npyz` must know the number of rows before it writes the first.
    fn npy_header(&self) -> Vec<u8> {
        let (kind, shape) = (if self.decimals == 0 { 'i' } else { 'f' }, (self.rows, self.columns));
        let text = format!("{{'descr': '<{kind}8', 'fortran_order': False, 'shape': {shape:?}, }}");
        let len = NPY_HEADER_LEN - MAGIC.len() - 4;
        let padded = format!("{text:0$}\n", len - 1);
        [MAGIC, &[1, 0], &(len as u16).to_le_bytes(), padded.as_bytes()].concat()
    }
}

impl fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("format", &self.format).finish_non_exhaustive()
    }
}
