//! The keys that a query needs, whether its stream is the user's own or a shared one.

use ec_phe::ReceivingKey;

use super::client::Client;
use super::shared::Shared;
use crate::client::keys::data_key::{DataKey, receive};
use crate::client::keys::index::Index;
use crate::client::keys::note::Opening;
use crate::client::results::Summary;
use crate::client::time::{Grid, Interval};
use crate::error::{Error, Result};
use crate::protocol::messages::{Target, Total};

/// What a query reads. Both a stream's name and a [`Shared`] convert to it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Source<'a> {
    /// The user's own stream of this name.
    Own(&'a str),
    /// Another user's stream.
    Shared(&'a Shared),
}

impl<'a> From<&'a str> for Source<'a> {
    fn from(name: &'a str) -> Self {
        Self::Own(name)
    }
}

impl<'a> From<&'a String> for Source<'a> {
    fn from(name: &'a String) -> Self {
        Self::Own(name)
    }
}

impl<'a> From<&'a Shared> for Source<'a> {
    fn from(shared: &'a Shared) -> Self {
        Self::Shared(shared)
    }
}

pub(crate) struct View {
    pub(crate) target: Target,
    /// What an open end of a range stands for.
    pub(crate) times: Interval,
    /// The grid, and the offset of its labels.
    pub(crate) grid: Option<(Grid, i64)>,
    indexes: Option<Vec<Index>>,
    decimals: u32,
    opener: Opener,
}

enum Opener {
    Owner(Vec<DataKey>),
    Grantee(Box<ReceivingKey>),
}

impl Client {
    pub(crate) fn view(&mut self, source: Source<'_>) -> Result<View> {
        let received = match source {
            Source::Shared(shared) => shared.latest(),
            Source::Own(name) => {
                let owned = self.current(name)?;
                return Ok(View {
                    target: Target {
                        stream: owned.id,
                        epochs: owned.epochs.len() as u32,
                        grant: None,
                    },
                    times: Interval::ALL,
                    grid: owned.options.grid.map(|grid| (grid, owned.label_offset)),
                    indexes: Some(owned.indexes()),
                    decimals: owned.options.decimals,
                    opener: Opener::Owner(owned.epochs.iter().map(|it| it.data.clone()).collect()),
                });
            }
        };
        let (indexes, grid) = match &received.note.opening {
            Opening::Readings { indexes } => (Some(indexes.iter().map(Index::new).collect()), None),
            Opening::Aggregates { grid, label_offset } => (None, Some((*grid, *label_offset))),
        };
        Ok(View {
            target: Target {
                stream: received.stream,
                epochs: indexes.as_ref().map_or(0, Vec::len) as u32,
                grant: Some((received.grant, received.revision)),
            },
            times: received.note.times,
            grid,
            indexes,
            decimals: received.note.decimals,
            opener: Opener::Grantee(received.inbox.receiving.clone()),
        })
    }

    /// Runs a query, and runs it afresh if its grant changes under it.
    pub(super) fn query<T>(
        &mut self,
        source: Source<'_>,
        query: impl Fn(&mut Self, &View) -> Result<T>,
    ) -> Result<T> {
        let step = |client: &mut Self| {
            let view = client.view(source)?;
            query(client, &view)
        };
        self.until_current(step, |client| match source {
            Source::Shared(shared) => client.refresh(shared),
            Source::Own(_) => Ok(()),
        })
    }
}

impl View {
    pub(crate) fn indexes(&self) -> Result<&[Index]> {
        let rule = "this grant is of aggregates only: ask for its closed buckets";
        self.indexes.as_deref().ok_or_else(|| Error::not_allowed(rule))
    }

    /// Gives each ciphertext's number of readings, and its value.
    pub(super) fn decrypt(&self, epoch: u32, ciphertexts: &[&[u8]]) -> Result<Vec<(u64, i128)>> {
        match &self.opener {
            Opener::Grantee(key) => receive(key, ciphertexts),
            Opener::Owner(keys) => {
                let key = keys.get(epoch as usize);
                key.ok_or_else(|| Error::bad_reply("there is no such epoch"))?.decrypt(ciphertexts)
            }
        }
    }

    pub(super) fn summarise(&self, totals: &[Total]) -> Result<Vec<Summary>> {
        let none = Summary { count: 0, sum: 0, decimals: self.decimals };
        let (mut summaries, mut sums) = (vec![none; totals.len()], Vec::new());
        for (place, total) in totals.iter().enumerate() {
            sums.extend(total.sums.iter().map(|(epoch, sum)| (*epoch, place, &sum[..])));
        }
        // The ciphertexts of one key share their searches.
        sums.sort_by_key(|sum| sum.0);
        for sums in sums.chunk_by(|a, b| a.0 == b.0) {
            let ciphertexts: Vec<_> = sums.iter().map(|sum| sum.2).collect();
            // A sum has at most 2^32 terms, and a reply is too short for these to overflow.
            for (sum, (count, value)) in sums.iter().zip(self.decrypt(sums[0].0, &ciphertexts)?) {
                summaries[sum.1].count += count;
                summaries[sum.1].sum += value;
            }
        }
        if !summaries.iter().map(|it| it.count).eq(totals.iter().map(|it| it.count)) {
            return Err(Error::bad_reply("a sum doesn't have as many terms as its count"));
        }
        Ok(summaries)
    }
}
