//! The room on the database's disk.
//!
//! SQLite needs room even to delete, since every change goes to its journal first. So new data is
//! refused a little before the disk is full. In case another program fills it, a file beside the
//! database holds some space in reserve.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use fs4::FileExt;

/// The size of the reserve, and the unit of the margins. It is more than one request adds.
const MARGIN: u64 = 8 << 20;

pub(super) struct Disk {
    pub(super) database: PathBuf,
    /// When a probe last wrote to it.
    pub(super) last_probe: Mutex<Option<Instant>>,
}

/// The real path of a database's file, beside which SQLite keeps its journal.
pub(super) fn locate(path: &Path) -> io::Result<PathBuf> {
    // SQLite would wait for ever on a pipe.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("a database must be a regular file"));
    }
    // On Windows a canonical path has a form that SQLite mishandles on network drives.
    if cfg!(windows) { std::path::absolute(path) } else { fs::canonicalize(path) }
}

impl Disk {
    pub(super) fn new(database: PathBuf) -> Self {
        Self { database, last_probe: Mutex::default() }
    }

    /// Whether there is room for more data, given the bytes of the database's pages and of those that
    /// are free. A disk that won't say has room.
    pub(super) fn has_room(&self, pages: u64, free_pages: u64) -> bool {
        let Some((available, margin)) = self.space() else { return true };
        let missing = margin.saturating_sub(self.len("-reserve"));
        // New pages are only in the journal at first, and take as much again when they move.
        let owed = pages.saturating_sub(self.len(""));
        let room = available.checked_sub(missing + owed).is_some_and(|spare| {
            spare.saturating_add(self.len("-wal")) >= margin
                && spare.saturating_add(free_pages) >= 2 * margin
        });
        if room && missing > 0 {
            self.take_reserve();
        }
        room
    }

    /// Takes as much of the reserve as the disk gives. The service runs without it if it must.
    pub(super) fn take_reserve(&self) {
        let Some((available, margin)) = self.space() else { return };
        let len = margin.min(available.saturating_add(self.len("-reserve")));
        let file = File::options().write(true).create(true).truncate(false).open(self.reserve());
        let _ = file.and_then(|file| file.allocate(len));
    }

    pub(super) fn release_reserve(&self) {
        let _ = fs::remove_file(self.reserve());
    }

    /// The bytes that are available, and the margin, which is smaller on a tiny disk.
    fn space(&self) -> Option<(u64, u64)> {
        let disk = fs4::statvfs(&self.database).ok()?;
        Some((disk.available_space(), MARGIN.min(disk.total_space() / 8)))
    }

    fn reserve(&self) -> PathBuf {
        self.beside("-reserve")
    }

    fn len(&self, suffix: &str) -> u64 {
        fs::metadata(self.beside(suffix)).map_or(0, |file| file.len())
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.database.clone().into_os_string();
        path.push(suffix);
        path.into()
    }
}
