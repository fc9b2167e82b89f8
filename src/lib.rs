//! This package only hosts Keyhole's examples and benchmarks. Depend on the crates under `crates/`.

#![forbid(unsafe_code)]
