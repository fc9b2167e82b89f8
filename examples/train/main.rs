//! Trains a model for `classify`: `cargo run --release --example train -- --help`.
//!
//! The training is in `crates/commands/src/train`.

use std::process::ExitCode;

use clap::Parser;
use commands::SampleImages;
use commands::train::{Arguments, run};

/// The first 100 images of MNIST's test set, which `../data/README.md` credits.
const DIGITS: SampleImages = SampleImages::new(
    include_bytes!("../data/mnist/images-idx3-ubyte.gz"),
    include_bytes!("../data/mnist/labels-idx1-ubyte"),
);

fn main() -> ExitCode {
    let replace = true;
    platform::console::exit(
        run(&Arguments::parse(), Some(DIGITS), replace).map(|()| ExitCode::SUCCESS),
    )
}
