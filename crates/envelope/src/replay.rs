//! The memory of which messages have been accepted.

use alloc::collections::{BTreeSet, BinaryHeap};
use core::cmp::Reverse;
use core::convert::Infallible;

use crate::Id;

/// Remembers accepted messages until they are too old to be accepted anyway.
///
/// A store that forgets on a restart allows replay until the window has passed, and so does
/// widening the window of a store that is in use.
pub trait ReplayStore {
    /// A failure of the store itself.
    type Error;

    /// Records `entry` unless its digest is there, in one atomic step. An entry may be dropped
    /// only once `now` is past its [`ReplayEntry::keep_until`], never to make room.
    ///
    /// With a database, implement this on the transaction that acts on the message, so that a
    /// crash keeps both or neither.
    ///
    /// # Errors
    ///
    /// Only if the store itself fails. The message is then not accepted, so retrying is safe
    /// whether or not the entry was kept.
    fn record(&mut self, entry: ReplayEntry, now: u64) -> Result<Recorded, Self::Error>;
}

/// A message that has passed every other check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplayEntry {
    pub(crate) sender: Id,
    pub(crate) digest: [u8; 32],
    pub(crate) keep_until: u64,
}

impl ReplayEntry {
    /// Who signed it, for a store that gives each sender a quota.
    pub fn sender(&self) -> Id {
        self.sender
    }

    /// What identifies it.
    pub fn digest(&self) -> [u8; 32] {
        self.digest
    }

    /// The last time at which it is fresh.
    pub fn keep_until(&self) -> u64 {
        self.keep_until
    }
}

/// A replay store's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recorded {
    /// The entry was not there, and now is.
    New,
    /// The entry was there, or may have been.
    Seen,
    /// There is no room.
    Full,
}

/// A bounded replay store for one process.
#[derive(Clone, Debug)]
pub struct MemoryReplayStore {
    capacity: usize,
    digests: BTreeSet<[u8; 32]>,
    by_expiry: BinaryHeap<Reverse<(u64, [u8; 32])>>,
    /// The latest expiry that has been dropped. If the clock steps back, such a message is fresh again.
    forgotten: Option<u64>,
}

impl MemoryReplayStore {
    /// A store that holds up to `capacity` live messages, and refuses more.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, digests: BTreeSet::new(), by_expiry: BinaryHeap::new(), forgotten: None }
    }
}

impl ReplayStore for MemoryReplayStore {
    type Error = Infallible;

    fn record(&mut self, entry: ReplayEntry, now: u64) -> Result<Recorded, Infallible> {
        while let Some(&Reverse((keep_until, digest))) = self.by_expiry.peek()
            && keep_until < now
        {
            self.by_expiry.pop();
            self.digests.remove(&digest);
            self.forgotten = Some(keep_until);
        }
        if Some(entry.keep_until) <= self.forgotten || self.digests.contains(&entry.digest) {
            return Ok(Recorded::Seen);
        }
        if self.digests.len() >= self.capacity {
            return Ok(Recorded::Full);
        }
        self.digests.insert(entry.digest);
        self.by_expiry.push(Reverse((entry.keep_until, entry.digest)));
        Ok(Recorded::New)
    }
}
