//! The server's settings.

use super::messages::check_shift;
use crate::account::record::AttemptLimits;
use crate::error::Error;
use crate::template::layout::BITS;

/// The threshold is held in these parts of 1, so that the rule is exact.
pub(crate) const THRESHOLD_SCALE: i64 = 10_000;

/// What a server accepts. A change applies to existing enrolments too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    pub(crate) threshold: i64,
    pub(crate) min_overlap: u32,
    pub(crate) max_shift: u8,
    pub(crate) max_failures: u64,
    pub(crate) nonce_lifetime: u64,
}

impl Default for Policy {
    fn default() -> Self {
        Self::new()
    }
}

impl Policy {
    /// The default of each setting.
    pub const fn new() -> Self {
        Self {
            threshold: 3_500,
            min_overlap: 400,
            max_shift: 8,
            max_failures: 5,
            nonce_lifetime: 120,
        }
    }

    /// Sets τ, the distance below which a probe matches, to four decimals. The default is 0.35.
    pub fn with_threshold(self, distance: f64) -> Result<Self, Error> {
        let threshold = (distance * THRESHOLD_SCALE as f64).round() as i64;
        if !(1..THRESHOLD_SCALE / 2).contains(&threshold) {
            return Err(Error::Threshold(distance));
        }
        Ok(Self { threshold, ..self })
    }

    /// Sets η, the fewest jointly valid bits that can match, from 1 to 2048. The default is 400.
    pub fn with_min_overlap(self, min_overlap: u32) -> Result<Self, Error> {
        fe_core::Error::check_range("the least overlap", min_overlap.into(), 1..=BITS as u64)?;
        Ok(Self { min_overlap, ..self })
    }

    /// Sets how many columns the rotation search goes each way, up to 15. The default is 8.
    pub fn with_max_shift(self, max_shift: u8) -> Result<Self, Error> {
        check_shift(max_shift)?;
        Ok(Self { max_shift, ..self })
    }

    /// Sets how many failures in a row lock an enrolment, from 1 to 100. The default is 5.
    pub fn with_max_failures(self, max_failures: u64) -> Result<Self, Error> {
        fe_core::Error::check_range("the limit on failures", max_failures, 1..=100)?;
        Ok(Self { max_failures, ..self })
    }

    /// Sets the seconds in which a challenge must be answered, from 1 to 3600. The default is 120.
    pub fn with_nonce_lifetime(self, nonce_lifetime: u64) -> Result<Self, Error> {
        fe_core::Error::check_range("the nonce's lifetime", nonce_lifetime, 1..=3600)?;
        Ok(Self { nonce_lifetime, ..self })
    }

    /// The fewest jointly valid bits that can match.
    pub fn min_overlap(&self) -> u32 {
        self.min_overlap
    }

    /// The [`Account::failures`](crate::Account::failures) at which an enrolment is locked.
    pub fn max_failures(&self) -> u64 {
        self.max_failures
    }

    pub(crate) fn attempt_limits(&self) -> AttemptLimits {
        AttemptLimits { max_failures: self.max_failures, nonce_lifetime: self.nonce_lifetime }
    }
}
