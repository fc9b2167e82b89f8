//! Standard output: text for people, or with `--json` exactly one object.

use std::fmt::Display;
use std::io::{self, Read};

use platform::console::{Result, say};
use serde_json::Value;

/// Results for standard output wait in memory up to this size, and beyond it in a file with no name.
pub(crate) const SPOOL_LEN: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Printer {
    /// Whether `--json` was given.
    pub(crate) json: bool,
}

impl Printer {
    pub(crate) fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints a command's result in the form that was asked for. A command calls it once, last.
    pub(crate) fn print(self, object: impl Display, text: impl Display) -> Result<()> {
        if self.json { say(object) } else { say(text) }
    }
}

/// A float for JSON, with no ".0" if it is whole.
pub(crate) fn number(value: f64) -> Value {
    if value as i64 as f64 == value { (value as i64).into() } else { value.into() }
}

/// Like `say`, it takes a reader that has gone for no error.
pub(crate) fn print_all(text: &mut dyn Read) -> Result<()> {
    match io::copy(text, &mut io::stdout().lock()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Such as "1 row" or "2 rows".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
