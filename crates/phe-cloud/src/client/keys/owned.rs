//! A stream as its owner's key file holds it. A change is saved there first, and then sent to the
//! cloud.

use ec_phe::Split;
use envelope::Id;
use rand::{CryptoRng, RngExt};

use super::data_key::DataKey;
use super::index::{Index, Secret};
use crate::client::access::{Access, Grantee};
use crate::client::time::{Grid, Interval, MAX_NUMBER};
use crate::error::{Error, Result};
use crate::protocol::field::records;
use crate::protocol::identity::Address;
use crate::protocol::limits::MAX_EPOCHS;
use crate::protocol::messages::{Mode, Settings, Span};

/// Enough to re-key every epoch of a full stream between two backups.
const MAX_RETIRED: usize = MAX_EPOCHS;

records! {
    /// What is fixed when a stream is made.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct StreamOptions {
        pub(crate) mode: Mode,
        pub(crate) split: Split,
        pub(crate) decimals: u32,
        pub(crate) grid: Option<Grid>,
    }

    #[derive(Clone)]
    pub(crate) struct Owned {
        pub(crate) name: String,
        pub(crate) id: Id,
        pub(crate) options: StreamOptions,
        /// Turns the names of batches into ids.
        pub(crate) batches: Secret,
        pub(crate) label_offset: i64,
        pub(crate) epochs: Vec<Epoch>,
        pub(crate) grants: Vec<OwnedGrant>,
        /// A revoked token opens the last epoch, and there is no room for another.
        pub(crate) exhausted: bool,
        pub(crate) revision: Id,
        /// The revision that the cloud last acknowledged.
        pub(crate) confirmed: Option<Id>,
        /// An epoch that is being re-keyed, and the key that the cloud may still have it under.
        pub(crate) retiring: Option<(u32, DataKey)>,
        /// The keys that re-keys have replaced, from the oldest. A backup is still under them.
        pub(crate) retired: Vec<DataKey>,
        /// How many revisions there have been.
        pub(crate) serial: u64,
    }

    #[derive(Clone)]
    pub(crate) struct Epoch {
        pub(crate) data: DataKey,
        pub(crate) index: Secret,
    }

    /// A grant, as its owner's key file holds it.
    #[derive(Clone)]
    pub(crate) struct OwnedGrant {
        pub(crate) id: Id,
        pub(crate) grantee: Grantee,
        pub(crate) access: Access,
        pub(crate) times: Interval,
        pub(crate) holder: Holder,
    }

    /// A user's or a group's keys, as they were verified.
    #[derive(Clone, PartialEq)]
    pub(crate) struct Holder {
        pub(crate) id: Id,
        /// Of a group's key. 0 for a user.
        pub(crate) generation: u64,
        /// `None` while a group awaits a new key. The cloud then has no token for it.
        pub(crate) address: Option<Address>,
    }
}

impl StreamOptions {
    /// Whole numbers of the size that `split` gives, and no grid. Each 16 bits cost as much again.
    pub fn new(mode: Mode, split: Split) -> Self {
        Self { mode, split, decimals: 0, grid: None }
    }

    /// Sets the scale: values count units of 10^−`decimals`. At most 18.
    #[must_use]
    pub fn with_decimals(self, decimals: u32) -> Self {
        Self { decimals, ..self }
    }

    /// Sets the buckets for grants of aggregates. With a grid, every grant is of whole buckets.
    #[must_use]
    pub fn with_grid(self, grid: Grid) -> Self {
        Self { grid: Some(grid), ..self }
    }

    /// Whether the stream can be shared.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The size of its values.
    pub fn split(&self) -> Split {
        self.split
    }

    /// Its scale.
    pub fn decimals(&self) -> u32 {
        self.decimals
    }

    /// Its buckets, if it has any.
    pub fn grid(&self) -> Option<Grid> {
        self.grid
    }
}

impl Owned {
    pub(crate) fn new(name: &str, options: StreamOptions, rng: &mut impl CryptoRng) -> Self {
        let mut stream = Self {
            name: name.into(),
            id: Id::new(rng.random()),
            options,
            batches: Secret::generate(rng),
            label_offset: rng.random_range(-MAX_NUMBER..MAX_NUMBER),
            epochs: Vec::new(),
            grants: Vec::new(),
            exhausted: false,
            revision: Id::new(rng.random()),
            confirmed: None,
            retiring: None,
            retired: Vec::new(),
            serial: 1,
        };
        stream.start_epoch(rng);
        stream
    }

    pub(crate) fn check(&self) -> Result<(), fe_core::Error> {
        let epochs = self.epochs.len() as u64;
        fe_core::Error::check_range("the number of epochs", epochs, 1..=MAX_EPOCHS as u64)?;
        if self.retiring.as_ref().is_some_and(|(epoch, _)| u64::from(*epoch) >= epochs) {
            return Err(fe_core::Error::invalid("the epoch being re-keyed doesn't exist"));
        }
        fe_core::Error::check_range("the number of decimals", self.options.decimals.into(), 0..=18)
    }

    /// Puts later readings under keys that nothing made so far leads to. A revocation must never
    /// fail, so with no room for an epoch it is the appends that stop.
    pub(crate) fn start_epoch(&mut self, rng: &mut impl CryptoRng) {
        if self.epochs.len() == MAX_EPOCHS {
            self.exhausted = true;
        } else {
            self.epochs.push(Epoch {
                data: DataKey::generate(self.options.mode, rng),
                index: Secret::generate(rng),
            });
        }
    }

    /// Notes that the cloud holds this revision.
    pub(crate) fn confirm(&mut self) {
        self.confirmed = Some(self.revision);
        self.retired.extend(self.retiring.take().map(|(_, key)| key));
        self.retired.drain(..self.retired.len().saturating_sub(MAX_RETIRED));
    }

    pub(crate) fn is_confirmed(&self) -> bool {
        self.confirmed == Some(self.revision)
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings {
            mode: self.options.mode,
            split: self.options.split,
            min_count: self.options.grid.map(|grid| grid.min_count()),
        }
    }

    pub(crate) fn grid(&self) -> Result<Grid> {
        let rule = || format!("the stream {:?} was made with no grid", self.name);
        self.options.grid.ok_or_else(|| Error::NotAllowed(rule()))
    }

    pub(crate) fn indexes(&self) -> Vec<Index> {
        self.epochs.iter().map(|epoch| Index::new(&epoch.index)).collect()
    }
}

/// The span of `times` in each epoch.
pub(crate) fn spans(indexes: &[Index], times: Interval) -> Vec<Span> {
    indexes.iter().map(|index| index.span(times)).collect()
}
