//! One connection to PostgreSQL, driven by the thread that uses it.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Row, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::deadline::Deadline;
use crate::db::backend::{Connection, Intent, Lock};
use crate::db::row::{Cell, Param};
use crate::error::{Error, Result};
use crate::params;

/// 1 on a standby, or where the operator has turned writes off. Otherwise 0.
const READ_ONLY: &str = "current_setting('transaction_read_only')::bool::int::bigint";
/// Makes PostgreSQL write a temporary file of 1 MiB on the database's disk. That shows whether the
/// disk is full, needs no privilege, and leaves nothing behind.
const SPILL: &str = "
    SELECT set_config('work_mem', '64kB', true), set_config('temp_tablespaces', '', true);
    SELECT count(*) FROM unnest(array_fill(repeat('x', 4096), ARRAY[256]))";

pub(super) struct PostgresConnection {
    client: Client,
    statements: HashMap<String, Statement>,
    driver: Driver,
}

/// Runs the connection's socket while a call waits. Dropping it closes the socket.
struct Driver {
    runtime: Option<Runtime>,
    deadline: Arc<Deadline>,
}

impl Driver {
    fn wait<T>(&self, call: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        self.wait_for(self.deadline.timeout, call)
    }

    fn wait_for<T>(
        &self,
        timeout: Duration,
        call: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let closed = || Error::Disconnected("PostgreSQL: the connection is closed".into());
        let call = self.deadline.limit(timeout, async { call.await.map_err(failed) });
        self.runtime.as_ref().ok_or_else(closed)?.block_on(call)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // A plain drop would wait for a lookup of the host's name that has hung.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl PostgresConnection {
    /// Gives the connection, and whether it takes writes.
    pub(super) fn open(
        host: &Config,
        tls: MakeRustlsConnect,
        deadline: Arc<Deadline>,
        lock_timeout: Duration,
    ) -> Result<(Self, bool)> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|fault| Error::Database(format!("PostgreSQL: {fault}")))?;
        // The driver gives each address of the host this long, so there is time for a second.
        let each_address = host.get_connect_timeout().copied().unwrap_or_default();
        let timeout = deadline.timeout.max(each_address.saturating_add(each_address / 2));
        let driver = Driver { runtime: Some(runtime), deadline };
        let client = driver.wait_for(timeout, async {
            let (client, socket) = host.connect(tls).await?;
            tokio::spawn(socket);
            Ok(client)
        })?;
        let mut connection = Self { client, statements: HashMap::new(), driver };
        // A server that hangs must not keep its locks, and a commit must not be acknowledged early.
        connection.script(&format!(
            "SET lock_timeout = {}; SET idle_in_transaction_session_timeout = '120s';
             SELECT set_config('synchronous_commit', 'on', false)
             WHERE current_setting('synchronous_commit') = 'off'",
            lock_timeout.as_millis()
        ))?;
        match connection.check_writable("", &[]) {
            Err(Error::ReadOnly(_)) => Ok((connection, false)),
            checked => checked.map(|()| (connection, true)),
        }
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.driver.wait(self.client.prepare(sql))?;
        self.statements.insert(sql.into(), statement.clone());
        Ok(statement)
    }

    /// `from` is a clause to run in the same round trip.
    fn check_writable(&mut self, from: &str, params: &[Param<'_>]) -> Result<()> {
        let rows = self.query(&format!("SELECT {READ_ONLY} {from}"), params)?;
        match rows.first().and_then(|row| row.first()) {
            Some(Cell::Int(0)) => Ok(()),
            _ => Err(Error::ReadOnly("PostgreSQL: the database is read-only".into())),
        }
    }
}

impl Connection for PostgresConnection {
    fn begin(&mut self, intent: Intent) -> Result<()> {
        match intent {
            Intent::Read => self.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
            Intent::Write(lock) => {
                // At this level, each statement after the lock sees what its last holder wrote.
                self.script("BEGIN ISOLATION LEVEL READ COMMITTED")?;
                self.lock(lock)
            }
            Intent::Probe => {
                self.check_writable("", &[])?;
                match self.script(SPILL) {
                    // Such as a role whose temporary files are limited, which says nothing of the disk.
                    Ok(()) | Err(Error::Database(_)) => self.begin(Intent::Read),
                    Err(error) => Err(error),
                }
            }
        }
    }

    fn lock(&mut self, Lock(number): Lock) -> Result<()> {
        self.check_writable("FROM pg_advisory_xact_lock($1)", &params![number])
    }

    fn roll_back(&mut self) -> Result<()> {
        self.script("ROLLBACK")
    }

    fn settle_beside(&mut self, table: &str) -> Result<bool> {
        // `to_regclass` follows the whole `search_path`, as statements do. `CREATE TABLE` uses only
        // its first schema.
        let sql = "SELECT set_config('search_path', relnamespace::regnamespace::text, true)
            FROM pg_class WHERE oid = to_regclass($1)";
        Ok(!self.driver.wait(self.client.query(sql, &[&table]))?.is_empty())
    }

    /// PostgreSQL doesn't tell a client how much room is left.
    fn has_room(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.driver.wait(self.client.batch_execute(sql))
    }

    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        let statement = self.prepare(sql)?;
        self.driver.wait(self.client.execute(&statement, &bind(params)))
    }

    fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Vec<Cell>>> {
        let statement = self.prepare(sql)?;
        let rows = self.driver.wait(self.client.query(&statement, &bind(params)))?;
        let cells = |row: &Row| {
            let cell = |i: usize| match *row.columns()[i].type_() {
                Type::INT8 => row.try_get(i).map(Cell::Int),
                _ => row.try_get(i).map(Cell::Bytes),
            };
            (0..row.len()).map(|i| cell(i).map_err(Error::damaged)).collect()
        };
        rows.iter().map(cells).collect()
    }
}

fn bind<'a>(params: &'a [Param<'a>]) -> Vec<&'a (dyn ToSql + Sync)> {
    let bound = |param: &'a Param<'a>| -> &'a (dyn ToSql + Sync) {
        match param {
            Param::Int(value) => value,
            Param::Bytes(bytes) => bytes,
        }
    };
    params.iter().map(bound).collect()
}

pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    let cause = error.source().map(|cause| format!(": {cause}"));
    format!("PostgreSQL: {error}{}", cause.unwrap_or_default())
}

fn failed(error: tokio_postgres::Error) -> Error {
    let text = describe(&error);
    let Some(answer) = error.as_db_error() else {
        let io = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
        return match io.map(std::io::Error::kind) {
            Some(std::io::ErrorKind::TimedOut) => Error::TimedOut(text),
            _ => Error::Disconnected(text),
        };
    };
    match *answer.code() {
        SqlState::LOCK_NOT_AVAILABLE | SqlState::T_R_DEADLOCK_DETECTED => Error::Busy,
        SqlState::DISK_FULL => Error::Full(text),
        SqlState::READ_ONLY_SQL_TRANSACTION => Error::ReadOnly(text),
        _ if answer.parsed_severity() == Some(Severity::Error) => Error::Database(text),
        _ => Error::Disconnected(text),
    }
}
