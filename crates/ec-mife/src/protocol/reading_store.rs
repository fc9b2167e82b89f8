//! Where storage keeps the m1s.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fe_core::SetupId;

/// A round's number, and its m1s by device.
pub type StoredRound = (u64, BTreeMap<usize, Vec<u8>>);

/// A table of m1s, with the key (epoch, round, device). Nothing in it is secret but who reported
/// when, and the analyst checks all that comes out.
///
/// # Errors
///
/// A method fails only if the store itself does. An `insert` that fails must leave either the whole
/// m1 or none of it, so that retrying is safe.
pub trait ReadingStore {
    /// A failure of the store itself.
    type Error;

    /// The m1 at this key.
    fn get(
        &self,
        epoch: SetupId,
        round: u64,
        device: usize,
    ) -> Result<Option<Vec<u8>>, Self::Error>;

    /// Stores `m1` durably if the key is free, and otherwise gives back what is there, in one atomic
    /// step.
    fn insert(
        &self,
        epoch: SetupId,
        round: u64,
        device: usize,
        m1: &[u8],
    ) -> Result<Option<Vec<u8>>, Self::Error>;

    /// The epoch's first round, from `round` on, that has any m1.
    fn first_from(&self, epoch: SetupId, round: u64) -> Result<Option<StoredRound>, Self::Error>;
}

type Table = BTreeMap<(SetupId, u64), BTreeMap<usize, Vec<u8>>>;

/// A store that ends with the process, and has no limit on its size.
#[derive(Default)]
pub struct MemoryReadingStore(Mutex<Table>);

impl MemoryReadingStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ReadingStore for MemoryReadingStore {
    type Error = Infallible;

    fn get(
        &self,
        epoch: SetupId,
        round: u64,
        device: usize,
    ) -> Result<Option<Vec<u8>>, Infallible> {
        Ok((self.table().get(&(epoch, round))).and_then(|reports| reports.get(&device).cloned()))
    }

    fn insert(
        &self,
        epoch: SetupId,
        round: u64,
        device: usize,
        m1: &[u8],
    ) -> Result<Option<Vec<u8>>, Infallible> {
        Ok(match self.table().entry((epoch, round)).or_default().entry(device) {
            Entry::Occupied(earlier) => Some(earlier.get().clone()),
            Entry::Vacant(place) => {
                place.insert(m1.to_vec());
                None
            }
        })
    }

    fn first_from(&self, epoch: SetupId, round: u64) -> Result<Option<StoredRound>, Infallible> {
        let table = self.table();
        let first = table.range((epoch, round)..=(epoch, u64::MAX)).next();
        Ok(first.map(|(&(_, round), reports)| (round, reports.clone())))
    }
}

impl std::fmt::Debug for MemoryReadingStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MemoryReadingStore").finish_non_exhaustive()
    }
}
