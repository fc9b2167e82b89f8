//! When a request is sent again, and after how long.

use std::thread::sleep;
use std::time::{Duration, SystemTime};

use crate::error::{Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A longer wait is for the caller to choose.
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// Why one attempt failed.
pub(super) struct Failure {
    error: Error,
    /// The least pause before another attempt. `None` if another would fare no better.
    pause: Option<Duration>,
}

impl Failure {
    /// A failure that may pass, with the answer's `Retry-After` if it has one.
    pub(super) fn passing(error: Error, retry_after: Option<&str>) -> Self {
        Self { error, pause: Some(retry_after.and_then(parse_pause).unwrap_or_default()) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, pause: None }
    }
}

/// The header holds a number of seconds, or a date.
fn parse_pause(retry_after: &str) -> Option<Duration> {
    match retry_after.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => {
            httpdate::parse_http_date(retry_after).ok()?.duration_since(SystemTime::now()).ok()
        }
    }
}

/// Makes an attempt, and up to `retries` more while its failures are of a kind that passes.
pub(super) fn retry<T>(retries: u32, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
    let mut failures = 0;
    loop {
        let Failure { error, pause } = match attempt() {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure,
        };
        match pause {
            Some(pause) if pause > MAX_PAUSE => {
                return Err(error.noting(format!("try again in {} s", pause.as_secs())));
            }
            Some(pause) if failures < retries => {
                sleep(pause.max(FIRST_PAUSE * 3u32.pow(failures.min(4))));
            }
            _ => return Err(error),
        }
        failures += 1;
    }
}
