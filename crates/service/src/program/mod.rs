//! What a service needs when it is a program of its own, and not part of another's.

mod log;
mod signals;

use std::io::{self, Write};
use std::thread;

pub use self::log::Log;
pub use self::signals::Signals;

/// Prints a line on standard output, and doesn't wait in case nobody reads it.
pub fn announce(line: &str) {
    let line = format!("{line}\n");
    let _ = thread::Builder::new().spawn(move || io::stdout().write_all(line.as_bytes()));
}
