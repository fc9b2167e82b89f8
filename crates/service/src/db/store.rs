//! Transactions on a service's tables.

use std::fmt;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::backend::{Backend, Intent, Lock};
use super::options::{Location, StoreOptions};
use super::pool::Pool;
use super::postgres::Postgres;
use super::schema::Schema;
use super::sqlite::{self, Sqlite};
use super::transaction::{Db, Trouble};
use crate::error::{Error, Result};
use crate::lock;

/// How long a write that found no room outweighs a probe that finds some.
const FULL_FOR: Duration = Duration::from_secs(10);

/// An open database. Every call blocks, so make none inside an async task.
///
/// Each transaction checks the schema's version, commits if its work succeeds, and otherwise changes
/// nothing. The work may fail with an error type of its own.
pub struct Store {
    pub(super) pool: Pool,
    schema: Schema,
    deployment: [u8; 16],
    /// When new data last failed to fit. A probe misses a quota, or a tablespace on another disk.
    last_full: Mutex<Option<Instant>>,
}

impl Store {
    /// Opens the database and brings its tables up to date. If it is new, its deployment's id becomes
    /// `fresh_id`, which must be random.
    pub fn open(options: &StoreOptions, schema: Schema, fresh_id: [u8; 16]) -> Result<Self> {
        let backend: Box<dyn Backend> = match options.location()? {
            Location::Postgres(url) => Box::new(Postgres::new(url, options)?),
            Location::Sqlite(path) => Box::new(Sqlite::new(path, options.lock_timeout())?),
        };
        let (pool, last_full) = (Pool::new(backend), Mutex::default());
        let mut store = Self { pool, schema, deployment: fresh_id, last_full };
        // A start that has nothing to migrate needs no right to write, and no room.
        store.deployment = match store.attempt(Intent::Read, |db| schema.deployment(db)).0? {
            Some(id) => id,
            None => {
                store.attempt(Intent::Write(schema.lock), |db| schema.migrate(db, fresh_id)).0?
            }
        };
        Ok(store)
    }

    /// The id that all servers of this database share.
    pub fn deployment(&self) -> [u8; 16] {
        self.deployment
    }

    /// Runs `work` on one snapshot. It blocks nobody.
    pub fn read<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Db) -> Result<T, E>,
    ) -> Result<T, E> {
        self.checked(Intent::Read, work).0
    }

    /// Runs `work` as the only holder of `lock`, and makes its changes durable. If the disk is full,
    /// it is run once more, with the space that was kept back.
    pub fn write<T, E: From<Error>>(
        &self,
        lock: Lock,
        mut work: impl FnMut(&mut Db) -> Result<T, E>,
    ) -> Result<T, E> {
        let (mut result, full) = self.checked(Intent::Write(lock), &mut work);
        if full {
            let mut again = || result = self.checked(Intent::Write(lock), &mut work).0;
            self.pool.backend.with_reserve(&mut again);
        }
        result
    }

    /// Checks that the database answers, has this schema, takes writes, and has room for more data.
    pub fn check_health(&self) -> Result<()> {
        if lock(&self.last_full).is_some_and(|time| time.elapsed() < FULL_FOR) {
            return Err(Error::Full("the database has just had no room for a write".into()));
        }
        self.checked(Intent::Probe, Db::check_room).0
    }

    /// Shortens every wait for PostgreSQL from here on, because the server is stopping.
    pub fn hurry(&self) {
        self.pool.hurry();
    }

    fn checked<T, E: From<Error>>(
        &self,
        intent: Intent,
        work: impl FnOnce(&mut Db) -> Result<T, E>,
    ) -> (Result<T, E>, bool) {
        self.attempt(intent, |db| {
            self.schema.check_version(db)?;
            work(db)
        })
    }

    /// Gives the result, and whether the transaction ran out of disk.
    fn attempt<T, E: From<Error>>(
        &self,
        intent: Intent,
        work: impl FnOnce(&mut Db) -> Result<T, E>,
    ) -> (Result<T, E>, bool) {
        let mut db = match self.pool.begin(intent) {
            Ok(db) => db,
            Err(error) => return (Err(error.into()), false),
        };
        let result = work(&mut db).and_then(|value| {
            db.call(|connection| connection.script("COMMIT"))?;
            Ok(value)
        });
        let full = result.is_err() && db.trouble == Some(Trouble::Full);
        if db.grows && (full || result.is_ok()) {
            *lock(&self.last_full) = full.then(Instant::now);
        }
        match result {
            Ok(_) => self.pool.keep(db),
            Err(_) => self.pool.abandon(db),
        }
        (result, full)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Store({})", self.schema.version_table)
    }
}

/// Copies an SQLite database, which may be in use, to the new file `copy`. The copy has every write
/// that was acknowledged before the call.
///
/// # Errors
///
/// If the database is PostgreSQL or doesn't have this schema's version table, or `copy` exists or
/// can't be written. A failure leaves no file.
pub fn back_up(options: &StoreOptions, schema: Schema, copy: &Path) -> Result<()> {
    match options.location()? {
        Location::Sqlite(path) => {
            sqlite::back_up(path, schema.version_table, copy, options.lock_timeout())
        }
        Location::Postgres(_) => Err(Error::Setting(
            "only an SQLite file is backed up this way: for PostgreSQL, use pg_dump".into(),
        )),
    }
}
