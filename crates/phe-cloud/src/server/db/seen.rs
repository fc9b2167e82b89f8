//! The requests that have been served, so that none is served twice.

use service::db::Db;
use service::{Result, params};

pub(crate) fn contains(db: &mut Db, digest: &[u8; 32]) -> Result<bool> {
    let sql = "SELECT keep_until FROM seen WHERE digest = $1";
    Ok(db.first::<u64>(sql, &params![digest])?.is_some())
}

/// Gives whether the request is new.
pub(crate) fn record(db: &mut Db, digest: &[u8; 32], keep_until: u64) -> Result<bool> {
    let sql = "INSERT INTO seen VALUES ($1, $2) ON CONFLICT DO NOTHING";
    Ok(db.execute(sql, &params![digest, keep_until])? > 0)
}

pub(crate) fn sweep(db: &mut Db, now: u64) -> Result<()> {
    db.execute("DELETE FROM seen WHERE keep_until < $1", &params![now]).map(drop)
}
