//! Classifies encrypted images: `cargo run --release --example classify -- --help`.
//!
//! `crates/commands/src/classify/parties.rs` has every call that encrypts or decrypts.

use std::process::ExitCode;

use clap::Parser;
use commands::classify::{Arguments, run};
use commands::{Sample, SampleImages};

fn main() -> ExitCode {
    platform::console::exit(run(&Arguments::parse(), built_in).map(|()| ExitCode::SUCCESS))
}

/// A set's model, and the first 100 images of its test set, which `../data/README.md` credits.
fn built_in(sample: Sample) -> (&'static [u8], SampleImages) {
    match sample {
        Sample::Mnist => (
            include_bytes!("../data/mnist/model.safetensors"),
            SampleImages::new(
                include_bytes!("../data/mnist/images-idx3-ubyte.gz"),
                include_bytes!("../data/mnist/labels-idx1-ubyte"),
            ),
        ),
        Sample::FashionMnist => (
            include_bytes!("../data/fashion-mnist/model.safetensors"),
            SampleImages::new(
                include_bytes!("../data/fashion-mnist/images-idx3-ubyte.gz"),
                include_bytes!("../data/fashion-mnist/labels-idx1-ubyte"),
            ),
        ),
    }
}
