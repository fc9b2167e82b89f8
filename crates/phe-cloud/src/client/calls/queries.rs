//! Counts and sums.
//!
//! A query fetches all its pages before it decrypts any. Otherwise the cloud could time each page's
//! decryption, or shift a value further on each page and count how many are asked for.

use std::ops::{Range, RangeBounds};

use super::client::Client;
use super::view::{Source, View};
use crate::client::keys::owned::spans;
use crate::client::results::{Bucket, Summary};
use crate::client::time::Interval;
use crate::error::{Error, Refusal, Result};
use crate::protocol::limits::{MAX_SPANS, MAX_SUMS};
use crate::protocol::messages::{ClosedBuckets, Sums, Total};

impl Client {
    /// The count, sum and mean of the readings in `range`. Under a grant, an open end is the
    /// grant's, and a range that reaches outside it is refused.
    pub fn sum<'a>(
        &mut self,
        source: impl Into<Source<'a>>,
        range: impl RangeBounds<i64>,
    ) -> Result<Summary> {
        self.query(source.into(), |client, view| {
            let total = client.total(view, &range, false)?;
            Ok(view.summarise(&[total])?[0])
        })
    }

    /// The number of readings in `range`, which takes no cryptography of values.
    pub fn count<'a>(
        &mut self,
        source: impl Into<Source<'a>>,
        range: impl RangeBounds<i64>,
    ) -> Result<u64> {
        self.query(source.into(), |client, view| Ok(client.total(view, &range, true)?.count))
    }

    /// The summary of each `width` of `range`, for up to 2^20 of them. The last may be shorter.
    pub fn buckets<'a>(
        &mut self,
        source: impl Into<Source<'a>>,
        range: Range<i64>,
        width: u64,
    ) -> Result<Vec<Bucket>> {
        let ranges = Interval::cut(range, width)?;
        self.query(source.into(), |client, view| {
            let mut totals = Vec::new();
            in_requests(&ranges, view.indexes()?.len(), |ranges| {
                totals.extend(client.totals(view, ranges, false)?);
                Ok(())
            })?;
            decrypt_buckets(view, ranges.iter().map(|times| times.first), &totals)
        })
    }

    /// The buckets in `range` that the owner has [closed](Client::close_buckets), as they were then.
    /// This is the one query of a grant of aggregates. The range must be whole buckets.
    pub fn closed_buckets<'a>(
        &mut self,
        source: impl Into<Source<'a>>,
        range: impl RangeBounds<i64>,
    ) -> Result<Vec<Bucket>> {
        self.query(source.into(), |client, view| {
            let rule = "closed buckets need a stream with a grid, or a grant of aggregates";
            let (grid, offset) = view.grid.ok_or_else(|| Error::not_allowed(rule))?;
            let (target, mut starts, mut totals) = (view.target, Vec::new(), Vec::new());
            let Some(times) = view.times.select(&range) else {
                return Ok(Vec::new());
            };
            let (mut first, last) = grid.labels(offset, times)?;
            loop {
                let page = client.call(&ClosedBuckets { target, first, last })?;
                let labels: Vec<_> = page.buckets.iter().map(|(label, _)| *label).collect();
                let expected =
                    first..=page.next.map_or(last, |next| last.min(next.saturating_sub(1)));
                let misplaced = || Error::bad_reply("a bucket is out of place");
                if !labels.is_sorted_by(|a, b| a < b)
                    || !labels.iter().all(|it| expected.contains(it))
                {
                    return Err(misplaced());
                }
                for (label, total) in page.buckets {
                    starts.push(grid.start(offset, label).ok_or_else(misplaced)?);
                    totals.push(total);
                }
                match page.next {
                    None => return decrypt_buckets(view, starts, &totals),
                    Some(next) if next > first && !labels.is_empty() => first = next,
                    Some(_) => return Err(Error::bad_reply("a page of buckets leads nowhere")),
                }
            }
        })
    }

    fn total(
        &mut self,
        view: &View,
        range: &impl RangeBounds<i64>,
        counts_only: bool,
    ) -> Result<Total> {
        // Even an empty range is sent, so that a grant that has ended never seems to work.
        let total = self.totals(view, view.times.select(range).as_slice(), counts_only)?.pop();
        Ok(total.unwrap_or(Total { count: 0, sums: Vec::new() }))
    }

    fn totals(
        &mut self,
        view: &View,
        ranges: &[Interval],
        counts_only: bool,
    ) -> Result<Vec<Total>> {
        let indexes = view.indexes()?;
        let totals = self.call(&Sums {
            target: view.target,
            counts_only,
            ranges: ranges.iter().map(|times| spans(indexes, *times)).collect(),
        })?;
        if totals.len() != ranges.len() {
            return Err(Error::bad_reply("there is not one sum for each range"));
        }
        Ok(totals)
    }
}

fn decrypt_buckets(
    view: &View,
    starts: impl IntoIterator<Item = i64>,
    totals: &[Total],
) -> Result<Vec<Bucket>> {
    let mut summaries = Vec::new();
    // A decoded ciphertext is much larger than its bytes.
    for totals in totals.chunks(MAX_SUMS) {
        summaries.extend(view.summarise(totals)?);
    }
    Ok(starts
        .into_iter()
        .zip(summaries)
        .map(|(start, summary)| Bucket { start, summary })
        .collect())
}

/// Sends `ranges` in as few requests as the cloud's limits allow.
pub(super) fn in_requests(
    mut ranges: &[Interval],
    epochs: usize,
    mut send: impl FnMut(&[Interval]) -> Result<()>,
) -> Result<()> {
    let mut size = (MAX_SPANS / epochs.max(1)).min(MAX_SUMS / 2);
    while !ranges.is_empty() {
        let (now, later) = ranges.split_at(size.min(ranges.len()));
        match send(now) {
            Ok(()) => ranges = later,
            Err(error) if error.refusal() == Some(Refusal::TooLarge) && now.len() > 1 => {
                size = now.len() / 2
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
