//! Whole rounds, through the public API.

#![cfg(test)]

mod dishonest;
mod drop_outs;
mod numbers;
mod privacy;
mod restarts;
mod transport;
mod world;

use std::fmt::{Debug, Display};

#[track_caller]
fn refused<T: Debug>(result: Result<T, impl Display>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}
