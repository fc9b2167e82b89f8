//! How old, and how early, a message may be.

use crate::Error;

/// The window around the recipient's clock in which a message's time must lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Freshness {
    pub(crate) max_age: u64,
    max_ahead: u64,
}

impl Freshness {
    /// Allows messages up to `max_age` seconds old, and up to `max_ahead` seconds early.
    pub const fn new(max_age: u64, max_ahead: u64) -> Self {
        Self { max_age, max_ahead }
    }

    /// Checks a message's `time` against `now`. This alone allows replay inside the window.
    ///
    /// # Errors
    ///
    /// [`Error::Expired`] or [`Error::FromTheFuture`]. Nothing changes, so retrying is safe.
    pub fn check(self, time: u64, now: u64) -> Result<(), Error> {
        let (age, ahead) = (now.saturating_sub(time), time.saturating_sub(now));
        if age > self.max_age {
            let limit = self.max_age;
            return Err(Error::Expired { age, limit });
        }
        if ahead > self.max_ahead {
            let limit = self.max_ahead;
            return Err(Error::FromTheFuture { ahead, limit });
        }
        Ok(())
    }
}
