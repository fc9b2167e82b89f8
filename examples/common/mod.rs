//! What the examples share: errors and files. Include it with `#[path]`.

pub(crate) mod files;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// The exit status for bad input.
const BAD_INPUT: u8 = 2;

/// Gives a failure its one line on standard error, and its exit status.
pub(crate) fn exit(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        let line = error.to_string().replace(char::is_control, " ");
        // If even this fails, the status is all that is left.
        let _ = writeln!(io::stderr(), "error: {line}");
        ExitCode::from(BAD_INPUT)
    })
}

/// Prints a line. Unlike `println!` it doesn't panic when the reader, such as `head`, has gone.
pub(crate) fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// The Unix time, in seconds.
pub(crate) fn now() -> Result<u64> {
    Ok(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs())
}

/// Names the file that an error is about.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| format!("{}: {error}", path.display()).into())
    }
}
