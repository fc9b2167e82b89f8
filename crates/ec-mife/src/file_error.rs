//! The errors of the stores on disk.

use std::io;
use std::path::Path;

/// Names the file that an error is about, and keeps the error's kind.
pub(crate) fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
