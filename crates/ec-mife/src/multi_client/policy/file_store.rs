//! The ledger as a file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fe_core::Stored;
use platform::fs::{self, Lock, NewFile};

use super::ledger::Ledger;
use super::store::LedgerStore;
use crate::file_error::about;

/// A [`LedgerStore`] in a file on a local disk, which any number of threads and processes can share.
///
/// Each change rewrites the file atomically and durably, under a lock on `PATH.lock`. Never copy the
/// file, or restore an older one: the copy would not know of later keys.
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
        let create = || {
            let _lock = Lock::wait_beside(path)?;
            let mut file = NewFile::secret(path)?;
            file.write_all(&ledger.to_bytes())?;
            file.create()
        };
        create().map_err(about(path))?;
        Self::open(path)
    }

    /// The store that [`create`](Self::create) made at `path`.
    ///
    /// # Errors
    ///
    /// If the file is missing or is not a ledger. An empty ledger never takes its place: if it is
    /// lost, start a new epoch. Retrying is safe.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        // Every link to the file must lead to the one lock, and a save must not replace the link.
        let path = path.as_ref().canonicalize().map_err(about(path.as_ref()))?;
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
        let _lock = Lock::wait_beside(&self.path).map_err(about(&self.path))?;
        if self.load()?.version() != expected {
            return Ok(false);
        }
        let saved = fs::clear_leftovers(&self.path)
            .and_then(|()| fs::save_secret(&self.path, &ledger.to_bytes()));
        saved.map(|()| true).map_err(about(&self.path))
    }
}
