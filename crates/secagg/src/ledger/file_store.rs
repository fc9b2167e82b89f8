//! A ledger as a file.

use std::io;
use std::path::{Path, PathBuf};

use fe_core::Stored;
use platform::fs::{self, StateFile, about};

use super::{Ledger, LedgerStore};

/// A [`LedgerStore`] in a file on a local disk, which threads and processes can share.
///
/// Each update replaces the file atomically and durably, under a lock on `PATH.lock`. Never copy the
/// file, or restore an older one: the member could then vote for a second list. On Unix, an update
/// to a file with a second hard link is refused for that reason.
///
/// ```no_run
/// # use secagg::{FileLedgerStore, Identity, Ledger};
/// let identity = Identity::generate(&mut rand::rng());
/// FileLedgerStore::create("party.ledger", &Ledger::new(&identity.card()))?;
///
/// // In every later run.
/// let store = FileLedgerStore::open("party.ledger")?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileLedgerStore {
    /// With its links followed, so that every name for the file leads to one lock.
    path: PathBuf,
}

impl FileLedgerStore {
    /// Stores a new party's ledger at `path`.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::AlreadyExists`] if a file is there, which is left as it is. Retrying is safe.
    pub fn create(path: impl AsRef<Path>, ledger: &Ledger) -> io::Result<Self> {
        StateFile::create(&path, &ledger.to_bytes()).map_err(about(path.as_ref()))?;
        Self::open(path)
    }

    /// The store that [`create`](Self::create) made at `path`.
    ///
    /// # Errors
    ///
    /// If the file is missing or damaged. An empty ledger never takes its place. Retrying is safe.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let store = Self { path: StateFile::resolve(&path).map_err(about(path.as_ref()))? };
        store.load().map(|_| store)
    }
}

impl LedgerStore for FileLedgerStore {
    type Error = io::Error;

    fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> io::Result<T> {
        let file = StateFile::open(&self.path).map_err(about(&self.path))?;
        let mut ledger = self.load()?;
        let result = change(&mut ledger);
        file.save(&ledger.to_bytes()).map(|()| result).map_err(about(&self.path))
    }

    fn load(&self) -> io::Result<Ledger> {
        let bytes = fs::read(&self.path, Ledger::MAX_STORED_LEN).map_err(about(&self.path))?;
        let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, error);
        Ledger::from_bytes(&bytes).map_err(invalid).map_err(about(&self.path))
    }
}
