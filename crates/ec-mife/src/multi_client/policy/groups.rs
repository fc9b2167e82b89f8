//! The devices, grouped by their column of weights.

use std::collections::HashMap;
use std::sync::Arc;

use fe_core::Error;
use fe_core::stored::{Reader, Writer};

/// Each device's group. Group 0 has the zero column, and the others are numbered in order of their
/// first device, so that equal groupings are equal values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Groups(Arc<[u32]>);

impl Groups {
    /// The grouping under no keys.
    pub(super) fn new(devices: usize) -> Self {
        Self(vec![0; devices].into())
    }

    /// The grouping with one more row of weights.
    pub(super) fn split(&self, row: impl IntoIterator<Item = i64>) -> Self {
        let mut numbers = HashMap::from([((0, 0), 0)]);
        let groups = self.0.iter().copied().zip(row).map(|column| {
            let next = numbers.len() as u32;
            *numbers.entry(column).or_insert(next)
        });
        Self(groups.collect())
    }

    /// The grouping under the rows of both.
    pub(super) fn with(&self, other: &Self) -> Self {
        self.split(other.0.iter().map(|&group| group.into()))
    }

    /// The first device in a nonzero group of fewer than `minimum`, and the size of that group.
    pub(super) fn first_below(&self, minimum: usize) -> Option<(usize, usize)> {
        let mut sizes = vec![0; self.0.len() + 1];
        self.0.iter().for_each(|&group| sizes[group as usize] += 1);
        let size = |group: u32| sizes[group as usize];
        let device = self.0.iter().position(|&group| group != 0 && size(group) < minimum)?;
        Some((device, size(self.0[device])))
    }

    /// Equal for clones, and quicker to compare than the contents.
    pub(super) fn address(&self) -> *const u32 {
        self.0.as_ptr()
    }

    pub(super) fn write(&self, body: &mut Writer<'_>) {
        self.0.iter().for_each(|&group| body.u32(group));
    }

    pub(super) fn read(devices: usize, body: &mut Reader<'_>) -> Result<Self, Error> {
        body.require(4 * devices as u64)?;
        let mut highest = 0;
        let groups = (0..devices).map(|_| match body.u32()? {
            group if group > highest + 1 => {
                Err(Error::invalid("the ledger's groups are not numbered in order"))
            }
            group => {
                highest = highest.max(group);
                Ok(group)
            }
        });
        groups.collect::<Result<_, _>>().map(Self)
    }
}
