//! The rows of one epoch's tree, each at a level and a place.

use std::vec::IntoIter;

use envelope::Id;
use service::db::{Cell, Db, FromRow, Rows};
use service::params;

use crate::protocol::field::Blob;
use crate::protocol::messages::Tag;
use crate::server::failure::Result;

/// Past every place.
pub(super) const END: &[u8] = &[0xff; size_of::<Tag>() + 10];

pub(crate) struct Node {
    pub(crate) place: Blob,
    pub(crate) readings: u64,
    pub(super) children: usize,
    /// Empty in a block.
    pub(crate) sealed_time: Blob,
    /// Empty in a block that has lost all its readings.
    pub(crate) total: Blob,
}

pub(super) struct Nodes {
    pub(super) stream: Id,
    pub(super) epoch: u32,
}

/// The least place that comes after `place`.
pub(super) fn after(place: &[u8]) -> Blob {
    [place, &[0]].concat()
}

impl Nodes {
    /// The first `limit` nodes from `start`, and before `end`.
    pub(super) fn between(
        &self,
        db: &mut Db,
        level: u32,
        start: &[u8],
        end: &[u8],
        limit: i64,
    ) -> Result<Vec<Node>> {
        // SQLite compiles a statement again for each new limit, unless the limit is an expression.
        let sql = "SELECT place, readings, children, sealed_time, total FROM nodes
            WHERE stream = $1 AND epoch = $2 AND level = $3 AND place >= $4 AND place < $5
            ORDER BY place LIMIT CAST($6 AS BIGINT)";
        Ok(db.all(sql, &params![self.stream.as_bytes(), self.epoch, level, start, end, limit])?)
    }

    pub(super) fn at_or_before(
        &self,
        db: &mut Db,
        level: u32,
        place: &[u8],
    ) -> Result<Option<Node>> {
        let sql = "SELECT place, readings, children, sealed_time, total FROM nodes
            WHERE stream = $1 AND epoch = $2 AND level = $3 AND place <= $4
            ORDER BY place DESC LIMIT 1";
        Ok(db.first(sql, &params![self.stream.as_bytes(), self.epoch, level, place])?)
    }

    pub(super) fn height(&self, db: &mut Db) -> Result<u32> {
        let sql = "SELECT level FROM nodes WHERE stream = $1 AND epoch = $2
            ORDER BY level DESC LIMIT 1";
        Ok(db.first(sql, &params![self.stream.as_bytes(), self.epoch])?.unwrap_or(0))
    }

    pub(super) fn put(&self, db: &mut Db, level: u32, nodes: &[Node]) -> Result<()> {
        let sql = [
            "INSERT INTO nodes",
            "ON CONFLICT (stream, epoch, level, place) DO UPDATE
             SET readings = excluded.readings, children = excluded.children, total = excluded.total",
        ];
        let (stream, epoch, mut rows) = (self.stream.as_bytes(), self.epoch, Vec::new());
        for Node { place, readings, children, sealed_time, total } in nodes {
            rows.push(params![
                stream,
                epoch,
                level,
                place,
                *readings,
                *children,
                sealed_time,
                total
            ]);
        }
        Ok(db.insert(sql, &rows)?)
    }

    /// Deletes up to `most` nodes from `first` to `last`, both included, and gives their number.
    pub(super) fn delete(
        &self,
        db: &mut Db,
        level: u32,
        [first, last]: [&[u8]; 2],
        most: u64,
    ) -> Result<u64> {
        let rows = Rows {
            table: "nodes",
            filter: "stream = $1 AND epoch = $2 AND level = $3",
            params: &params![self.stream.as_bytes(), self.epoch, level],
            column: "place",
            ends: params![first, last],
        };
        Ok(db.delete(rows, most)?)
    }

    /// Deletes up to `most` nodes of any of the stream's epochs, and gives their number.
    pub(super) fn delete_all(db: &mut Db, stream: Id, most: u64) -> Result<u64> {
        let sql = "SELECT epoch FROM nodes WHERE stream = $1 ORDER BY epoch DESC LIMIT 1";
        let Some(last) = db.first::<u32>(sql, &params![stream.as_bytes()])? else { return Ok(0) };
        let mut deleted = 0;
        for nodes in (0..=last).map(|epoch| Self { stream, epoch }) {
            for level in 0..=nodes.height(db)? {
                deleted += nodes.delete(db, level, [&[], END], most - deleted)?;
            }
        }
        Ok(deleted)
    }
}

impl FromRow for Node {
    fn take(row: &mut IntoIter<Cell>) -> service::Result<Self> {
        let (place, readings, children, sealed_time, total) = FromRow::take(row)?;
        Ok(Self { place, readings, children, sealed_time, total })
    }
}
