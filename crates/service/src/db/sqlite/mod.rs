//! The embedded store: one file, with one writer at a time.

mod backup;
mod connection;
mod disk;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(super) use self::backup::back_up;
use self::connection::SqliteConnection;
use self::disk::Disk;
use super::backend::{Backend, Connection};
use crate::error::{Error, Result};
use crate::lock;

pub(super) struct Sqlite {
    disk: Arc<Disk>,
    lock_timeout: Duration,
    /// Held while the reserve is given up.
    rescue: Mutex<()>,
}

impl Sqlite {
    pub(super) fn new(path: &Path, lock_timeout: Duration) -> Result<Self> {
        let found = create(path).map_err(|cause| Error::File { path: path.into(), cause })?;
        Ok(Self { disk: Arc::new(Disk::new(found)), lock_timeout, rescue: Mutex::default() })
    }

    fn open(&self) -> Result<SqliteConnection> {
        SqliteConnection::open(self.disk.clone(), self.lock_timeout)
    }

    /// Moves the journal into the database, and gives its space back. A reader may prevent that.
    fn empty_journal(&self) {
        let _ = self.open().and_then(|mut it| it.script("PRAGMA wal_checkpoint(TRUNCATE)"));
    }
}

impl Backend for Sqlite {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        let mut opened = self.open();
        // The first connection makes the journal's index, and so needs room even to read.
        if matches!(opened, Err(Error::Full(_))) {
            self.disk.release_reserve();
            opened = self.open();
            self.disk.take_reserve();
        }
        let mut connection = opened?;
        // This takes the reserve, if there is room for it.
        let _ = connection.has_room();
        Ok(Box::new(connection))
    }

    fn with_reserve(&self, work: &mut dyn FnMut()) {
        let _turn = lock(&self.rescue);
        self.disk.release_reserve();
        self.empty_journal();
        work();
        self.empty_journal();
        // At once, before whatever filled the disk takes this too.
        self.disk.take_reserve();
    }

    /// Only another writer makes SQLite wait, and that wait has its own limit.
    fn hurry(&self) {}
}

/// Makes the file for its owner alone, if it isn't there, and gives its real path. An absolute path is
/// never one of SQLite's names for a database in memory.
fn create(path: &Path) -> io::Result<PathBuf> {
    // Closing a file that is there would drop the locks of this process's other connections.
    if !path.try_exists()? {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(path)?;
    }
    disk::locate(path)
}
