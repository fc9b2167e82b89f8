//! How much a user stores.

use envelope::Id;
use service::db::Db;
use service::params;

use super::groups::put_member;
use crate::server::failure::Result;

pub(crate) fn streams(db: &mut Db, user: Id) -> Result<u64> {
    count(db, "SELECT count(*) FROM streams WHERE owner = $1", user)
}

/// The one block on a tree's top level has the number of its readings.
pub(crate) fn readings(db: &mut Db, user: Id) -> Result<u64> {
    let sql = "SELECT CAST(COALESCE(sum((
            SELECT readings FROM nodes WHERE nodes.stream = epochs.stream AND nodes.epoch = epochs.epoch
            ORDER BY level DESC LIMIT 1
        )), 0) AS BIGINT)
        FROM streams JOIN epochs ON epochs.stream = streams.id WHERE owner = $1";
    count(db, sql, user)
}

pub(crate) fn closed_sums(db: &mut Db, user: Id) -> Result<u64> {
    let sql = "SELECT count(*) FROM streams JOIN buckets ON buckets.stream = streams.id
        WHERE owner = $1";
    count(db, sql, user)
}

pub(crate) fn groups(db: &mut Db, user: Id) -> Result<u64> {
    count(db, "SELECT count(*) FROM members WHERE member = $1", founder(user))
}

pub(crate) fn add_group(db: &mut Db, user: Id, group: Id) -> Result<()> {
    put_member(db, group, founder(user), &[])
}

/// The id under which `members` lists the groups that `user` founded. Their own would not do: they can
/// leave a group, and strangers can admit them to others. No key has this id, so it gives no right.
fn founder(user: Id) -> Id {
    Id::derive("cloud founder", user.as_bytes())
}

fn count(db: &mut Db, sql: &str, id: Id) -> Result<u64> {
    Ok(db.first(sql, &params![id.as_bytes()])?.unwrap_or(0))
}
