//! The protocol between devices, their owner, storage and analysts.

mod report;

pub use envelope::{Freshness, Id, SigningKey, VerifyingKey};
pub use report::Reporter;
