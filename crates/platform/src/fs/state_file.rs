//! A secret file whose contents must never go back, such as a budget, a ledger or a counter.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Lock, NewFile, clear_leftovers, save_secret};

/// The right to change such a file. It holds the lock `PATH.lock` until it is dropped.
///
/// A save replaces the file, so any other name for it would keep the old contents. Symbolic links
/// are therefore followed, and on Unix a second hard link is refused.
#[derive(Debug)]
pub struct StateFile {
    path: PathBuf,
    _lock: Lock,
}

impl StateFile {
    /// Makes the file, or fails with [`io::ErrorKind::AlreadyExists`].
    pub fn create(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<Self> {
        // Before the lock, which whoever has that file open may hold for ever.
        if path.as_ref().try_exists()? {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the file exists"));
        }
        let _lock = Lock::wait_beside(&path)?;
        let mut file = NewFile::secret(&path)?;
        file.write_all(bytes)?;
        file.create()?;
        Ok(Self { path: fs::canonicalize(path)?, _lock })
    }

    /// Waits for the lock of a file that is there.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::lock(Self::resolve(path)?, |path| Lock::wait_beside(path))
    }

    /// [`StateFile::open`], which fails with [`io::ErrorKind::ResourceBusy`] in place of waiting.
    pub fn try_open(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::lock(Self::resolve(path)?, |path| Lock::try_beside(path))
    }

    /// [`StateFile::open`] for a file that may not be there yet. The first save makes it.
    pub fn open_or_reserve(path: impl AsRef<Path>) -> io::Result<Self> {
        if path.as_ref().try_exists()? {
            return Self::open(path);
        }
        let _lock = Lock::wait_beside(&path)?;
        clear_leftovers(&path)?;
        Ok(Self { path: std::path::absolute(path)?, _lock })
    }

    /// The path of a regular file, with its links followed. Reading it needs no lock.
    pub fn resolve(path: impl AsRef<Path>) -> io::Result<PathBuf> {
        if !fs::metadata(&path)?.is_file() {
            return Err(refuse("it is not a regular file"));
        }
        fs::canonicalize(path)
    }

    fn lock(path: PathBuf, take: fn(&Path) -> io::Result<Lock>) -> io::Result<Self> {
        let _lock = take(&path)?;
        // What a killed writer left holds the secret too, and may be a hard link to the file.
        clear_leftovers(&path)?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&fs::metadata(&path)?) > 1 {
            return Err(refuse(
                "the file has another hard link, which would keep its old contents",
            ));
        }
        Ok(Self { path, _lock })
    }

    /// Where the file really is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the contents atomically and durably.
    pub fn save(&self, bytes: &[u8]) -> io::Result<()> {
        save_secret(&self.path, bytes)
    }
}

fn refuse(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason)
}
