//! This package only hosts Keyhole's examples, benchmarks and tests, but for the `biometric`
//! example. Depend on the crates under `crates/`.

#![forbid(unsafe_code)]

/// Compiles and runs the README's program as a test.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
