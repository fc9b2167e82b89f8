//! The shared store. Writers of one stream or group take turns, on whichever server they run.

use std::collections::HashMap;
use std::error::Error as _;
use std::net::IpAddr;
use std::path::Path;

use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::types::{ToSql, Type};
use postgres::{Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Cell, Connect, Connection, Intent, LOCK_TIMEOUT, Param, busy, params};
use crate::error::{Error, Result};
use crate::server::tls;

struct Postgres {
    client: Client,
    statements: HashMap<String, Statement>,
}

pub(crate) fn is_url(database: &str) -> bool {
    database.starts_with("postgres://") || database.starts_with("postgresql://")
}

pub(super) fn connector(url: &str, authority: Option<&Path>) -> Result<Connect> {
    let mut config: Config = url.parse().map_err(failed)?;
    // Left to "prefer", anyone on the network could strip the encryption.
    if config.get_ssl_mode() == SslMode::Prefer {
        let plain = authority.is_none() && is_local(&config);
        config.ssl_mode(if plain { SslMode::Disable } else { SslMode::Require });
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(LOCK_TIMEOUT);
    }
    let tls = MakeRustlsConnect::new(tls::database_config(authority)?);
    // A server that hangs must not keep its locks, and a commit must not be acknowledged early.
    let settings = format!(
        "SET lock_timeout = {}; SET idle_in_transaction_session_timeout = '120s';
         SELECT set_config('synchronous_commit', 'on', false)
         WHERE current_setting('synchronous_commit') = 'off'",
        LOCK_TIMEOUT.as_millis()
    );
    Ok(Box::new(move || {
        let mut client = config.connect(tls.clone()).map_err(failed)?;
        client.batch_execute(&settings).map_err(failed)?;
        let statements = HashMap::new();
        Ok(Box::new(Postgres { client, statements }))
    }))
}

fn is_local(config: &Config) -> bool {
    let local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

impl Postgres {
    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(sql).map_err(failed)?;
        self.statements.insert(sql.into(), statement.clone());
        Ok(statement)
    }
}

impl Connection for Postgres {
    fn begin(&mut self, intent: Intent) -> Result<()> {
        let Intent::Write(id) = intent else {
            return self.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
        };
        // At this level, each statement after the lock sees what its last holder wrote.
        self.script("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        // Clients choose their streams' ids, so a bare prefix would let one take another's lock.
        let hash = envelope::Id::derive("lock", id.as_bytes());
        let lock = i64::from_le_bytes(std::array::from_fn(|i| hash.as_bytes()[i]));
        self.execute("SELECT pg_advisory_xact_lock($1)", &params![lock])?;
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.client.batch_execute(sql).map_err(failed)
    }

    fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        let statement = self.prepare(sql)?;
        let changed = self.client.execute(&statement, &bind(params));
        changed.map_err(failed)
    }

    fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Vec<Cell>>> {
        let statement = self.prepare(sql)?;
        let rows = self.client.query(&statement, &bind(params));
        let cells = |row: &postgres::Row| {
            let cell = |i: usize| match *row.columns()[i].type_() {
                Type::INT8 => row.try_get(i).map(Cell::Int),
                _ => row.try_get(i).map(Cell::Bytes),
            };
            (0..row.len()).map(|i| cell(i).map_err(failed)).collect()
        };
        rows.map_err(failed)?.iter().map(cells).collect()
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

fn failed(error: postgres::Error) -> Error {
    let contended = [SqlState::LOCK_NOT_AVAILABLE, SqlState::T_R_DEADLOCK_DETECTED];
    if error.code().is_some_and(|code| contended.contains(code)) {
        return busy();
    }
    let cause = error.source().map(|cause| format!(": {cause}"));
    Error::Server(format!("PostgreSQL: {error}{}", cause.unwrap_or_default()))
}
