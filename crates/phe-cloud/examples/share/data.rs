//! The rows of a table, as readings whose times are microseconds since 1970.

use std::ops::Range;

use files::table;
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use phe_cloud::Reading;
use platform::console::Result;

/// Each takes the example about a millisecond.
const MAX_READINGS: usize = 1_000_000;
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// A time, and its value unless that is missing.
type Row = (DateTime, Option<i64>);

pub(crate) struct Data {
    pub(crate) readings: Vec<Reading>,
    /// The rows with an empty value.
    pub(crate) missing: usize,
    pub(crate) decimals: u32,
    pub(crate) from: Option<DateTime>,
    pub(crate) to: Option<DateTime>,
}

impl Data {
    pub(crate) fn new(
        rows: Vec<Row>,
        decimals: u32,
        from: Option<DateTime>,
        to: Option<DateTime>,
    ) -> Result<Self> {
        let reading = |&(time, value): &Row| Some(Reading::new(micros(time), value?));
        let readings: Vec<_> = rows.iter().filter_map(reading).collect();
        if readings.len() > MAX_READINGS {
            let found = readings.len();
            return Err(
                format!("there are {found} readings, and the limit is {MAX_READINGS}").into()
            );
        }
        Ok(Self { missing: rows.len() - readings.len(), readings, decimals, from, to })
    }

    pub(crate) fn range(&self) -> Range<i64> {
        self.from.map_or(i64::MIN, micros)..self.to.map_or(i64::MAX, micros)
    }

    /// The size of the values, in whole parts. The cloud sees it, so a real deployment takes it
    /// from the sensor's range and not from the data.
    pub(crate) fn bits(&self) -> u32 {
        let largest = self.readings.iter().map(|reading| reading.value().unsigned_abs()).max();
        let fits = |bits: &u32| largest <= Some(1 << (bits - 1));
        [16, 32, 48].into_iter().find(fits).unwrap_or(64)
    }

    pub(crate) fn plaintext_sum(&self) -> i128 {
        let range = self.range();
        let inside = self.readings.iter().filter(|reading| range.contains(&reading.time()));
        inside.map(|reading| i128::from(reading.value())).sum()
    }
}

/// Rounds down, which moves no reading across a bound that is a whole microsecond.
fn micros(time: DateTime) -> i64 {
    time.duration_since(EPOCH).as_nanos().div_euclid(1000) as i64
}

pub(crate) fn parse_bound(text: &str) -> Result<DateTime, String> {
    let time = table::parse_time(text)?;
    match time.nanosecond() {
        0 => Ok(time),
        _ => Err("a bound is at most as fine as a microsecond".into()),
    }
}

/// A pulse, each minute of a morning with a run in it.
pub(crate) fn demonstration(decimals: u32) -> Result<Vec<Row>> {
    let start = date(2024, 5, 6).at(6, 0, 0, 0);
    let row = |minute: i64| {
        let effort = (40 - (minute - 90).abs()).max(0);
        let pulse = 62 + 2 * effort + minute * 7 % 5;
        let value = pulse.checked_mul(10i64.pow(decimals));
        let value = value.ok_or("the built-in readings don't fit with so many --decimals")?;
        Ok((start + SignedDuration::from_mins(minute), Some(value)))
    };
    (0..360).map(row).collect()
}
