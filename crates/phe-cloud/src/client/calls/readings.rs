//! Single readings. As with sums, a query fetches all its pages before it decrypts any.

use std::ops::RangeBounds;

use super::client::Client;
use super::view::{Source, View};
use crate::client::results::Reading;
use crate::error::{Error, Result};
use crate::protocol::field::Blob;
use crate::protocol::limits::MAX_BATCH;
use crate::protocol::messages::Readings;

/// A reading whose value is still encrypted.
pub(super) struct Fetched {
    pub(super) time: i64,
    epoch: u32,
    value: Blob,
}

impl Client {
    /// The readings in `range`, by time, and those of one time as they were appended.
    pub fn readings<'a>(
        &mut self,
        source: impl Into<Source<'a>>,
        range: impl RangeBounds<i64>,
    ) -> Result<Vec<Reading>> {
        self.first_readings(source, range, usize::MAX)
    }

    /// The first `limit` of the [readings](Client::readings) in `range`, and any others that have the
    /// time of the last. To read a long stream in little memory, ask again from after that time until
    /// fewer than `limit` come.
    ///
    /// # Errors
    ///
    /// If `limit` is 0, or the cloud refuses or can't be reached. Repeating the call is safe.
    pub fn first_readings<'a>(
        &mut self,
        source: impl Into<Source<'a>>,
        range: impl RangeBounds<i64>,
        limit: usize,
    ) -> Result<Vec<Reading>> {
        fe_core::Error::check_range("the limit", limit as u64, 1..=u64::MAX)?;
        self.query(source.into(), |client, view| decrypt(view, client.rows(view, &range, limit)?))
    }

    /// The rows behind [`Client::first_readings`], in no useful order.
    pub(super) fn rows(
        &mut self,
        view: &View,
        range: &impl RangeBounds<i64>,
        limit: usize,
    ) -> Result<Vec<Fetched>> {
        let (indexes, mut rows) = (view.indexes()?, Vec::new());
        let Some(times) = view.times.select(range) else {
            return Ok(rows);
        };
        // No later row is wanted. The cloud isn't told, since that would tie the epochs' times together.
        let mut last = times.last;
        for (epoch, index) in (0..).zip(indexes) {
            let (target, span) = (view.target, index.span(times));
            let mut request = Readings { target, epoch, span, from: Blob::new() };
            loop {
                let (page, mut reached) = (self.call(&request)?, None);
                for row in page.rows {
                    let time = index.open(&row.time)?;
                    if !(times.first..=times.last).contains(&time) {
                        return Err(Error::bad_reply("a reading is outside the range"));
                    }
                    rows.push(Fetched { time, epoch, value: row.value });
                    reached = Some(time);
                }
                if rows.len() >= limit {
                    rows.sort_by_key(|row| row.time);
                    last = rows[limit - 1].time;
                    rows.retain(|row| row.time <= last);
                }
                match page.next {
                    None => break,
                    Some(_) if reached > Some(last) => break,
                    Some(next) if next > request.from && reached.is_some() => request.from = next,
                    Some(_) => return Err(Error::bad_reply("a page of readings leads nowhere")),
                }
            }
        }
        Ok(rows)
    }
}

/// Gives the readings by time, and those of one time as they were appended.
pub(super) fn decrypt(view: &View, mut rows: Vec<Fetched>) -> Result<Vec<Reading>> {
    let mut readings = Vec::with_capacity(rows.len());
    rows.sort_by_key(|row| row.epoch);
    for rows in rows.chunk_by(|a, b| a.epoch == b.epoch).flat_map(|rows| rows.chunks(MAX_BATCH)) {
        let values: Vec<_> = rows.iter().map(|row| &row.value[..]).collect();
        for (row, (terms, value)) in rows.iter().zip(view.decrypt(rows[0].epoch, &values)?) {
            if terms != 1 {
                return Err(Error::bad_reply("a row is not one reading"));
            }
            readings.push(Reading::new(row.time, value.try_into().map_err(Error::bad_reply)?));
        }
    }
    readings.sort_by_key(Reading::time);
    Ok(readings)
}
