//! Each group's log, and its members' sealed keys. The groups' table is `rosters`.

use envelope::Id;
use service::db::Db;
use service::params;

use crate::protocol::field::{Blob, Codec};
use crate::protocol::group_log::GroupLog;
use crate::server::failure::{Result, damaged};

/// The entries of the group's log. There are none if there is no such group.
pub(crate) fn entries(db: &mut Db, group: Id) -> Result<Vec<Blob>> {
    let sql = "SELECT log FROM rosters WHERE id = $1";
    let entries: Option<Blob> = db.first(sql, &params![group.as_bytes()])?;
    entries.map_or(Ok(Vec::new()), |entries| Codec::decode(&entries).map_err(damaged))
}

/// `log` must be what replaying `entries` gives.
pub(crate) fn save(db: &mut Db, log: &GroupLog, entries: Vec<Blob>) -> Result<()> {
    let sql = "INSERT INTO rosters VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE
        SET generation = excluded.generation, keyless = excluded.keyless, log = excluded.log";
    let keyless = u32::from(log.address.is_none());
    db.execute(sql, &params![log.id.as_bytes(), log.generation, keyless, &entries.encode()])?;
    Ok(())
}

/// The keys that are sealed to `user`, if they are a member. A founder's are empty at first.
pub(crate) fn sealed_keys(db: &mut Db, group: Id, user: Id) -> Result<Option<Blob>> {
    let sql = "SELECT sealed_keys FROM members WHERE member = $1 AND roster = $2";
    Ok(db.first(sql, &params![user.as_bytes(), group.as_bytes()])?)
}

pub(crate) fn put_member(db: &mut Db, group: Id, member: Id, sealed_keys: &[u8]) -> Result<()> {
    let sql = "INSERT INTO members VALUES ($1, $2, $3)
        ON CONFLICT (member, roster) DO UPDATE SET sealed_keys = excluded.sealed_keys";
    db.execute(sql, &params![member.as_bytes(), group.as_bytes(), sealed_keys])?;
    Ok(())
}

pub(crate) fn remove_member(db: &mut Db, group: Id, member: Id) -> Result<()> {
    let sql = "DELETE FROM members WHERE member = $1 AND roster = $2";
    db.execute(sql, &params![member.as_bytes(), group.as_bytes()])?;
    Ok(())
}

/// Up to `limit` of the member's groups that await a new key, at random.
pub(crate) fn some_keyless(db: &mut Db, member: Id, limit: usize) -> Result<Vec<Id>> {
    let sql = "SELECT id FROM members JOIN rosters ON rosters.id = members.roster
        WHERE member = $1 AND keyless = 1 ORDER BY random() LIMIT $2";
    Ok(db.all(sql, &params![member.as_bytes(), limit])?.into_iter().map(Id::new).collect())
}
