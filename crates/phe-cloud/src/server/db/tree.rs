//! One epoch's readings, under a B-tree of their sums.
//!
//! Level 0 holds the readings. A reading's place is its tag and then its serial number, so repeated
//! times are no special case. A block holds the sum of the level below from its own place up to the
//! next block's. Each level starts at the empty place, a block's place is also one on the level
//! below (from level 2 up), and the top level is one block.
//!
//! A block splits when it has too many children, whatever their places, so no order of insertion
//! unbalances the tree. The caller holds the stream's lock while it writes.

use std::collections::HashMap;

use ec_phe::{Ciphertext, Mode, RekeyToken};
use envelope::Id;
use fe_core::Stored;
use service::db::Db;

use super::nodes::{END, Node, Nodes, after};
use crate::protocol::field::Blob;
use crate::protocol::messages::{Row, Span, Tag};
use crate::server::ciphertexts::{add, decode, rekey_all};
use crate::server::failure::{Result, damaged};

/// A query decodes about this many sums on each level, and decoding is most of its time.
const MAX_CHILDREN: usize = 8;
const REKEY_PAGE: usize = 512;

pub(crate) struct Tree {
    nodes: Nodes,
}

/// What a query needs to know before it descends.
pub(crate) struct Outline {
    height: u32,
    /// The places of the first and the last reading.
    ends: Option<(Blob, Blob)>,
}

/// What has been added under one node.
struct Growth<M: Mode> {
    place: Blob,
    readings: u64,
    total: Ciphertext<M>,
    /// The new nodes on that node's level.
    nodes: usize,
}

/// The sums that this transaction has in hand, by their bytes, so that none is decoded twice.
type Known<M> = HashMap<Blob, Ciphertext<M>>;

/// The first place of a span, and the first past it.
pub(crate) fn places(span: &Span) -> (Blob, Blob) {
    (span.first.to_vec(), [&span.last[..], &[0xff; 9]].concat())
}

impl Tree {
    pub(super) fn new(stream: Id, epoch: u32) -> Self {
        Self { nodes: Nodes { stream, epoch } }
    }

    /// Adds readings, whose serial numbers start at `serial`. `values` are theirs, decoded.
    pub(crate) fn insert<M: Mode>(
        &self,
        db: &mut Db,
        serial: u64,
        rows: &[(Tag, Row)],
        values: &[Ciphertext<M>],
    ) -> Result<()> {
        let height = self.nodes.height(db)?;
        let (mut nodes, mut growth, mut known) = (Vec::new(), Vec::new(), Known::new());
        for (((tag, row), value), serial) in rows.iter().zip(values).zip(serial..) {
            let place = [&tag[..], &serial.to_be_bytes()].concat();
            known.insert(row.value.clone(), value.clone());
            growth.push(Growth {
                place: place.clone(),
                readings: 1,
                total: value.clone(),
                nodes: 1,
            });
            nodes.push(Node {
                place,
                readings: 1,
                children: 0,
                sealed_time: row.time.to_vec(),
                total: row.value.clone(),
            });
        }
        self.nodes.put(db, 0, &nodes)?;
        growth.sort_by_cached_key(|growth| growth.place.clone());
        for level in 1..=height {
            growth = self.absorb(db, level, growth, &mut known)?;
        }
        if growth.iter().any(|top| top.nodes > 0) {
            let mut level = height + 1;
            while self.rebuild(db, level, &[], END, &mut known)? > 1 {
                level += 1;
            }
        }
        Ok(())
    }

    /// Adds the growth of the level below to the blocks of `level`, and gives their own.
    fn absorb<M: Mode>(
        &self,
        db: &mut Db,
        level: u32,
        below: Vec<Growth<M>>,
        known: &mut Known<M>,
    ) -> Result<Vec<Growth<M>>> {
        let (mut below, mut grown) = (below.into_iter().peekable(), Vec::new());
        while let Some(mut growth) = below.next() {
            let mut block = self.block_at(db, level, &growth.place)?;
            let end = self.next_place(db, level, &block.place)?;
            while let Some(more) = below.next_if(|more| more.place < end) {
                growth.readings += more.readings;
                growth.nodes += more.nodes;
                growth.total = growth.total.checked_add(&more.total)?;
            }
            growth.place.clone_from(&block.place);
            block.children += growth.nodes;
            if block.children > MAX_CHILDREN {
                growth.nodes = self.rebuild(db, level, &block.place, &end, known)? - 1;
            } else {
                let old = (block.readings > 0).then(|| decode(&block.total));
                block.total = add(old.transpose()?, &growth.total)?.to_bytes();
                block.readings += growth.readings;
                self.nodes.put(db, level, &[block])?;
                growth.nodes = 0;
            }
            grown.push(growth);
        }
        Ok(grown)
    }

    /// Writes the blocks of `level` from `start` to `end` afresh, and gives their number.
    fn rebuild<M: Mode>(
        &self,
        db: &mut Db,
        level: u32,
        start: &[u8],
        end: &[u8],
        known: &mut Known<M>,
    ) -> Result<usize> {
        let all = self.nodes.between(db, level - 1, start, end, i64::MAX)?;
        let count = all.len().div_ceil(MAX_CHILDREN).max(1);
        let mut blocks = Vec::new();
        for index in 0..count {
            let children = &all[all.len() * index / count..all.len() * (index + 1) / count];
            let mut sum = None;
            for child in children.iter().filter(|child| child.readings > 0) {
                let total = known.remove(&child.total);
                sum = Some(add(sum, &total.map_or_else(|| decode(&child.total), Ok)?)?);
            }
            let total = sum.as_ref().map(Stored::to_bytes).unwrap_or_default();
            known.extend(sum.map(|sum| (total.clone(), sum)));
            let place = if index == 0 { start } else { &children[0].place };
            blocks.push(Node {
                place: place.to_vec(),
                readings: children.iter().map(|child| child.readings).sum(),
                children: children.len(),
                sealed_time: Blob::new(),
                total,
            });
        }
        self.nodes.put(db, level, &blocks)?;
        Ok(count)
    }

    /// Deletes the readings in `span`, or only the first `most`, and gives their number.
    pub(crate) fn delete<M: Mode>(
        &self,
        db: &mut Db,
        span: &Span,
        most: Option<u32>,
    ) -> Result<u64> {
        let ((start, mut end), height) = (places(span), self.nodes.height(db)?);
        if let Some(most) = most
            && let Some(last) = self.readings(db, &start, &end, most as usize)?.pop()
        {
            end = after(&last.place);
        }
        // No reading's place is `start` or `end`. A block at `start` is spared.
        let first = after(&start);
        let cut = |db: &mut Db, level: u32| self.nodes.delete(db, level, [&first, &end], u64::MAX);
        let deleted = cut(db, 0)?;
        if deleted == 0 {
            return Ok(0);
        }
        // Subtracting would add terms, so the blocks at the two edges are summed again.
        // Neither gains children: the last block that is cut hands its own to a block at `end`.
        let known = &mut Known::<M>::new();
        for level in 1..=height {
            let right = (cut(db, level)? > 0).then(|| end.clone());
            let left = self.block_at(db, level, &start)?.place;
            for place in right.into_iter().chain([left]) {
                let next = self.next_place(db, level, &place)?;
                self.rebuild(db, level, &place, &next, known)?;
            }
        }
        Ok(deleted)
    }

    /// Moves every reading and block to the token's new key.
    pub(crate) fn rekey<M: Mode>(&self, db: &mut Db, token: &RekeyToken<M>) -> Result<()> {
        for level in 0..=self.nodes.height(db)? {
            let mut start = Blob::new();
            loop {
                let mut nodes = self.nodes.between(db, level, &start, END, REKEY_PAGE as i64)?;
                let Some(last) = nodes.last() else { break };
                start = after(&last.place);
                nodes.retain(|node| node.readings > 0);
                rekey_all(token, nodes.iter_mut().map(|node| &mut node.total))?;
                self.nodes.put(db, level, &nodes)?;
            }
        }
        Ok(())
    }

    pub(crate) fn outline(&self, db: &mut Db) -> Result<Outline> {
        let first = self.nodes.between(db, 0, &[], END, 1)?.pop();
        let last = self.nodes.at_or_before(db, 0, END)?;
        Ok(Outline {
            height: self.nodes.height(db)?,
            ends: first.zip(last).map(|(first, last)| (first.place, last.place)),
        })
    }

    /// A few nodes that hold each reading in `span` once, and no other. None of them is empty.
    pub(crate) fn cover(&self, db: &mut Db, outline: &Outline, span: &Span) -> Result<Vec<Node>> {
        let ((start, end), mut nodes) = (places(span), Vec::new());
        if let Some((first, last)) = &outline.ends
            && start <= *last
            && end > *first
        {
            // With no reading beyond an edge, the blocks on that side count whole.
            let start = if start <= *first { &[] } else { &start[..] };
            let end = if end > *last { END } else { &end[..] };
            self.descend(db, outline.height, [&[], END], [start, end], &mut nodes)?;
        }
        Ok(nodes)
    }

    fn descend(
        &self,
        db: &mut Db,
        level: u32,
        [low, high]: [&[u8]; 2],
        [start, end]: [&[u8]; 2],
        found: &mut Vec<Node>,
    ) -> Result<()> {
        if level == 0 {
            found.extend(self.nodes.between(db, 0, low.max(start), high.min(end), i64::MAX)?);
            return Ok(());
        }
        let blocks = self.nodes.between(db, level, low, high, i64::MAX)?;
        let mut blocks = blocks.into_iter().peekable();
        while let Some(block) = blocks.next() {
            let next = blocks.peek().map_or(high, |next| &next.place);
            if block.readings == 0 || next <= start || *end <= *block.place {
                continue;
            }
            if *start <= *block.place && next <= end {
                found.push(block);
            } else {
                self.descend(db, level - 1, [&block.place, next], [start, end], found)?;
            }
        }
        Ok(())
    }

    /// The first `limit` readings from the place `start`, and before `end`.
    pub(crate) fn readings(
        &self,
        db: &mut Db,
        start: &[u8],
        end: &[u8],
        limit: usize,
    ) -> Result<Vec<Node>> {
        self.nodes.between(db, 0, start, end, limit as i64)
    }

    fn block_at(&self, db: &mut Db, level: u32, place: &[u8]) -> Result<Node> {
        let block = self.nodes.at_or_before(db, level, place)?;
        block.ok_or_else(|| damaged("a level has no first block"))
    }

    fn next_place(&self, db: &mut Db, level: u32, place: &[u8]) -> Result<Blob> {
        let next = self.nodes.between(db, level, &after(place), END, 1)?.pop();
        Ok(next.map_or_else(|| END.to_vec(), |next| next.place))
    }
}
