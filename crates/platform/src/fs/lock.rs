//! Locks between processes.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

/// An exclusive lock on an empty file. It is held until it is dropped or its process ends.
///
/// A file that holds data is never locked itself. Each save replaces that file, and on Windows a
/// lock would also keep its readers out.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Waits for the lock on the file at `path`, which is made if it isn't there.
    pub fn wait(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = open(path.as_ref())?;
        file.lock().map(|()| Self(file))
    }

    /// Takes the lock, or fails with [`io::ErrorKind::ResourceBusy`] if another has it.
    pub fn try_take(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = open(path.as_ref())?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::Error(cause)) => Err(cause),
            Err(TryLockError::WouldBlock) => {
                Err(io::Error::new(io::ErrorKind::ResourceBusy, "the file is open elsewhere"))
            }
        }
    }

    /// [`Lock::wait`] for the lock that guards the data at `path`: `PATH.lock`.
    pub fn wait_beside(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::wait(beside(path.as_ref()))
    }

    /// [`Lock::try_take`] for the lock that guards the data at `path`.
    pub fn try_beside(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::try_take(beside(path.as_ref()))
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child process that is being started holds the file open too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn beside(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}

fn open(path: &Path) -> io::Result<File> {
    // Windows locks only a file that is open for reading or writing. Appending is neither.
    super::owner_only().write(true).create(true).truncate(false).open(path)
}
