//! Exact output.

use std::fmt;

/// A number of units of 10^-decimals.
///
/// It displays with all its decimals, and that text is also a JSON number. Write it into JSON as
/// it is: a float would round it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    units: i128,
    decimals: u32,
}

impl Decimal {
    /// `units` × 10^-`decimals`.
    pub fn new(units: i128, decimals: u32) -> Self {
        Self { units, decimals }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = self.decimals as usize;
        let mut digits = format!("{:01$}", self.units.unsigned_abs(), decimals + 1);
        if decimals > 0 {
            digits.insert(digits.len() - decimals, '.');
        }
        f.pad_integral(self.units >= 0, "", &digits)
    }
}
