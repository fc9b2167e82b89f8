//! A scratch database, and a way to look inside it that shares no code with the server.
//!
//! It is an SQLite file, or a fresh schema if `KEYHOLE_TEST_POSTGRES` holds a PostgreSQL URL.

use std::path::Path;

use postgres::NoTls;
use postgres::types::Type;
use rusqlite::types::ValueRef;

const TABLES: &str = "keyhole seen streams epochs nodes receipts buckets permits rosters members";

/// Each cell as bytes. An integer is its 8 bytes, most significant first.
pub type Rows = Vec<Vec<Vec<u8>>>;

pub struct Database {
    /// What a server is given.
    pub name: String,
}

pub struct Backup<'a>(&'a Database);

impl Backup<'_> {
    pub fn restore(&self) {
        self.0.for_each_table("DELETE FROM #; INSERT INTO # SELECT * FROM old_#;");
    }
}

impl Database {
    pub fn new(folder: &Path) -> Self {
        let Ok(url) = std::env::var("KEYHOLE_TEST_POSTGRES") else {
            let name = folder.join("cloud.db").to_str().unwrap().into();
            return Self { name };
        };
        let schema = format!("test_{:x}", rand::random::<u64>());
        let joint = if url.contains('?') { '&' } else { '?' };
        let name =
            format!("{url}{joint}options=-csearch_path%3D{schema}&application_name={schema}");
        let database = Self { name };
        database.execute(&format!("CREATE SCHEMA {schema}"));
        database
    }

    pub fn is_postgres(&self) -> bool {
        self.name.contains("://")
    }

    fn sqlite(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(&self.name).unwrap()
    }

    fn postgres(&self) -> postgres::Client {
        postgres::Client::connect(&self.name, NoTls).unwrap()
    }

    pub fn execute(&self, sql: &str) {
        if self.is_postgres() {
            self.postgres().batch_execute(sql).unwrap();
        } else {
            self.sqlite().execute_batch(sql).unwrap();
        }
    }

    /// Runs statements that write bytes as SQLite does, such as `X'00ff'`.
    pub fn load(&self, sql: &str) {
        self.execute(&sql.replace("X'", if self.is_postgres() { "'\\x" } else { "X'" }));
    }

    /// Copies every table, in place of any earlier backup.
    pub fn back_up(&self) -> Backup<'_> {
        self.for_each_table("DROP TABLE IF EXISTS old_#; CREATE TABLE old_# AS SELECT * FROM #;");
        Backup(self)
    }

    fn for_each_table(&self, sql: &str) {
        let all: String = TABLES.split(' ').map(|table| sql.replace('#', table)).collect();
        self.execute(&format!("BEGIN; {all} COMMIT"));
    }

    pub fn query(&self, sql: &str) -> Rows {
        if self.is_postgres() {
            let cells = |row: &postgres::Row| {
                let cell = |(i, column): (usize, &postgres::Column)| match *column.type_() {
                    Type::INT8 => row.get::<_, i64>(i).to_be_bytes().to_vec(),
                    _ => row.get(i),
                };
                row.columns().iter().enumerate().map(cell).collect()
            };
            return self.postgres().query(sql, &[]).unwrap().iter().map(cells).collect();
        }
        let connection = self.sqlite();
        let mut statement = connection.prepare(sql).unwrap();
        let width = statement.column_count();
        let rows = statement.query_map([], |row| {
            let cell = |i: usize| match row.get_ref_unwrap(i) {
                ValueRef::Integer(value) => value.to_be_bytes().to_vec(),
                other => other.as_bytes().unwrap().to_vec(),
            };
            Ok((0..width).map(cell).collect())
        });
        rows.unwrap().map(Result::unwrap).collect()
    }

    pub fn number(&self, sql: &str) -> i64 {
        i64::from_be_bytes(self.query(sql)[0][0][..].try_into().unwrap())
    }

    /// Every row of every table but the `skipped` ones.
    pub fn dump(&self, skipped: &[&str]) -> Rows {
        let tables = TABLES.split(' ').filter(|table| !skipped.contains(table));
        let mut rows: Rows =
            tables.flat_map(|table| self.query(&format!("SELECT * FROM {table}"))).collect();
        rows.sort();
        rows
    }

    /// Whether a server is inside a transaction that writes.
    pub fn is_being_written(&self) -> bool {
        if self.is_postgres() {
            let sql = "SELECT count(*) FROM pg_stat_activity WHERE backend_xid IS NOT NULL
                AND application_name = current_setting('application_name')";
            return self.number(sql) > 0;
        }
        let connection = self.sqlite();
        connection.busy_timeout(std::time::Duration::ZERO).unwrap();
        connection.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err()
    }
}
