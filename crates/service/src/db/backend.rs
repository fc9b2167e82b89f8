//! What SQLite and PostgreSQL each provide.

use super::row::{Cell, Param};
use crate::error::Result;

/// What writers take turns on. Every server of a database must use the same numbers. SQLite has one
/// writer at a time, whatever the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lock(pub i64);

#[derive(Clone, Copy)]
pub(super) enum Intent {
    /// Sees one snapshot, and blocks nobody.
    Read,
    /// Excludes other writers that name this lock. The commit is durable.
    Write(Lock),
    /// Only reads, and waits for nobody, but begins only if the database would take a write.
    Probe,
}

pub(super) trait Backend: Send + Sync {
    fn connect(&self) -> Result<Box<dyn Connection>>;
    /// Runs `work` with the disk space that is kept back for a full disk, if there is any.
    fn with_reserve(&self, work: &mut dyn FnMut());
    /// The server is stopping, so waits for the database should be short.
    fn hurry(&self);
}

pub(super) trait Connection: Send {
    fn begin(&mut self, intent: Intent) -> Result<()>;
    fn lock(&mut self, lock: Lock) -> Result<()>;
    /// Ends the transaction if there is one. It fails only if the connection is of no more use.
    fn roll_back(&mut self) -> Result<()>;
    /// Whether statements find this table. If so, the transaction makes its new tables beside it.
    fn settle_beside(&mut self, table: &str) -> Result<bool>;
    /// Whether the disk has room for more data, as far as can be told cheaply.
    fn has_room(&mut self) -> Result<bool>;
    /// Runs statements that have no parameters.
    fn script(&mut self, sql: &str) -> Result<()>;
    /// Gives the number of rows changed.
    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64>;
    fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Vec<Cell>>>;
}
