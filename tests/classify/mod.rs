//! The `classify` and `train` examples, run as separate processes, and the shipped models.

#![cfg(test)]

mod classifying;
#[path = "../common/mod.rs"]
mod common;
mod scratch;
mod shipped;
mod training;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
