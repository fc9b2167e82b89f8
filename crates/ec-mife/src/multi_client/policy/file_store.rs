//! The ledger as a file.

use std::io;
use std::path::{Path, PathBuf};

use fe_core::Stored;
use platform::fs::{self, StateFile, about};

use super::ledger::Ledger;
use super::store::LedgerStore;

/// A [`LedgerStore`] in a file on a local disk, which any number of threads and processes can share.
///
/// Each change rewrites the file atomically and durably, under a lock on `PATH.lock`. Never copy the
/// file, or restore an older one: the copy would not know of later keys. On Unix, a change to a file
/// with a second hard link is refused for that reason.
///
/// ```no_run
/// # use ec_mife::multi_client::{Authority, FileLedgerStore, MasterKey, Policy};
/// # fn issue(master: MasterKey) -> Result<(), Box<dyn std::error::Error>> {
/// let (authority, ledger) = Authority::new(master, Policy::new())?;
/// FileLedgerStore::create("epoch-1.ledger", &ledger)?;
///
/// // Later, in any process.
/// let store = FileLedgerStore::open("epoch-1.ledger")?;
/// let tokens = authority.issue_tokens(&[(7, [1; 6])], &store)?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct FileLedgerStore {
    path: PathBuf,
}

impl FileLedgerStore {
    /// Stores a new epoch's ledger at `path`.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::AlreadyExists`] if there is a file at `path`, since replacing a ledger would
    /// forget its keys. Retrying is safe.
    pub fn create(path: impl AsRef<Path>, ledger: &Ledger) -> io::Result<Self> {
        let path = path.as_ref();
        StateFile::create(path, &ledger.to_bytes()).map_err(about(path))?;
        Self::open(path)
    }

    /// The store that [`create`](Self::create) made at `path`.
    ///
    /// # Errors
    ///
    /// If the file is missing or is not a ledger. An empty ledger never takes its place: if it is
    /// lost, start a new epoch. Retrying is safe.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = StateFile::resolve(&path).map_err(about(path.as_ref()))?;
        let store = Self { path };
        store.load().map(|_| store)
    }
}

impl LedgerStore for FileLedgerStore {
    type Error = io::Error;

    fn load(&self) -> io::Result<Ledger> {
        let bytes = fs::read(&self.path, Ledger::MAX_STORED_LEN).map_err(about(&self.path))?;
        let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, error);
        Ledger::from_bytes(&bytes).map_err(invalid).map_err(about(&self.path))
    }

    fn replace(&self, expected: u64, ledger: &Ledger) -> io::Result<bool> {
        let file = StateFile::open(&self.path).map_err(about(&self.path))?;
        if self.load()?.version() != expected {
            return Ok(false);
        }
        file.save(&ledger.to_bytes()).map(|()| true).map_err(about(&self.path))
    }
}
