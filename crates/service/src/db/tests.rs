//! The store on SQLite.

use std::time::Duration;

use tempfile::TempDir;

use super::{Db, Lock, Rows, Schema, Store, StoreOptions};
use crate::{Error, Result, lock, params};

const STEPS: [&str; 2] = [
    "CREATE TABLE t (a BIGINT NOT NULL, b BIGINT NOT NULL, PRIMARY KEY (a, b))",
    "CREATE TABLE u AS SELECT a FROM t",
];

fn open(folder: &TempDir, version: usize, fresh_id: u8) -> Result<Store> {
    let mut options = StoreOptions::new(folder.path().join("db"));
    options.timeout = Duration::from_millis(30);
    let schema = Schema { version_table: "about", migrations: &STEPS[..version], lock: Lock(0) };
    Store::open(&options, schema, [fresh_id; 16])
}

#[test]
fn a_migration_keeps_the_data_and_the_id_and_stops_older_servers() {
    let folder = tempfile::tempdir().unwrap();
    let old = open(&folder, 1, 1).unwrap();
    old.write(Lock(1), |db| db.execute("INSERT INTO t VALUES (5, 6)", &[])).unwrap();
    let new = open(&folder, 2, 2).unwrap();
    assert_eq!(new.deployment(), [1; 16]);
    assert_eq!(new.read(|db| db.all::<i64>("SELECT a FROM u", &[])).unwrap(), [5]);
    for error in [old.check_health().unwrap_err(), open(&folder, 1, 3).unwrap_err()] {
        assert!(error.to_string().contains("schema version 2"), "{error}");
    }
}

#[test]
fn a_deletion_of_several_statements_takes_just_the_first_rows_of_its_range() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, 1, 1).unwrap();
    let all: Vec<(i64, i64)> = (0..3).flat_map(|a| (0..12).map(move |b| (a, b))).collect();
    for most in [0, 1, 3, 4, 8, 9, 10, u64::MAX] {
        let work = |db: &mut Db| {
            db.execute("DELETE FROM t", &[])?;
            let rows: Vec<_> = all.iter().map(|&(a, b)| params![a, b]).collect();
            db.insert(["INSERT INTO t", ""], &rows)?;
            let (params, ends) = (&params![1_i64], params![2_i64, 10_i64]);
            let deleted =
                db.delete(Rows { table: "t", filter: "a = $1", params, column: "b", ends }, most)?;
            Ok::<_, Error>((
                deleted,
                db.all::<(i64, i64)>("SELECT a, b FROM t ORDER BY a, b", &[])?,
            ))
        };
        let (count, mut left) = (most.min(9), all.clone());
        left.drain(14..14 + count as usize);
        assert_eq!(store.write(Lock(1), work).unwrap(), (count, left));
    }
}

#[test]
fn a_busy_sqlite_keeps_its_connections_and_is_healthy() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, 1, 1).unwrap();
    let writer = rusqlite::Connection::open(folder.path().join("db")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(matches!(store.write(Lock(1), |_| Ok(())), Err(Error::Busy)));
    assert_eq!(lock(&store.pool.idle).len(), 1);
    store.check_health().unwrap();
}

#[test]
fn a_connection_that_takes_no_writes_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, 1, 1).unwrap();
    store.read(|db| db.all::<i64>("PRAGMA query_only = ON", &[])).unwrap();
    store.write(Lock(1), |db| db.execute("INSERT INTO t VALUES (5, 6)", &[])).unwrap();
}

#[test]
fn sqlite_flushes_the_drive() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, 1, 1).unwrap();
    let setting = |sql| store.read(|db| db.first::<u32>(sql, &[])).unwrap();
    assert_eq!(setting("PRAGMA synchronous"), Some(2));
    assert_eq!(setting("PRAGMA fullfsync"), Some(1));
}
