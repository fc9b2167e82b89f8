//! Rows of numbers, in CSV or in numpy's `.npy`, read and written as streams.
//! `docs/commands.md` lists the forms.

mod array;
mod cells;
mod csv;
mod layout;
mod npy;
mod write;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use array::{Array, npy_vector};
pub use write::{Format, Sink, Writer};

use crate::error::Fault;
use crate::{DecimalMark, Error, Warning};

// The flags for a CSV file. Not a doc comment, which clap would take for the description of the
// whole command.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "matrix")]
pub struct Arguments {
    /// The CSV file's first row is names, even if they are numbers
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// The CSV file's first row is values
    #[arg(long)]
    pub no_header: bool,
    /// Leave out a CSV column, such as an id, by its name or its number from 1; can be repeated
    #[arg(long, value_name = "COLUMN")]
    pub skip_column: Vec<String>,
    /// How to read 1,234 or 1.234, if the CSV file doesn't show it
    #[arg(long, value_name = "MARK")]
    pub decimal_mark: Option<DecimalMark>,
}

/// The rows of a file or a pipe. There is at least one.
///
/// Whole numbers up to 2^53 are exact, and a fraction stays a fraction, however small. Other decimal
/// text is off by at most 1.5 units in the float's last place. An array may hold NaN and infinities.
pub struct Rows {
    path: PathBuf,
    source: Source,
    /// The rows that were last read from the source.
    values: Vec<f64>,
    width: usize,
    /// How many of those have been given out, and how many in all.
    taken: usize,
    count: u64,
    warnings: Vec<Warning>,
}

enum Source {
    Csv(Box<csv::Csv>),
    Npy(npy::Npy),
}

/// A file or a pipe, and the first bytes that tell its format.
pub(crate) struct Opened<'a> {
    path: &'a Path,
    pub(crate) file: File,
    pub(crate) start: Vec<u8>,
    /// If so, an array with just one row's values, such as 28 × 28 for 784, is that row.
    pub(crate) holds_images: bool,
}

impl<'a> Opened<'a> {
    pub(crate) fn new(path: &'a Path) -> Result<Self, Error> {
        let (refuse, mut start) = (|error| Fault::in_file(error).of(path), Vec::new());
        let file = File::open(path).map_err(refuse)?;
        (&file).take(npy::MAGIC.len() as u64).read_to_end(&mut start).map_err(refuse)?;
        Ok(Self { path, file, start, holds_images: false })
    }
}

/// Where a row is in its file.
#[derive(Clone, Copy, Debug)]
pub struct Place(u64);

impl Rows {
    /// Opens a file whose rows must have `width` values. Its first bytes tell its format.
    ///
    /// `decimals` is how many the caller keeps. As in a table, it helps to tell what 1.234 means.
    pub fn open(
        path: &Path,
        width: usize,
        decimals: u32,
        arguments: &Arguments,
    ) -> Result<Self, Error> {
        Self::resume(Opened::new(path)?, width, decimals, arguments)
    }

    /// [`Rows::open`], for a caller that has looked at the first bytes.
    pub(crate) fn resume(
        opened: Opened<'_>,
        width: usize,
        decimals: u32,
        arguments: &Arguments,
    ) -> Result<Self, Error> {
        let (path, mut warnings) = (opened.path, Vec::new());
        let source = Source::open(opened, width, decimals, arguments, &mut warnings);
        Ok(Self {
            source: source.map_err(|fault| fault.of(path))?,
            warnings: warnings.into_iter().map(|fault| Warning(fault.of(path))).collect(),
            path: path.to_owned(),
            values: Vec::new(),
            width,
            taken: 0,
            count: 0,
        })
    }

    /// What may not be as the file's owner meant.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// An array's shape. Beyond two dimensions, a row is all that has one first index.
    pub fn shape(&self) -> Option<&[u64]> {
        match &self.source {
            Source::Csv(_) => None,
            Source::Npy(npy) => Some(npy.shape()),
        }
    }

    /// For a progress bar: an array's number of rows, or an estimate of a CSV file's.
    pub fn expected_rows(&self) -> Option<u64> {
        match &self.source {
            Source::Csv(csv) => csv.expected_rows(),
            Source::Npy(npy) => Some(npy.rows()),
        }
    }

    /// The next row, or `None` after the last.
    pub fn next_row(&mut self) -> Result<Option<&[f64]>, Error> {
        if self.taken * self.width == self.values.len() {
            self.values.clear();
            self.taken = 0;
            let filled = match &mut self.source {
                Source::Csv(csv) => csv.fill(&mut self.values),
                Source::Npy(npy) => npy.fill(&mut self.values),
            };
            filled.map_err(|fault| fault.of(&self.path))?;
            match (self.values.is_empty(), self.count) {
                (true, 0) => return Err(Fault::in_file("it has no rows of numbers").of(&self.path)),
                (true, _) => return Ok(None),
                (false, _) => {}
            }
        }
        (self.taken, self.count) = (self.taken + 1, self.count + 1);
        Ok(Some(&self.values[(self.taken - 1) * self.width..][..self.width]))
    }

    /// Where the row is that [`Rows::next_row`] has just given.
    pub fn place(&self) -> Place {
        Place(match &self.source {
            Source::Csv(csv) => csv.line_of(self.taken.saturating_sub(1)),
            Source::Npy(_) => self.count.saturating_sub(1),
        })
    }

    /// An error about a row, or about its value at `index`. It names a CSV file's line and column
    /// as an editor counts them, and an array's indices as numpy does.
    pub fn error(&self, place: Place, index: Option<usize>, cause: impl fmt::Display) -> Error {
        let Place(row) = place;
        let fault = match (&self.source, index) {
            (Source::Csv(csv), Some(index)) => csv.fault_in_value(row, index, cause),
            (Source::Csv(_), None) => Fault::at(row, cause),
            (Source::Npy(_), Some(index)) => {
                Fault::in_file(format!("row {row}, column {index}, counted from 0: {cause}"))
            }
            (Source::Npy(_), None) => Fault::in_file(format!("row {row}, counted from 0: {cause}")),
        };
        fault.of(&self.path)
    }
}

impl Source {
    fn open(
        Opened { path, file, start, holds_images }: Opened<'_>,
        width: usize,
        decimals: u32,
        arguments: &Arguments,
        warnings: &mut Vec<Fault>,
    ) -> Result<Self, Fault> {
        let len = file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        let is_called = |name| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(name));
        let cause = match &start[..] {
            _ if width == 0 => "a row must have at least one value",
            [] => "it is empty",
            npy::MAGIC if !arguments.skip_column.is_empty() => "--skip-column is only for CSV",
            npy::MAGIC => return npy::Npy::new(file, len, width, holds_images).map(Self::Npy),
            // A header can start so too, but has no zero byte.
            [b'K', b'E', b'Y', b'H', _, 0] => {
                "it is a Keyhole file, and not rows of numbers; `keyhole inspect` says what it holds"
            }
            _ if is_called("npz") => "it is an archive of arrays; save one with numpy.save",
            _ if is_called("json") || is_called("jsonl") => {
                "JSON is not read; save the rows as CSV, or as .npy with numpy.save"
            }
            _ if is_called("npy") => "it doesn't start as a .npy file does",
            _ => {
                let source = std::io::Cursor::new(start).chain(file);
                let csv = csv::Csv::new(source, len, width, decimals, arguments, warnings)?;
                return Ok(Self::Csv(Box::new(csv)));
            }
        };
        Err(Fault::in_file(cause))
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("path", &self.path).finish_non_exhaustive()
    }
}
