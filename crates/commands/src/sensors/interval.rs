//! The length of a round.

use std::str::FromStr;

use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, Span, SpanRelativeTo};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const FIRST_MONDAY: DateTime = date(1970, 1, 5).at(0, 0, 0, 0);
const WEEK: i128 = SignedDuration::from_hours(7 * 24).as_nanos();

/// A positive number of nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval(i128);

impl Interval {
    /// The start of the round that holds `time`. Rounds count from the start of 1970, except that
    /// whole weeks start on a Monday.
    pub(super) fn start(self, time: DateTime) -> DateTime {
        let origin = if self.0 % WEEK == 0 { FIRST_MONDAY } else { EPOCH };
        let into_round = time.duration_since(origin).as_nanos().rem_euclid(self.0);
        time.saturating_sub(SignedDuration::from_nanos_i128(into_round))
    }
}

impl FromStr for Interval {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span: Span = (text.trim().parse())
            .map_err(|_| "expected a number and a unit, such as 10s, 30m, 1h, 1d or 1w")?;
        let length = (span.to_duration(SpanRelativeTo::days_are_24_hours()))
            .map_err(|_| "months and years have no fixed length; give days, such as 30d")?;
        length.is_positive().then_some(Self(length.as_nanos())).ok_or("it must be longer than 0")
    }
}
