//! Standard output: text for people, or with `--json` exactly one object.

use std::fmt::Display;

use platform::console::{Result, say};
use serde_json::Value;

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
