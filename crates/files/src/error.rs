//! What is wrong with a file.

use std::fmt;
use std::path::{Path, PathBuf};

/// Why a file can't be read. It displays as one line: the file, the line if there is one, and the
/// cause.
#[derive(Debug)]
pub struct Error {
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

/// Something in a file that may not be what its owner meant. It changes no result, and displays as
/// an [`Error`] does.
#[derive(Debug)]
pub struct Warning(pub(crate) Error);

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An error or a warning that doesn't yet name its file.
#[derive(Debug)]
pub(crate) struct Fault {
    line: Option<u64>,
    cause: String,
}

impl Fault {
    pub(crate) fn at(line: u64, cause: impl fmt::Display) -> Self {
        Self { line: Some(line), cause: cause.to_string() }
    }

    pub(crate) fn in_file(cause: impl fmt::Display) -> Self {
        Self { line: None, cause: cause.to_string() }
    }

    /// Names the file.
    pub(crate) fn of(self, path: &Path) -> Error {
        Error { path: path.to_owned(), fault: self }
    }
}

/// A cell for a message: in quotes, and short.
pub(crate) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
