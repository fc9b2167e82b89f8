//! Which database to open, and how.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, Result};

/// Which database to open, and how.
#[derive(Clone)]
#[non_exhaustive]
pub struct StoreOptions {
    /// The path of an SQLite file, which is made if need be, or a `postgres://` URL.
    pub database: OsString,
    /// The PEM file of the certificates that PostgreSQL's must lead to, in place of the public
    /// authorities.
    pub authority: Option<PathBuf>,
    /// How long PostgreSQL has to answer one statement. On either database, a transaction waits for
    /// a lock for two thirds of this.
    pub timeout: Duration,
}

pub(super) enum Location<'a> {
    Sqlite(&'a Path),
    Postgres(&'a str),
}

impl StoreOptions {
    /// The defaults, for this database.
    pub fn new(database: impl Into<OsString>) -> Self {
        let timeout = Duration::from_secs(15);
        Self { database: database.into(), authority: None, timeout }
    }

    /// The database's name for a message. A URL may hold a password, so it is left out.
    pub fn name(&self) -> String {
        let database = self.database.to_string_lossy();
        if names_a_server(&database) { "PostgreSQL".into() } else { database.into() }
    }

    pub(super) fn location(&self) -> Result<Location<'_>> {
        match self.database.to_str() {
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                Ok(Location::Postgres(url))
            }
            Some(other) if names_a_server(other) => {
                let rule = "a database is a file's path, or a URL that starts with postgres://";
                Err(Error::Setting(rule.into()))
            }
            _ => Ok(Location::Sqlite(self.database.as_ref())),
        }
    }

    /// It is shorter than the deadline, so that a busy database isn't taken for a frozen one. Both
    /// databases count it in a signed 32-bit number of milliseconds.
    pub(super) fn lock_timeout(&self) -> Duration {
        let milliseconds = Duration::from_millis;
        (self.timeout / 3 * 2).clamp(milliseconds(1), milliseconds(i32::MAX as u64))
    }
}

impl fmt::Debug for StoreOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreOptions").field("database", &self.name()).finish_non_exhaustive()
    }
}

/// Whether this is a URL, or settings such as `host=db password=x`, and so not meant as a path.
fn names_a_server(database: &str) -> bool {
    let is_keyword = |word: &str| word.trim().chars().all(|c| c.is_ascii_lowercase() || c == '_');
    database.contains("://") || database.split_once('=').is_some_and(|(word, _)| is_keyword(word))
}
