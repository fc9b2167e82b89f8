//! The sums of closed buckets: a row for each bucket and epoch.

use envelope::Id;
use service::db::{Db, Rows};
use service::params;

use crate::protocol::field::Blob;
use crate::server::ciphertexts::Terms;
use crate::server::failure::Result;

/// What one epoch adds to a closed bucket.
pub(crate) struct ClosedSum<'a> {
    pub(crate) label: i64,
    pub(crate) epoch: u32,
    pub(crate) readings: u64,
    pub(crate) total: &'a [u8],
}

pub(crate) fn insert(db: &mut Db, stream: Id, sums: &[ClosedSum<'_>]) -> Result<()> {
    let rows =
        sums.iter().map(|it| params![stream.as_bytes(), it.label, it.epoch, it.readings, it.total]);
    Ok(db.insert(["INSERT INTO buckets", ""], &rows.collect::<Vec<_>>())?)
}

/// Each epoch's part of a bucket. There is none if the bucket is open.
pub(crate) fn terms(db: &mut Db, stream: Id, label: i64) -> Result<Vec<Terms>> {
    let sql = "SELECT epoch, readings, total FROM buckets WHERE stream = $1 AND label = $2";
    let terms = |(epoch, readings, total)| Terms { epoch, readings, totals: vec![total] };
    Ok(db.all(sql, &params![stream.as_bytes(), label])?.into_iter().map(terms).collect())
}

/// The first `limit` labels of closed buckets from `first` to `last`.
pub(crate) fn labels(
    db: &mut Db,
    stream: Id,
    [first, last]: [i64; 2],
    limit: usize,
) -> Result<Vec<i64>> {
    let sql = "SELECT DISTINCT label FROM buckets
        WHERE stream = $1 AND label >= $2 AND label <= $3 ORDER BY label LIMIT $4";
    Ok(db.all(sql, &params![stream.as_bytes(), first, last, limit])?)
}

/// The first `limit` of an epoch's labels from `first` on, each with its sum.
pub(crate) fn totals(
    db: &mut Db,
    stream: Id,
    epoch: u32,
    first: i64,
    limit: usize,
) -> Result<Vec<(i64, Blob)>> {
    let sql = "SELECT label, total FROM buckets
        WHERE stream = $1 AND epoch = $2 AND label >= $3 ORDER BY label LIMIT $4";
    Ok(db.all(sql, &params![stream.as_bytes(), epoch, first, limit])?)
}

pub(crate) fn set_total(
    db: &mut Db,
    stream: Id,
    epoch: u32,
    label: i64,
    total: &[u8],
) -> Result<()> {
    let sql = "UPDATE buckets SET total = $4 WHERE stream = $1 AND label = $2 AND epoch = $3";
    db.execute(sql, &params![stream.as_bytes(), label, epoch, total])?;
    Ok(())
}

pub(super) fn delete_all(db: &mut Db, stream: Id, most: u64) -> Result<u64> {
    let (params, ends) = (&params![stream.as_bytes()], params![i64::MIN, i64::MAX]);
    let rows = Rows { table: "buckets", filter: "stream = $1", params, column: "label", ends };
    Ok(db.delete(rows, most)?)
}
