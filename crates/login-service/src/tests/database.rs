//! A scratch database, reached by no code of the server's. It is an SQLite file, or a new schema if
//! `KEYHOLE_TEST_POSTGRES` holds a URL.

use std::path::Path;

use postgres::{NoTls, SimpleQueryMessage};
use rusqlite::types::Value;

const TABLES: [&str; 5] =
    ["login_deployment", "login_devices", "login_revocations", "login_commands", "login_copies"];

pub(super) struct Database(pub(super) String);

impl Database {
    pub(super) fn new(folder: &Path) -> Self {
        let Ok(url) = std::env::var("KEYHOLE_TEST_POSTGRES") else {
            return Self(folder.join("login.db").display().to_string());
        };
        let (schema, joint) = (rand::random::<u64>(), if url.contains('?') { '&' } else { '?' });
        let database = Self(format!("{url}{joint}options=-csearch_path%3Dlogin_{schema}"));
        database.execute(&format!("CREATE SCHEMA login_{schema}"));
        database
    }

    pub(super) fn is_postgres(&self) -> bool {
        self.0.contains("://")
    }

    pub(super) fn execute(&self, sql: &str) {
        if self.is_postgres() {
            postgres::Client::connect(&self.0, NoTls).unwrap().batch_execute(sql).unwrap();
        } else {
            rusqlite::Connection::open(&self.0).unwrap().execute_batch(sql).unwrap();
        }
    }

    /// Runs statements that write bytes as SQLite does, such as `X'00ff'`.
    pub(super) fn load(&self, sql: &str) {
        self.execute(&sql.replace("X'", if self.is_postgres() { "'\\x" } else { "X'" }));
    }

    /// Every row of every table, as text.
    pub(super) fn dump(&self) -> Vec<String> {
        let mut rows: Vec<String> =
            TABLES.iter().flat_map(|table| self.rows(&format!("SELECT * FROM {table}"))).collect();
        rows.sort();
        rows
    }

    pub(super) fn rows(&self, sql: &str) -> Vec<String> {
        if self.is_postgres() {
            let messages = postgres::Client::connect(&self.0, NoTls).unwrap().simple_query(sql);
            let print = |message| match message {
                SimpleQueryMessage::Row(row) => {
                    Some((0..row.len()).map(|i| format!("{:?}", row.get(i))).collect())
                }
                _ => None,
            };
            return messages.unwrap().into_iter().filter_map(print).collect();
        }
        let connection = rusqlite::Connection::open(&self.0).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        let width = statement.column_count();
        let rows = statement.query_map([], |row| {
            Ok((0..width).map(|i| format!("{:?}", row.get_unwrap::<_, Value>(i))).collect())
        });
        rows.unwrap().map(Result::unwrap).collect()
    }

    pub(super) fn back_up(&self) {
        self.execute(
            &TABLES.map(|it| format!("CREATE TABLE old_{it} AS SELECT * FROM {it};")).concat(),
        );
    }

    pub(super) fn restore(&self) {
        let refill = |it| format!("DELETE FROM {it}; INSERT INTO {it} SELECT * FROM old_{it};");
        self.execute(&TABLES.map(refill).concat());
    }

    /// Makes every change to a device fail, as a crash before the commit would, while `work` runs.
    pub(super) fn while_failing<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, end) = if self.is_postgres() {
            let start = "ALTER TABLE login_devices ADD CONSTRAINT failing CHECK (false) NOT VALID";
            (start, "ALTER TABLE login_devices DROP CONSTRAINT failing")
        } else {
            let start = "CREATE TRIGGER failing BEFORE UPDATE ON login_devices
                BEGIN SELECT RAISE(ABORT, 'failing'); END";
            (start, "DROP TRIGGER failing")
        };
        self.execute(start);
        let result = work();
        self.execute(end);
        result
    }
}
