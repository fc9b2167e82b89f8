//! Trains a model for the classifier.
//!
//! Nothing is encrypted here. The last epochs compute with rounded weights, so that the model stays
//! accurate with small integers, whose small scores decrypt quickly.

mod destination;
mod network;
mod shift;
mod weights;

use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Parser, value_parser};
use files::idx::Images;
use platform::console::{InFile, Result, say};
use qfe::Params;
use qfe::classifier::{Model, best_class};
use serde_json::json;

use self::destination::Destination;
use self::network::{Network, Plan};
use crate::{SampleImages, progress};

/// How many of the built-in images a demonstration holds out.
const SAMPLE_HELD_OUT: usize = 20;
/// An f32 holds every integer up to this, with bits to spare for small updates.
const MAX_WEIGHT_BOUND: u32 = 1 << 16;

/// Trains a network with one hidden layer of squares, and saves it with integer weights. With no
/// arguments, a demonstration on a few built-in images.
///
/// The same arguments and files always give the same model. Bad input exits with 2.
#[derive(Debug, Parser)]
pub struct Arguments {
    /// Images, plain or gzipped
    #[arg(long, value_name = "IDX", requires_all = ["labels", "out"])]
    images: Option<PathBuf>,
    /// The images' classes, counted from 0
    #[arg(long, value_name = "IDX", requires = "images")]
    labels: Option<PathBuf>,
    /// The number of hidden values
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = value_parser!(u16).range(1..=Model::MAX_ROWS as i64))]
    hidden: u16,
    /// Scale pixels to the integers from 0 to B
    #[arg(long, value_name = "B", default_value_t = 4, value_parser = value_parser!(u64).range(1..=Model::MAX_INPUT_BOUND))]
    input_bound: u64,
    /// The largest weights of the first layer and of the second
    #[arg(long, value_name = "B1,B2", default_value = "7,7", value_parser = weight_bounds)]
    weight_bounds: [u32; 2],
    /// Where to save the model, as safetensors
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep the last N images out of training, and report the accuracy on them
    #[arg(long, value_name = "N")]
    hold_out: Option<usize>,
    /// Passes over the images with exact weights
    #[arg(long, value_name = "N", default_value_t = 30)]
    epochs: u16,
    /// Further passes with rounded weights
    #[arg(long, value_name = "N", default_value_t = 10)]
    rounded_epochs: u16,
    /// How often, in percent, an image of at least 16 × 16 is moved by one pixel before it is used
    #[arg(long, value_name = "PERCENT", default_value_t = 25, value_parser = value_parser!(u32).range(0..=100))]
    shift: u32,
    /// Seeds the first weights, the order of the images and their moves
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn weight_bounds(text: &str) -> Result<[u32; 2]> {
    let bound = |word: &str| {
        word.trim().parse().ok().filter(|bound| (1..=MAX_WEIGHT_BOUND).contains(bound))
    };
    let bounds =
        text.split_once(',').and_then(|(first, second)| Some([bound(first)?, bound(second)?]));
    Ok(bounds.ok_or(format!("expected two numbers from 1 to {MAX_WEIGHT_BOUND}, such as 7,7"))?)
}

/// Runs the command. With no `--images` it trains on `sample`, if the program has one. A file at
/// `--out` is overwritten only if `replace` is set.
///
/// # Errors
///
/// Bad input, or a failure to save. The file at `--out` is then as it was, so it is safe to try
/// again.
pub fn run(arguments: &Arguments, sample: Option<SampleImages>, replace: bool) -> Result<()> {
    let inputs = [&arguments.images, &arguments.labels].map(Option::as_deref);
    let destination = arguments
        .out
        .as_deref()
        .map(|out| Destination::new(out, replace, inputs.into_iter().flatten()))
        .transpose()?;
    let (images, held_out) = match &arguments.images {
        Some(path) => {
            (Images::open(path, arguments.labels.as_deref())?, arguments.hold_out.unwrap_or(0))
        }
        None => (
            sample.ok_or("training needs --images, --labels and --out")?.read()?,
            arguments.hold_out.unwrap_or(SAMPLE_HELD_OUT),
        ),
    };
    let (_, labels) = images.labels().ok_or("training needs --labels")?;
    let (len, used) = (images.count(), images.count().saturating_sub(held_out));
    if used == 0 {
        return Err(format!("--hold-out {held_out} leaves none of its {len} images to train on"))
            .in_file(images.path());
    }

    let start = Instant::now();
    let model = train(arguments, &images, labels, used)?;
    let seconds = start.elapsed().as_secs_f64();
    let bytes = model.to_safetensors()?;
    if let Some(destination) = destination {
        destination.write(&bytes)?;
    }

    let training = accuracy(&model, &images, labels, 0..used)?;
    let held_out =
        (used < len).then(|| accuracy(&model, &images, labels, used..len)).transpose()?;
    let (classes, out) =
        (model.output().len(), arguments.out.as_ref().map(|out| out.display().to_string()));
    if arguments.json {
        say(json!({
            "images": used,
            "hidden": arguments.hidden,
            "classes": classes,
            "training_accuracy": training,
            "held_out_accuracy": held_out,
            "seconds": seconds,
            "model_bytes": bytes.len(),
            "out": out,
        }))?;
        return Ok(());
    }
    say(format_args!(
        "Trained {} hidden values for {classes} classes, on {used} images of {}, in {seconds:.1} s.\n\
         With integer weights, the accuracy on those images is {:.2}%.",
        arguments.hidden,
        images.path().display(),
        100.0 * training
    ))?;
    if let Some(accuracy) = held_out {
        say(format_args!(
            "On the {} images held out, it is {:.2}%.",
            len - used,
            100.0 * accuracy
        ))?;
    }
    say(match out {
        Some(out) => format!("Saved {} bytes to {out}.", bytes.len()),
        None => {
            "Nothing was saved. For a useful model, pass --images, --labels and --out.".to_owned()
        }
    })?;
    Ok(())
}

/// Trains on the first `used` images.
fn train(arguments: &Arguments, images: &Images, labels: &[u8], used: usize) -> Result<Model> {
    let plan = Plan {
        inputs: 1 + images.height() * images.width(),
        hidden: arguments.hidden.into(),
        classes: 1 + usize::from(labels.iter().copied().fold(0, u8::max)),
        weight_bounds: arguments.weight_bounds,
        epochs: arguments.epochs.into(),
        rounded_epochs: arguments.rounded_epochs.into(),
        seed: arguments.seed,
    };
    let largest = largest_model(arguments.input_bound, &plan)
        .map_err(|error| format!("its images, --hidden, --input-bound and --weight-bounds allow a model that can't be used: {error}"))
        .in_file(images.path())?;

    let bar = progress::bar(Some((plan.epochs + plan.rounded_epochs) as u64), "epochs");
    let scale = (arguments.input_bound as f32).recip();
    let network = Network::train::<qfe::Error>(
        &plan,
        &labels[..used],
        |index, rng| {
            let pixels =
                shift::sometimes(images.pixels(index), images.width(), arguments.shift, rng);
            Ok(largest.input(&pixels)?.iter().map(|&x| x as f32 * scale).collect())
        },
        || bar.inc(1),
    )?;
    let [projection, output] = network.integers();
    Ok(Model::from_integers(arguments.input_bound, &projection, &output)?)
}

/// The model with every weight at its bound. If it is accepted then so is whatever training gives,
/// so no run is refused at its end.
fn largest_model(input_bound: u64, plan: &Plan) -> Result<Model> {
    if plan.inputs > Params::MAX_LENGTH {
        return Err(format!("an image may have at most {} pixels", Params::MAX_LENGTH - 1).into());
    }
    let [first, second] = plan.weight_bounds.map(i64::from);
    let (projection_row, output_row) = (vec![first; plan.inputs], vec![second; plan.hidden]);
    Ok(Model::from_integers(
        input_bound,
        &vec![&projection_row; plan.hidden],
        &vec![&output_row; plan.classes],
    )?)
}

fn accuracy(model: &Model, images: &Images, labels: &[u8], range: Range<usize>) -> Result<f64> {
    let mut right = 0;
    for index in range.clone() {
        let scores = model.scores(&model.input(images.pixels(index))?)?;
        right += usize::from(best_class(&scores) == Some(labels[index].into()));
    }
    Ok(right as f64 / range.len() as f64)
}
