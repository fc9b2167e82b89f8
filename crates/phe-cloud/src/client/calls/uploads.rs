//! Adding those readings of an export that a stream lacks.
//!
//! The client compares the export with the stream itself, and keeps no record of earlier uploads. So
//! the result is right after a deletion, after a restored backup, and on another device.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::appends::{check_values, request_len};
use super::client::{ATTEMPTS, Client};
use super::readings::decrypt;
use crate::client::results::Reading;
use crate::error::{Error, Refusal, Result};

/// How many of the stream's ciphertexts are in memory at once.
const WINDOW: usize = 8192;

/// What [`Client::upload`] does about a clash: a time at which the stream has a value that the export
/// lacks, and the export has one that the stream lacks. That may be a correction or a second reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnClash {
    /// Fails with [`Error::Clash`], before anything is added.
    Refuse,
    /// Deletes the stream's readings at that time, and adds the export's.
    Replace,
    /// Adds the export's values beside the stream's.
    KeepBoth,
}

/// What [`Client::upload`] changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uploaded {
    added: u64,
    deleted: u64,
}

impl Uploaded {
    /// How many of the export's readings were added. The stream had the rest.
    pub fn added(&self) -> u64 {
        self.added
    }

    /// How many of the stream's readings [`OnClash::Replace`] deleted.
    pub fn deleted(&self) -> u64 {
        self.deleted
    }
}

/// What it takes for a stream to hold all of an export.
#[derive(Default)]
struct Plan {
    /// The times whose readings are deleted first.
    clashes: Vec<i64>,
    missing: Vec<Reading>,
}

impl Client {
    /// Adds those of `readings` that the stream lacks, so an export that has grown can be uploaded
    /// whole. A reading that the export has twice ends up in the stream twice.
    ///
    /// To compare them, it downloads the stream's readings between the export's first and last times,
    /// and decrypts those at the export's times. It calls `progress` with how many of `readings` the
    /// stream is known to hold.
    ///
    /// # Errors
    ///
    /// A value that doesn't fit the stream, or a refused [clash](OnClash), changes nothing. After any
    /// other error some readings may have been added, and repeating the call adds the rest. It gives up
    /// if another device keeps changing the stream within the export's times.
    pub fn upload(
        &mut self,
        stream: &str,
        readings: &[Reading],
        on_clash: OnClash,
        mut progress: impl FnMut(u64),
    ) -> Result<Uploaded> {
        let options = self.current(stream)?.options;
        check_values(options, readings)?;
        let (mut export, mut uploaded) = (readings.to_vec(), Uploaded { added: 0, deleted: 0 });
        export.sort_by_key(Reading::time);
        let Some((first, last)) = export.first().zip(export.last()) else {
            return Ok(uploaded);
        };
        let times = first.time()..=last.time();
        // The stream's count shows whether another writer has made the plan stale.
        'plan: for _ in 0..ATTEMPTS {
            let mut held = self.count(stream, times.clone())?;
            let plan = self.plan(stream, &export, on_clash, &mut progress)?;
            if self.count(stream, times.clone())? != held {
                continue;
            }
            for &time in &plan.clashes {
                let deleted = self.delete(stream, time..=time)?;
                held = held.saturating_sub(deleted);
                uploaded.deleted = uploaded.deleted.saturating_add(deleted);
            }
            let mut done = export.len() - plan.missing.len();
            for part in plan.missing.chunks(request_len(options)) {
                let after = self.append_once(stream, part, &times, held)?;
                uploaded.added += part.len() as u64;
                if after.checked_sub(held) != Some(part.len() as u64) {
                    continue 'plan;
                }
                (held, done) = (after, done + part.len());
                progress(done as u64);
            }
            return Ok(uploaded);
        }
        Err(Refusal::Conflict
            .because("another device keeps changing the stream within these times"))
    }

    fn plan(
        &mut self,
        stream: &str,
        export: &[Reading],
        on_clash: OnClash,
        progress: &mut impl FnMut(u64),
    ) -> Result<Plan> {
        let (mut plan, mut rest) = (Plan::default(), export);
        while let Some((first, last)) = rest.first().zip(rest.last()) {
            let (end, held) = self.query(stream.into(), |client, view| {
                let mut rows = client.rows(view, &(first.time()..=last.time()), WINDOW)?;
                let end = rows.iter().map(|row| row.time).max().filter(|_| rows.len() >= WINDOW);
                rows.retain(|row| rest.binary_search_by_key(&row.time, Reading::time).is_ok());
                Ok((end.unwrap_or(last.time()), decrypt(view, rows)?))
            })?;
            let (window, later) = rest.split_at(rest.partition_point(|it| it.time() <= end));
            for wanted in window.chunk_by(|a, b| a.time() == b.time()) {
                let from = &held[held.partition_point(|it| it.time() < wanted[0].time())..];
                let held = &from[..from.partition_point(|it| it.time() == wanted[0].time())];
                plan.compare(wanted, held, on_clash)?;
            }
            rest = later;
            progress((export.len() - rest.len() - plan.missing.len()) as u64);
        }
        Ok(plan)
    }

    /// Appends `part` to a stream that has `held` readings within `times`, and gives the new count.
    ///
    /// The batch is named after the part and that count. So if an upload was killed and its last request
    /// is still on its way, the next upload repeats that batch and doesn't double it.
    fn append_once(
        &mut self,
        stream: &str,
        part: &[Reading],
        times: &RangeInclusive<i64>,
        held: u64,
    ) -> Result<u64> {
        let name = self.file.stream(stream)?.batches.id("upload", |fields| {
            fields.u64(held);
            for reading in part {
                fields.i64(reading.time());
                fields.i64(reading.value());
            }
        });
        // A batch's receipt outlives its readings, so after a deletion it takes another name.
        let names = (0..ATTEMPTS).map(|number| format!("{name} {number}"));
        for name in names.chain([self.fresh_id().to_string()]) {
            self.append(stream, &name, part)?;
            let after = self.count(stream, times.clone())?;
            if after != held {
                return Ok(after);
            }
        }
        Err(Error::bad_reply("readings were acknowledged, but are not in the stream"))
    }
}

impl Plan {
    /// Takes in the export's and the stream's readings of one time.
    fn compare(&mut self, wanted: &[Reading], held: &[Reading], on_clash: OnClash) -> Result<()> {
        let mut unmatched = HashMap::<i64, usize>::new();
        held.iter().for_each(|reading| *unmatched.entry(reading.value()).or_default() += 1);
        let mut new = Vec::new();
        for reading in wanted {
            match unmatched.get_mut(&reading.value()) {
                Some(copies @ 1..) => *copies -= 1,
                _ => new.push(*reading),
            }
        }
        let clashes = !new.is_empty() && wanted.len() - new.len() < held.len();
        match on_clash {
            OnClash::Refuse if clashes => return Err(Error::Clash { time: new[0].time() }),
            OnClash::Replace if clashes => {
                self.clashes.push(wanted[0].time());
                self.missing.extend(wanted);
            }
            _ => self.missing.extend(new),
        }
        Ok(())
    }
}
