//! This package only hosts the `biometric` example, so that trying the login compiles nothing else.
//! Depend on the crates under `crates/`.

#![forbid(unsafe_code)]
