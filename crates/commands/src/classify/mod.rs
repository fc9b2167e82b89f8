//! Classifies encrypted images: `cargo run --release --example classify -- --help`.
//!
//! `parties.rs` has every call that encrypts or decrypts.

#[allow(dead_code, reason = "each example uses a part")]
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/idx.rs"]
mod idx;
mod parties;
#[path = "../common/progress.rs"]
mod progress;
mod report;
#[path = "../common/samples.rs"]
mod samples;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use qfe::classifier::Model;

use common::{InFile, Result, files};
use idx::Images;
use parties::Parties;
use report::Report;
use samples::Sample;

/// How many built-in images make a short account.
const SAMPLE_COUNT: usize = 3;

/// Encrypts images, and classifies them with a key that opens only their scores.
///
/// Bad input exits with 2.
#[derive(Parser)]
struct Cli {
    /// A safetensors model [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Images, plain or gzipped [default: the built-in ones]
    #[arg(long, value_name = "IDX")]
    images: Option<PathBuf>,
    /// The images' labels, to measure the accuracy
    #[arg(long, value_name = "IDX", requires = "images")]
    labels: Option<PathBuf>,
    /// Classify only the first N images [default: all of --images, or 3 built-in ones]
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
    /// Which model and images are the built-in ones
    #[arg(long, value_name = "SET", default_value = "mnist")]
    sample: Sample,
    /// Encrypt nothing, and print only the accuracy unless --json is given
    #[arg(long)]
    plaintext: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    common::exit(run(&Cli::parse()))
}

fn run(cli: &Cli) -> Result<ExitCode> {
    let (model, images) = load(cli)?;
    let default_count = if cli.images.is_some() { images.len() } else { SAMPLE_COUNT };
    let count = cli.count.map_or(default_count, usize::from).min(images.len());

    let mut report = Report::new(&images, count, cli.json);
    let parties = (!cli.plaintext).then(|| Parties::new(&model, count)).transpose()?;
    if let Some(parties) = &parties {
        report.setup(&model, parties)?;
    }
    for index in 0..count {
        let input = model.input(images.pixels(index))?;
        let expected = model.scores(&input)?;
        let Some(parties) = &parties else {
            report.plaintext(&expected);
            continue;
        };
        let outcome = parties
            .classify(&input)
            .map_err(|error| explain(index, &error))
            .in_file(&images.path)?;
        if outcome.scores != expected {
            return Err(format!(
                "image {index}: the decrypted scores differ from the plaintext ones"
            ))
            .in_file(&images.path);
        }
        if report.encrypted(&outcome, &expected)?.is_break() {
            break;
        }
    }
    report.finish()?;
    Ok(ExitCode::SUCCESS)
}

fn explain(index: usize, error: &qfe::Error) -> String {
    let remedy = match error {
        qfe::Error::SearchGaveUp { .. } => {
            "; here, quantise or train the model with smaller weight bounds or a smaller input bound"
        }
        _ => "",
    };
    format!("image {index}: {error}{remedy}")
}

/// Reads the model and the images, and checks that they fit before any work starts.
fn load(cli: &Cli) -> Result<(Model, Images)> {
    let (name, model) = match &cli.model {
        Some(path) => {
            let bytes = files::read(path, Model::MAX_FILE_LEN)?;
            (path.display().to_string(), Model::from_safetensors(&bytes).in_file(path)?)
        }
        None => {
            ("the built-in model".to_owned(), Model::from_safetensors(built_in_model(cli.sample))?)
        }
    };
    let images = match &cli.images {
        Some(path) => Images::open(path, cli.labels.as_deref())?,
        None => cli.sample.images()?,
    };

    let (height, width, pixels) = (images.height, images.width, model.pixels());
    if height * width != pixels {
        return Err(format!(
            "the images have {height} × {width} = {} pixels, but {name} takes {pixels}: its projection has {} columns, and the first is the bias",
            height * width,
            pixels + 1
        ))
        .in_file(&images.path);
    }
    let classes = model.output().len();
    if let Some((path, labels)) = images.labels()
        && let Some(index) = labels.iter().position(|&label| usize::from(label) >= classes)
    {
        let (label, last) = (labels[index], classes - 1);
        return Err(format!(
            "image {index} has the label {label}, but the classes of {name} are 0 to {last}"
        ))
        .in_file(path);
    }
    Ok((model, images))
}

fn built_in_model(sample: Sample) -> &'static [u8] {
    match sample {
        Sample::Mnist => include_bytes!("../data/mnist/model.safetensors"),
        Sample::FashionMnist => include_bytes!("../data/fashion-mnist/model.safetensors"),
    }
}
