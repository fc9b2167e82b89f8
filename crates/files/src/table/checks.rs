//! Rows that would be counted twice: repeats and totals.

use jiff::civil::DateTime;

use super::layout::Row;
use super::{Arguments, Reading};
use crate::Decimal;
use crate::error::Fault;

pub(super) fn mark_repeats(readings: &mut [Reading], rows: &[Row]) {
    // Whole numbers are much faster to sort than times.
    let key = |reading: &Reading, row: &Row| {
        let time = reading.time.duration_since(DateTime::MIN);
        let rest = (time.subsec_nanos() as u64) << 32 | u64::from(reading.device);
        Some((time.as_secs(), rest, reading.value?, row.others))
    };
    let mut keys = Vec::with_capacity(readings.len());
    for (index, (reading, row)) in readings.iter().zip(rows).enumerate() {
        keys.extend(key(reading, row).map(|key| (key, index)));
    }
    keys.sort_unstable();
    for pair in keys.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        readings[pair[1].1].is_repeat = true;
    }
}

#[derive(Clone, Copy, Default)]
struct Sum {
    units: i128,
    /// How many of its terms aren't 0.
    terms: usize,
}

/// Warns if a value of the last row is the sum of all the values above it, or of its device's.
/// `rounded` values were rounded, each by up to half a unit.
pub(super) fn total(readings: &[Reading], rounded: usize, arguments: &Arguments) -> Option<Fault> {
    let line = readings.last()?.line;
    let (above, last_row) = readings.split_at(readings.partition_point(|r| r.line < line));
    let devices = 1 + readings.iter().map(Reading::device).max()?;
    // The last is for all the devices.
    let mut sums = vec![Sum::default(); devices + 1];
    for reading in above {
        let value = reading.value.unwrap_or(0);
        for index in [reading.device(), devices] {
            sums[index].units += i128::from(value);
            sums[index].terms += usize::from(value != 0);
        }
    }
    last_row.iter().find_map(|reading| {
        let value = i128::from(reading.value?);
        let is_total = |sum: &Sum| {
            let slack = rounded.min(sum.terms + 1) as u128 / 2;
            sum.terms >= 2 && sum.units.abs_diff(value) <= slack
        };
        let sum = [sums[reading.device()], sums[devices]].into_iter().find(is_total)?;
        let (value, count) = (Decimal::new(value, arguments.decimals), sum.terms);
        let skipped = arguments.skip_last + 1;
        let cause = format!(
            "the last value, {value}, is the sum of {count} above it; \
             if this is a row of totals, give --skip-last {skipped}"
        );
        Some(Fault::at(line.into(), cause))
    })
}
