//! The statements of one transaction.

use std::fmt;

use super::backend::{Connection, Lock};
use super::row::{Cell, FromRow, Param};
use crate::error::{Error, Result};
use crate::params;

/// The rows of one `INSERT`.
const INSERTED_AT_ONCE: usize = 32;
/// The rows of one `DELETE`. A statement has a deadline, so its work must have a bound.
const DELETED_AT_ONCE: u64 = if cfg!(test) { 3 } else { 10_000 };

/// A connection inside a transaction.
pub struct Db {
    connection: Box<dyn Connection>,
    pub(super) trouble: Option<Trouble>,
    /// Whether the transaction was told that there is room for more data.
    pub(super) grows: bool,
}

/// The failures that the pool acts on, whatever error the transaction's work turns them into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trouble {
    Full,
    /// The connection is dead or read-only, and a new one may do better.
    Stale,
    Silent,
}

impl Trouble {
    pub(super) fn of(error: &Error) -> Option<Self> {
        match error {
            Error::Full(_) => Some(Self::Full),
            Error::ReadOnly(_) | Error::Disconnected(_) => Some(Self::Stale),
            Error::TimedOut(_) => Some(Self::Silent),
            _ => None,
        }
    }
}

/// A range of a table's rows, along the last column of an index.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    /// The table's name.
    pub table: &'static str,
    /// A condition that fixes the index's earlier columns.
    pub filter: &'static str,
    /// The filter's parameters.
    pub params: &'a [Param<'a>],
    /// The column that the range runs along.
    pub column: &'static str,
    /// Its first and last value, both included.
    pub ends: [Param<'a>; 2],
}

impl Db {
    pub(super) fn new(connection: Box<dyn Connection>) -> Self {
        Self { connection, trouble: None, grows: false }
    }

    pub(super) fn call<T>(
        &mut self,
        call: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        call(&mut *self.connection)
            .inspect_err(|error| self.trouble = Trouble::of(error).or(self.trouble))
    }

    /// Runs a statement, and gives the number of rows that it changed.
    pub fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        self.call(|connection| connection.execute(sql, params))
    }

    /// Every row of a statement's result.
    pub fn all<T: FromRow>(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<T>> {
        let rows = self.call(|connection| connection.query(sql, params))?.into_iter();
        rows.map(|row| T::take(&mut row.into_iter())).collect()
    }

    /// The first row of a statement's result, if it has one.
    pub fn first<T: FromRow>(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Option<T>> {
        Ok(self.all(sql, params)?.into_iter().next())
    }

    /// Runs `head VALUES (…), (…) tail`, in few round trips.
    pub fn insert<const N: usize>(
        &mut self,
        [head, tail]: [&str; 2],
        rows: &[[Param<'_>; N]],
    ) -> Result<()> {
        for rows in rows.chunks(INSERTED_AT_ONCE) {
            let tuple = |row| {
                let places: Vec<_> = (1..=N).map(|i| format!("${}", row * N + i)).collect();
                format!("({})", places.join(", "))
            };
            let tuples: Vec<_> = (0..rows.len()).map(tuple).collect();
            let sql = format!("{head} VALUES {} {tail}", tuples.join(", "));
            self.execute(&sql, rows.as_flattened())?;
        }
        Ok(())
    }

    /// Deletes the first `most` of `rows`, and any others with the same value as the last of those.
    /// It gives their number. However many there are, each statement is short.
    pub fn delete(&mut self, rows: Rows<'_>, most: u64) -> Result<u64> {
        let Rows { table, filter, params, column, ends: [first, last] } = rows;
        let [low, high, skip] = [1, 2, 3].map(|place| params.len() + place);
        let range =
            format!("FROM {table} WHERE {filter} AND {column} >= ${low} AND {column} <= ${high}");
        let find = format!(
            "SELECT {column} {range} ORDER BY {column} LIMIT 1 OFFSET CAST(${skip} AS BIGINT)"
        );
        let (mut deleted, mut reached) = (0, None::<Cell>);
        while deleted < most {
            // PostgreSQL would walk over the deleted rows again, if each step began at `first`.
            let from = reached.as_ref().map_or(first, Param::from);
            let skipped = DELETED_AT_ONCE.min(most - deleted) - 1;
            let end: Option<Cell> =
                self.first(&find, &[params, &params![from, last, skipped]].concat())?;
            let to = end.as_ref().map_or(last, Param::from);
            deleted += self.execute(&format!("DELETE {range}"), &[params, &[from, to]].concat())?;
            if end.is_none() {
                break;
            }
            reached = end;
        }
        Ok(deleted)
    }

    /// Takes another lock until the transaction ends. Take locks in one order everywhere.
    pub fn lock(&mut self, lock: Lock) -> Result<()> {
        self.call(|connection| connection.lock(lock))
    }

    /// Call this before adding data, so that the last of the disk is left for deleting it.
    ///
    /// # Errors
    ///
    /// [`Error::Full`], if the disk is nearly full.
    pub fn check_room(&mut self) -> Result<()> {
        self.grows = self.call(|connection| connection.has_room())?;
        if !self.grows {
            return Err(Error::Full("the database's disk is nearly full".into()));
        }
        Ok(())
    }
}

impl fmt::Debug for Db {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Db")
    }
}
