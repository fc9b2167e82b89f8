//! Classifies encrypted images, with all three parties in one process.
//!
//! `parties.rs` has every call that encrypts or decrypts.

mod parties;
mod report;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Parser;
use files::idx::Images;
use platform::console::{InFile, Result};
use qfe::classifier::Model;

use self::parties::Parties;
use self::report::Report;
use crate::{Sample, SampleImages};

/// How many built-in images make a short account.
const SAMPLE_COUNT: usize = 3;

/// Encrypts images, and classifies them with a key that opens only their scores.
///
/// Bad input exits with 2.
#[derive(Debug, Parser)]
pub struct Arguments {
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

/// Runs the command. `built_in` gives a sample's model, in safetensors, and its images.
///
/// # Errors
///
/// Bad input. Nothing is stored, so it is safe to try again.
pub fn run(
    arguments: &Arguments,
    built_in: fn(Sample) -> (&'static [u8], SampleImages),
) -> Result<()> {
    let (model, images) = load(arguments, built_in(arguments.sample))?;
    let default_count = if arguments.images.is_some() { images.count() } else { SAMPLE_COUNT };
    let count = arguments.count.map_or(default_count, usize::from).min(images.count());

    let mut report = Report::new(&images, count, arguments.json);
    let parties = (!arguments.plaintext).then(|| Parties::new(&model, count)).transpose()?;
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
            .in_file(images.path())?;
        if outcome.scores != expected {
            return Err(format!(
                "image {index}: the decrypted scores differ from the plaintext ones"
            ))
            .in_file(images.path());
        }
        if report.encrypted(&outcome, &expected)?.is_break() {
            break;
        }
    }
    report.finish()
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
fn load(
    arguments: &Arguments,
    (sample_model, sample_images): (&[u8], SampleImages),
) -> Result<(Model, Images)> {
    let (name, model) = match &arguments.model {
        Some(path) => {
            let bytes = platform::fs::read(path, Model::MAX_FILE_LEN).in_file(path)?;
            (path.display().to_string(), Model::from_safetensors(&bytes).in_file(path)?)
        }
        None => ("the built-in model".to_owned(), Model::from_safetensors(sample_model)?),
    };
    let images = match &arguments.images {
        Some(path) => Images::open(path, arguments.labels.as_deref())?,
        None => sample_images.read()?,
    };

    let (height, width, pixels) = (images.height(), images.width(), model.pixels());
    if height * width != pixels {
        return Err(format!(
            "the images have {height} × {width} = {} pixels, but {name} takes {pixels}: its projection has {} columns, and the first is the bias",
            height * width,
            pixels + 1
        ))
        .in_file(images.path());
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
