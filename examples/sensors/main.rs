//! Sums over many devices: `cargo run --release --example sensors -- --help`.
//!
//! `crates/commands/src/sensors/protocol.rs` has every call to the library.

use std::process::ExitCode;

use clap::Parser;
use commands::sensors::{Arguments, run};

fn main() -> ExitCode {
    platform::console::exit(run(&Arguments::parse()).map(|()| ExitCode::SUCCESS))
}
