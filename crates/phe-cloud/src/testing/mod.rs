//! The set-up that the tests inside this crate share with those outside it.

#![allow(missing_docs, missing_debug_implementations, reason = "it is only for Keyhole's tests")]
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a panic fails the test")]
#![allow(clippy::new_without_default, reason = "these start servers and make files")]

pub mod damage;
#[cfg(feature = "server")]
pub mod database;
#[cfg(feature = "server")]
pub mod world;
