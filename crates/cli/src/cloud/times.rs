//! Times on the command line. In a stream, each is a number of microseconds since 1970.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, Span, SpanRelativeTo};
use phe_cloud::Grid;
use platform::console::Result;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

// No doc comment, which clap would take for the description of the command.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct Range {
    /// The first time of the range, in ISO 8601
    #[arg(long, value_name = "TIME", value_parser = parse)]
    pub(super) from: Option<i64>,
    /// The first time past the range
    #[arg(long, value_name = "TIME", value_parser = parse)]
    pub(super) to: Option<i64>,
}

impl Range {
    pub(super) fn checked(self) -> Result<Self> {
        match self.from.zip(self.to) {
            Some((from, to)) if from > to => {
                Err(format!("--from {} is after --to {}", show(from), show(to)).into())
            }
            _ => Ok(self),
        }
    }

    /// Refuses an end that lies inside a bucket.
    pub(super) fn check_whole_buckets(self, grid: Option<Grid>) -> Result<()> {
        for (flag, time) in [("--from", self.from), ("--to", self.to)] {
            let Some((time, grid)) = time.zip(grid) else { continue };
            let past =
                (i128::from(time) - i128::from(grid.origin())).rem_euclid(grid.width().into());
            if past != 0 {
                let (start, width) = (time.saturating_sub_unsigned(past as u64), show_width(grid));
                let (time, start) = (show(time), show(start));
                let cause = format!("{flag} {time} is inside the bucket of {width} from {start}");
                return Err(format!("{cause}; give a bucket's start").into());
            }
        }
        Ok(())
    }

    /// Such as " from 2024-05-06T00:00:00", with a space in front of each end that it has.
    pub(super) fn text(self) -> String {
        let end =
            |word: &str, time: Option<i64>| time.map(|time| format!(" {word} {}", show(time)));
        [end("from", self.from), end("until", self.to)].into_iter().flatten().collect()
    }
}

impl RangeBounds<i64> for Range {
    fn start_bound(&self) -> Bound<&i64> {
        self.from.as_ref().map_or(Bound::Unbounded, Bound::Included)
    }

    fn end_bound(&self) -> Bound<&i64> {
        self.to.as_ref().map_or(Bound::Unbounded, Bound::Excluded)
    }
}

impl From<RangeInclusive<i64>> for Range {
    fn from(times: RangeInclusive<i64>) -> Self {
        let from = Some(*times.start()).filter(|&first| first != i64::MIN);
        Self { from, to: times.end().checked_add(1) }
    }
}

/// Rounds down, which moves no reading across a bound that is a whole microsecond.
pub(super) fn micros(time: DateTime) -> i64 {
    time.duration_since(EPOCH).as_nanos().div_euclid(1000) as i64
}

pub(super) fn parse(text: &str) -> Result<i64, String> {
    let time = files::table::parse_time(text)?;
    match time.nanosecond() {
        0 => Ok(micros(time)),
        _ => Err("a time is at most as fine as a microsecond".into()),
    }
}

/// In ISO 8601. A time outside the calendar, which only a library can have stored, stays a number.
pub(super) fn show(time: i64) -> String {
    let civil = EPOCH.checked_add(SignedDuration::from_micros(time));
    civil.map_or_else(|_| time.to_string(), |civil| civil.to_string())
}

pub(super) fn parse_width(text: &str) -> Result<u64, &'static str> {
    let span = text.parse::<Span>();
    let width = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let micros = width.ok().and_then(|width| u64::try_from(width.as_micros()).ok());
    micros
        .filter(|&micros| micros > 0)
        .ok_or("expected a fixed length of time, such as 15m, 1h or 1d")
}

pub(super) fn show_width(grid: Grid) -> String {
    format!("{:#}", SignedDuration::from_micros(grid.width().try_into().unwrap_or(i64::MAX)))
}
