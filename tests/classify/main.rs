//! The `classify` and `train` examples, run as separate processes, and the shipped models.

#![cfg(test)]

mod classifying;
mod scratch;
mod shipped;
mod training;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
