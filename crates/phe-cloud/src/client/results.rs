//! What goes into a stream, and what queries give back.

/// One value at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    time: i64,
    value: i64,
}

impl Reading {
    /// The `value` counts units of the stream's scale.
    pub fn new(time: i64, value: i64) -> Self {
        Self { time, value }
    }

    /// Its time.
    pub fn time(&self) -> i64 {
        self.time
    }

    /// Its value, in units of the stream's scale.
    pub fn value(&self) -> i64 {
        self.value
    }
}

/// The count and the exact sum of some readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub(super) count: u64,
    pub(super) sum: i128,
    pub(super) decimals: u32,
}

impl Summary {
    /// The number of readings.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Their sum, in units of 10^−[`decimals`](Self::decimals).
    pub fn sum(&self) -> i128 {
        self.sum
    }

    /// The stream's scale.
    pub fn decimals(&self) -> u32 {
        self.decimals
    }

    /// Their mean, with the scale applied. `None` if there are none.
    pub fn mean(&self) -> Option<f64> {
        let unit = 10f64.powf(self.decimals.into());
        (self.count > 0).then(|| self.sum as f64 / self.count as f64 / unit)
    }
}

/// The summary of one stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket {
    pub(super) start: i64,
    pub(super) summary: Summary,
}

impl Bucket {
    /// Its first time.
    pub fn start(&self) -> i64 {
        self.start
    }

    /// Its readings.
    pub fn summary(&self) -> Summary {
        self.summary
    }
}
