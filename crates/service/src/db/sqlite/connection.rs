//! One connection to SQLite.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, MAIN_DB, OpenFlags, ToSql, ffi, params_from_iter};

use super::disk::Disk;
use crate::db::backend::{Connection, Intent, Lock};
use crate::db::row::{Cell, Param};
use crate::error::{Error, Result};
use crate::lock;

/// `synchronous` makes a commit survive a power cut, which on macOS takes `fullfsync` too.
/// `secure_delete` overwrites old secrets. The limit gives back the space of a large transaction.
const PRAGMAS: &str = "PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216";
/// Anyone can ask for a probe, and each flushes the drive.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct SqliteConnection {
    sqlite: rusqlite::Connection,
    disk: Arc<Disk>,
    lock_timeout: Duration,
}

/// Opens a file that exists.
pub(super) fn open(path: &Path, lock_timeout: Duration) -> Result<rusqlite::Connection> {
    let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE;
    let sqlite = rusqlite::Connection::open_with_flags(path, flags).map_err(failed)?;
    sqlite.busy_timeout(lock_timeout).map_err(failed)?;
    Ok(sqlite)
}

pub(super) fn has_table(sqlite: &rusqlite::Connection, name: &str) -> Result<bool> {
    let sql = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1";
    sqlite.prepare(sql).and_then(|mut statement| statement.exists([name])).map_err(failed)
}

impl SqliteConnection {
    pub(super) fn open(disk: Arc<Disk>, lock_timeout: Duration) -> Result<Self> {
        let sqlite = open(&disk.database, lock_timeout)?;
        sqlite.set_prepared_statement_cache_capacity(128);
        sqlite.execute_batch(PRAGMAS).map_err(failed)?;
        Ok(Self { sqlite, disk, lock_timeout })
    }

    fn prepare(&self, sql: &str) -> Result<rusqlite::CachedStatement<'_>> {
        // SQLite would number `$2` by where it first appears.
        let sql = sql.replace('$', "?");
        self.sqlite.prepare_cached(&sql).map_err(failed)
    }

    fn number(&self, sql: &str) -> Result<u64> {
        Ok(self.prepare(sql)?.query_row([], |row| row.get::<_, i64>(0)).map_err(failed)? as u64)
    }

    /// Writes a page as it was. Only a write shows that a disk has failed, or become read-only.
    fn probe(&mut self) -> Result<()> {
        if self.sqlite.is_readonly(MAIN_DB).map_err(failed)? {
            return Err(Error::ReadOnly("SQLite: the database's file is read-only".into()));
        }
        if lock(&self.disk.last_probe).is_some_and(|time| time.elapsed() < PROBE_INTERVAL) {
            return Ok(());
        }
        let sql = format!("PRAGMA user_version = {}", self.number("PRAGMA user_version")? as i64);
        self.sqlite.busy_timeout(Duration::ZERO).map_err(failed)?;
        let written = self.script(&sql);
        self.sqlite.busy_timeout(self.lock_timeout).map_err(failed)?;
        match written {
            Ok(()) => *lock(&self.disk.last_probe) = Some(Instant::now()),
            // Someone else is writing, which may take minutes and is no sickness.
            Err(Error::Busy) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

impl Connection for SqliteConnection {
    fn begin(&mut self, intent: Intent) -> Result<()> {
        match intent {
            Intent::Read => self.script("BEGIN"),
            Intent::Write(_) => self.script("BEGIN IMMEDIATE"),
            Intent::Probe => self.probe().and_then(|()| self.script("BEGIN")),
        }
    }

    /// A writer holds the whole database already.
    fn lock(&mut self, _: Lock) -> Result<()> {
        Ok(())
    }

    fn roll_back(&mut self) -> Result<()> {
        // A `BEGIN` that found the file busy has left nothing to undo.
        if self.sqlite.is_autocommit() { Ok(()) } else { self.script("ROLLBACK") }
    }

    fn settle_beside(&mut self, table: &str) -> Result<bool> {
        has_table(&self.sqlite, table)
    }

    fn has_room(&mut self) -> Result<bool> {
        let page = self.number("PRAGMA page_size")?;
        let (all, free) =
            (self.number("PRAGMA page_count")?, self.number("PRAGMA freelist_count")?);
        Ok(self.disk.has_room(all * page, free * page))
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.sqlite.execute_batch(sql).map_err(failed)
    }

    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        let changed = self.prepare(sql)?.execute(params_from_iter(params.iter().map(bind)));
        Ok(changed.map_err(failed)? as u64)
    }

    fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Vec<Cell>>> {
        let mut statement = self.prepare(sql)?;
        let width = statement.column_count();
        let mut rows =
            statement.query(params_from_iter(params.iter().map(bind))).map_err(failed)?;
        let mut found = Vec::new();
        while let Some(row) = rows.next().map_err(failed)? {
            let cell = |column| match row.get_ref(column).map_err(failed)? {
                ValueRef::Integer(value) => Ok(Cell::Int(value)),
                ValueRef::Blob(bytes) => Ok(Cell::Bytes(bytes.to_vec())),
                _ => Err(Error::damaged("a cell is neither an integer nor bytes")),
            };
            found.push((0..width).map(cell).collect::<Result<_>>()?);
        }
        Ok(found)
    }
}

/// `ToSql` is not implemented here, since its method differs between the versions of rusqlite.
fn bind<'a>(param: &'a Param<'a>) -> &'a dyn ToSql {
    match param {
        Param::Int(value) => value,
        Param::Bytes(bytes) => bytes,
    }
}

pub(super) fn failed(error: rusqlite::Error) -> Error {
    let text = format!("SQLite: {error}");
    let Some(cause) = error.sqlite_error() else { return Error::Database(text) };
    // The extended code's type differs between the versions of rusqlite.
    match (cause.code, i32::from(cause.extended_code)) {
        (ErrorCode::DatabaseBusy, _) => Error::Busy,
        (ErrorCode::ReadOnly, _) => Error::ReadOnly(text),
        // A disk quota, and no room for the journal's index, come as faults of writing.
        (ErrorCode::DiskFull, _) | (_, ffi::SQLITE_IOERR_WRITE | ffi::SQLITE_IOERR_SHMSIZE) => {
            Error::Full(text)
        }
        _ => Error::Database(text),
    }
}
