//! Connections that are kept for the next transaction, and dropped when they go bad.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::backend::{Backend, Intent};
use super::transaction::{Db, Trouble};
use crate::error::{Error, Result};
use crate::lock;

/// It opens a connection for each thread that needs one, so the number of threads bounds it.
pub(super) struct Pool {
    pub(super) backend: Box<dyn Backend>,
    pub(super) idle: Mutex<Vec<Db>>,
    /// Whether the database has missed a deadline, and not answered a new connection since.
    silent: AtomicBool,
    /// Held by the one thread that may try a silent database.
    trying: Mutex<()>,
    stopping: AtomicBool,
}

impl Pool {
    pub(super) fn new(backend: Box<dyn Backend>) -> Self {
        let (silent, stopping) = (false.into(), false.into());
        Self { backend, idle: Mutex::default(), silent, trying: Mutex::default(), stopping }
    }

    pub(super) fn hurry(&self) {
        self.stopping.store(true, Relaxed);
        self.backend.hurry();
    }

    pub(super) fn begin(&self, intent: Intent) -> Result<Db> {
        let pooled = lock(&self.idle).pop();
        if let Some(db) = pooled {
            match self.begin_on(db, intent) {
                // Nothing has been done yet, so after a restart or a failover nobody need notice.
                Err(error) if Trouble::of(&error) == Some(Trouble::Stale) => {}
                begun => return begun,
            }
        }
        self.begin_on(self.connect()?, intent)
    }

    fn begin_on(&self, mut db: Db, intent: Intent) -> Result<Db> {
        (db.trouble, db.grows) = (None, false);
        match db.call(|connection| connection.begin(intent)) {
            Ok(()) => Ok(db),
            Err(error) => {
                self.abandon(db);
                Err(error)
            }
        }
    }

    fn connect(&self) -> Result<Db> {
        // Otherwise each request in the queue would wait out its own deadline, one after another.
        let mut turn = None;
        if self.silent.load(Relaxed) {
            turn = self.trying.try_lock().ok().filter(|_| !self.stopping.load(Relaxed));
            if turn.is_none() {
                return Err(Error::TimedOut("the database has stopped answering".into()));
            }
        }
        let connection = self.backend.connect();
        self.silent.store(matches!(connection, Err(Error::TimedOut(_))), Relaxed);
        drop(turn);
        connection.map(Db::new)
    }

    /// Takes back a connection whose transaction has been committed.
    pub(super) fn keep(&self, db: Db) {
        lock(&self.idle).push(db);
    }

    /// Takes back a connection whose transaction has failed.
    pub(super) fn abandon(&self, mut db: Db) {
        let usable = matches!(db.trouble, None | Some(Trouble::Full));
        if usable && db.call(|connection| connection.roll_back()).is_ok() {
            return self.keep(db);
        }
        self.silent.fetch_or(db.trouble == Some(Trouble::Silent), Relaxed);
        // What has happened to this connection has most likely happened to the others.
        let others = std::mem::take(&mut *lock(&self.idle));
        drop(others);
    }
}
