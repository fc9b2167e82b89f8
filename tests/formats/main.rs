//! The stored formats and the protocols' messages, against the bytes of the first release.
//!
//! The files in `v1/` are never changed or made again. If a test here fails, the code has broken
//! what users hold: `docs/format.md` says how to add a version instead.

#![cfg(test)]

mod changes;
mod harness;
mod hostile;
mod registry;
mod uses;

const GOLDENS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/formats/v1");
