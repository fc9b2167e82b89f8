//! Ranges of time, and the grid of buckets.

use std::ops::{Bound, Range, RangeBounds};

use crate::error::{Error, Result};
use crate::protocol::field::records;

/// The buckets of one call.
const MAX_BUCKETS: u64 = 1 << 20;
/// Both a bucket's number and the offset of its label are within this, so their sum can't overflow.
pub(crate) const MAX_NUMBER: i64 = 1 << 61;

records! {
    /// A range that isn't empty, ends included. An open end is the least or the greatest time.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Interval {
        pub(crate) first: i64,
        pub(crate) last: i64,
    }

    /// The one set of buckets whose sums a stream can share without its readings.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Grid {
        origin: i64,
        width: u64,
        min_count: u64,
    }
}

impl Interval {
    pub(crate) const ALL: Self = Self { first: i64::MIN, last: i64::MAX };

    /// `None` if `range` is empty. An end that it leaves open is that of `self`.
    pub(crate) fn select(self, range: &impl RangeBounds<i64>) -> Option<Self> {
        let first = match range.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(before) => before.checked_add(1)?,
            Bound::Unbounded => self.first,
        };
        let last = match range.end_bound() {
            Bound::Included(&last) => last,
            Bound::Excluded(end) => end.checked_sub(1)?,
            Bound::Unbounded => self.last,
        };
        (first <= last).then_some(Self { first, last })
    }

    pub(crate) fn covers(self, other: Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    /// Cuts `range` into pieces of `width`. The last may be shorter.
    pub(crate) fn cut(range: Range<i64>, width: u64) -> Result<Vec<Self>> {
        fe_core::Error::check_range("a bucket's width", width, 1..=u64::MAX)?;
        let length = if range.is_empty() { 0 } else { range.end.abs_diff(range.start) };
        let count = length.div_ceil(width);
        fe_core::Error::check_range("the number of buckets", count, 0..=MAX_BUCKETS)?;
        let piece = |index: u64| {
            let first = range.start.saturating_add_unsigned(index * width);
            let last = first.saturating_add_unsigned(width - 1).min(range.end - 1);
            Self { first, last }
        };
        Ok((0..count).map(piece).collect())
    }
}

impl Grid {
    /// Buckets of `width`, one of which starts at `origin`. One with fewer than `min_count`
    /// readings, which is at least 2, is never shared.
    pub fn new(origin: i64, width: u64, min_count: u64) -> Result<Self> {
        let grid = Self { origin, width, min_count };
        grid.check()?;
        Ok(grid)
    }

    /// The start of one bucket.
    pub fn origin(&self) -> i64 {
        self.origin
    }

    /// The length of each bucket.
    pub fn width(&self) -> u64 {
        self.width
    }

    /// The fewest readings of a closed bucket.
    pub fn min_count(&self) -> u64 {
        self.min_count
    }

    fn check(self) -> Result<()> {
        fe_core::Error::check_range("a bucket's width", self.width, 1..=u64::MAX)?;
        let name = "the fewest readings of a bucket";
        Ok(fe_core::Error::check_range(name, self.min_count, 2..=u64::MAX)?)
    }

    /// The labels of the first and the last bucket of `times`, which must be whole buckets. A label
    /// is a bucket's number plus a secret `offset`, so that the cloud can't tell the date from it.
    pub(crate) fn labels(self, offset: i64, times: Interval) -> Result<(i64, i64)> {
        let first = match times.first {
            i64::MIN => i64::MIN,
            first => self.label(offset, first)?,
        };
        let last = match times.last {
            i64::MAX => i64::MAX,
            last => self.label(offset, last + 1)?.saturating_sub(1),
        };
        Ok((first, last))
    }

    /// The label of the bucket that starts at `start`.
    pub(crate) fn label(self, offset: i64, start: i64) -> Result<i64> {
        // A grid that arrives in a grant has not been through `new`.
        self.check()?;
        let Self { origin, width, .. } = self;
        let (distance, width) = (i128::from(start) - i128::from(origin), i128::from(width));
        if distance % width != 0 {
            return Err(Error::NotAllowed(format!(
                "{start} is not on the stream's grid, whose buckets start at {origin} + {width}·n"
            )));
        }
        let number = i64::try_from(distance / width).ok();
        number
            .filter(|number| (-MAX_NUMBER..=MAX_NUMBER).contains(number))
            .and_then(|number| number.checked_add(offset))
            .ok_or_else(|| {
                Error::NotAllowed(format!("{start} is over 2^61 buckets from the origin"))
            })
    }

    /// Where the bucket with this label starts.
    pub(crate) fn start(self, offset: i64, label: i64) -> Option<i64> {
        let number = i128::from(label.checked_sub(offset)?);
        let distance = number.checked_mul(self.width.into())?;
        distance.checked_add(self.origin.into())?.try_into().ok()
    }
}
