//! Streams, and their epochs' keys.

use envelope::Id;
use service::db::Db;
use service::params;

use super::nodes::Nodes;
use super::tree::Tree;
use super::{buckets, grants, receipts};
use crate::protocol::field::{Blob, Codec};
use crate::protocol::messages::{Configure, Settings};
use crate::server::failure::{Result, damaged};

pub(crate) struct Stream {
    pub(crate) id: Id,
    pub(crate) owner: Id,
    pub(crate) revision: Id,
    pub(crate) serial: u64,
    pub(crate) settings: Settings,
    pub(crate) epochs: u32,
}

impl Stream {
    pub(crate) fn tree(&self, epoch: u32) -> Tree {
        Tree::new(self.id, epoch)
    }
}

pub(crate) fn find(db: &mut Db, id: Id) -> Result<Option<Stream>> {
    let sql = "SELECT owner, revision, serial, settings, epochs FROM streams WHERE id = $1";
    let stream = |(owner, revision, serial, settings, epochs): (_, _, _, Blob, _)| {
        let settings = Settings::decode(&settings).map_err(damaged)?;
        let (owner, revision) = (Id::new(owner), Id::new(revision));
        Ok(Stream { id, owner, revision, serial, settings, epochs })
    };
    db.first(sql, &params![id.as_bytes()])?.map(stream).transpose()
}

/// Writes the stream as `request` has it, with its grants and the epochs after its `old_epochs`.
pub(crate) fn save(db: &mut Db, owner: Id, old_epochs: u32, request: &Configure) -> Result<()> {
    let (id, revision) = (request.stream.as_bytes(), request.revision.as_bytes());
    let (settings, epochs) = (&request.settings.encode(), request.keys.len());
    let sql = "INSERT INTO streams VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE
        SET revision = excluded.revision, serial = excluded.serial, epochs = excluded.epochs";
    db.execute(sql, &params![id, owner.as_bytes(), revision, request.serial, settings, epochs])?;
    for (epoch, key) in request.keys.iter().enumerate().skip(old_epochs as usize) {
        db.execute("INSERT INTO epochs VALUES ($1, $2, $3, 0)", &params![id, epoch, key])?;
    }
    grants::replace(db, request.stream, &request.grants)
}

pub(crate) fn public_key(db: &mut Db, stream: Id, epoch: u32) -> Result<Blob> {
    let sql = "SELECT public_key FROM epochs WHERE stream = $1 AND epoch = $2";
    db.first(sql, &params![stream.as_bytes(), epoch])?.ok_or_else(|| damaged("an epoch is missing"))
}

pub(crate) fn public_keys(db: &mut Db, stream: Id) -> Result<Vec<Blob>> {
    let sql = "SELECT public_key FROM epochs WHERE stream = $1 ORDER BY epoch";
    Ok(db.all(sql, &params![stream.as_bytes()])?)
}

pub(crate) fn set_public_key(db: &mut Db, stream: Id, epoch: u32, key: &[u8]) -> Result<()> {
    let sql = "UPDATE epochs SET public_key = $3 WHERE stream = $1 AND epoch = $2";
    db.execute(sql, &params![stream.as_bytes(), epoch, key])?;
    Ok(())
}

/// Takes the epoch's next `count` serial numbers, and gives the first.
pub(crate) fn take_serials(db: &mut Db, stream: Id, epoch: u32, count: u64) -> Result<u64> {
    let sql = "UPDATE epochs SET appended = appended + $3 WHERE stream = $1 AND epoch = $2
        RETURNING appended - $3";
    let first = db.first(sql, &params![stream.as_bytes(), epoch, count])?;
    first.ok_or_else(|| damaged("an epoch is missing"))
}

/// Deletes the stream with its keys and grants, and about `most` rows of what it held. It gives
/// whether that was all. Nothing reads the rest, and another call deletes more of it.
pub(crate) fn delete(db: &mut Db, stream: Id, most: u64) -> Result<bool> {
    db.execute("DELETE FROM streams WHERE id = $1", &params![stream.as_bytes()])?;
    db.execute("DELETE FROM epochs WHERE stream = $1", &params![stream.as_bytes()])?;
    grants::replace(db, stream, &[])?;
    let mut left = most;
    for delete in [Nodes::delete_all, buckets::delete_all, receipts::delete_all] {
        left = left.saturating_sub(delete(db, stream, left)?);
    }
    Ok(left > 0)
}
