//! What every program shares: its output, its errors and its exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::Backend;

/// Any error that a program only reports.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
/// A program's result.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The exit status for bad input.
const BAD_INPUT: u8 = 2;

/// Gives a failure its one line on standard error, and its exit status.
pub fn exit(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        complain("error", error);
        ExitCode::from(BAD_INPUT)
    })
}

/// Prints one line on standard error.
pub fn warn(warning: impl Display) {
    complain("warning", warning);
}

fn complain(level: &str, message: impl Display) {
    // A message may quote a user's file, whose control characters a terminal would obey.
    let line = message.to_string().replace(char::is_control, " ");
    // If even this fails, the exit status is all that is left.
    let _ = writeln!(io::stderr(), "{level}: {line}");
}

/// Prints a line. Unlike `println!` it doesn't panic when the reader, such as `head`, has gone.
pub fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// The Unix time, in seconds.
pub fn now() -> Result<u64> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs())
}

/// Reports a typing error in `KEYHOLE_BACKEND`, which a library can only take to mean `portable`.
pub fn check_backend() -> Result<()> {
    Backend::requested()?;
    Ok(())
}

/// Names the file that an error is about.
pub trait InFile<T> {
    /// Puts `path` in front of the error.
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| format!("{}: {error}", path.display()).into())
    }
}
