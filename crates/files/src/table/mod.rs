//! Tables of readings, as people save them. `docs/tables.md` lists the forms. Include it with
//! `#[path]`; it needs only `clap`, `csv` and `jiff`.

mod decimal;
mod layout;
mod text;
mod time;
mod times;
mod values;

use std::fmt;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;

#[allow(unused_imports, reason = "each example uses its own part")]
pub(crate) use self::{decimal::Decimal, time::parse_time, times::DateOrder, values::DecimalMark};

/// With more, not even the value 1 would fit in 64 bits.
const MAX_DECIMALS: i64 = 18;

// Not a doc comment, which clap would take for the description of the whole command.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "table")]
pub(crate) struct Arguments {
    /// The column of times
    #[arg(long, value_name = "COLUMN")]
    pub(crate) time: Option<String>,
    /// The column of values
    #[arg(long, value_name = "COLUMN")]
    pub(crate) value: Option<String>,
    /// The most decimals that a value has
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=MAX_DECIMALS))]
    pub(crate) decimals: u32,
    /// How to read 01/02/2016, if the column doesn't show it
    #[arg(long, value_name = "ORDER")]
    pub(crate) date_order: Option<DateOrder>,
    /// How to read 1,234 or 1.234, if the column doesn't show it
    #[arg(long, value_name = "MARK")]
    pub(crate) decimal_mark: Option<DecimalMark>,
}

/// One row.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "each example uses its own part")]
pub(crate) struct Reading {
    /// Where the row starts, counted from 1 as an editor does.
    pub(crate) line: u64,
    /// `None` exactly when no device column was asked for.
    pub(crate) device: Option<String>,
    /// In UTC if the file gives an offset, and otherwise as written.
    pub(crate) time: DateTime,
    /// In units of 10^-decimals. `None` is a missing reading.
    pub(crate) value: Option<i64>,
}

/// Reads every row of a file or a pipe, in the file's order. There is at least one.
pub(crate) fn read(
    path: &Path,
    arguments: &Arguments,
    device_column: Option<&str>,
) -> Result<Vec<Reading>, Error> {
    readings(path, arguments, device_column).map_err(|fault| Error { path: path.to_owned(), fault })
}

fn readings(
    path: &Path,
    arguments: &Arguments,
    device_column: Option<&str>,
) -> Result<Vec<Reading>, Fault> {
    let (Some(time), Some(value)) = (&arguments.time, &arguments.value) else {
        return Err(Fault::in_file("name its columns with --time COLUMN and --value COLUMN"));
    };
    let text = text::read(path)?;
    let (delimiter, rows) = layout::rows(&text, time, value, device_column)?;
    let times = times::read(&rows, arguments.date_order)?;
    let values = values::read(&rows, arguments, delimiter)?;
    let readings = rows.into_iter().zip(times).zip(values);
    Ok(readings
        .map(|((row, time), value)| Reading { line: row.line, device: row.device, time, value })
        .collect())
}

/// Displays as one line: the file, the line if there is one, and the cause.
#[derive(Debug)]
pub(crate) struct Error {
    path: PathBuf,
    fault: Fault,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, cause) = (self.path.display(), &self.fault.cause);
        let message = match self.fault.line {
            Some(line) => format!("{path}: line {line}: {cause}"),
            None => format!("{path}: {cause}"),
        };
        f.write_str(&message.replace(char::is_control, " "))
    }
}

impl std::error::Error for Error {}

/// An error that doesn't yet name its file.
#[derive(Debug)]
struct Fault {
    line: Option<u64>,
    cause: String,
}

impl Fault {
    fn at(line: u64, cause: impl fmt::Display) -> Self {
        Self { line: Some(line), cause: cause.to_string() }
    }

    fn in_file(cause: impl fmt::Display) -> Self {
        Self { line: None, cause: cause.to_string() }
    }
}

/// A cell for a message: in quotes, and short.
fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
