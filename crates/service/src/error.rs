//! Why a service can't start, or its database failed.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A failed transaction has changed nothing, unless it met [`Disconnected`] or
/// [`TimedOut`] in its commit.
///
/// [`Disconnected`]: Self::Disconnected
/// [`TimedOut`]: Self::TimedOut
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting can't work, and the text says why.
    #[error("{0}")]
    Setting(String),
    /// A database's file, or its backup, can't be opened or made.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// Another transaction held a lock for too long.
    #[error("the database is busy: try again")]
    Busy,
    /// The database's disk has no room.
    #[error("{0}")]
    Full(String),
    /// The database takes no writes.
    #[error("{0}")]
    ReadOnly(String),
    /// A connection to the database was refused or lost.
    #[error("{0}")]
    Disconnected(String),
    /// The database didn't answer by the deadline.
    #[error("{0}")]
    TimedOut(String),
    /// Any other failure of the database.
    #[error("{0}")]
    Database(String),
}

impl Error {
    /// What the database holds is not what this server wrote.
    pub fn damaged(fault: impl Display) -> Self {
        Self::Database(format!("the database is damaged: {fault}"))
    }

    pub(crate) fn in_file(path: &Path, fault: impl Display) -> Self {
        Self::Setting(format!("{}: {fault}", path.display()))
    }
}
