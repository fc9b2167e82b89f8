//! The weighted mean of clients' arrays, with every role of `secagg` in one process.

use std::path::PathBuf;

use files::matrix::Array;
use platform::console::{InFile, Result, warn};
use secagg::simulation::Simulation;
use secagg::{Descriptor, Encoding, Group, Input};

use crate::progress;

// The flags of `keyhole aggregate`. Not a doc comment, which clap would take for the description of
// the whole command.
#[allow(missing_docs)]
#[derive(Debug, clap::Args)]
#[group(id = "clients")]
pub struct Arguments {
    /// An array for each client, all of one shape
    #[arg(required = true, value_name = "FILE.npy")]
    pub files: Vec<PathBuf>,
    /// Replace each value beyond ±C by that bound, and report how many there were
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    clip: f64,
    /// Round each value to this many bits, from 2 to 32
    #[arg(long, value_name = "N", default_value_t = 22)]
    bits: u32,
    /// A weight for each file, such as its client's number of examples
    #[arg(long, value_name = "W,…", value_delimiter = ',', allow_hyphen_values = true)]
    weights: Option<Vec<f64>>,
    /// The clients who drop out, counted from 0; their files are not read
    #[arg(long, value_name = "I,…", value_delimiter = ',')]
    absent: Vec<usize>,
    /// The size of the committee that helps the aggregator to unmask the sum: 4, 7, 10, …
    #[arg(long, value_name = "N", default_value_t = 4)]
    committee: usize,
}

/// What a round gave, and what it took.
#[derive(Debug)]
pub struct Outcome {
    /// The weighted mean, in the shape of the clients' arrays.
    pub mean: Array,
    /// The number of clients in it.
    pub clients: usize,
    /// How many of their values were clipped.
    pub clipped: usize,
    /// The length of one client's message.
    pub client_bytes: usize,
    /// The most that rounding can have moved a value of the mean.
    pub max_error: f64,
}

/// Runs one round. It holds one client's array at a time.
///
/// # Errors
///
/// Bad input. Nothing is stored, so it is safe to try again.
pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let Arguments { files, clip, bits, committee, .. } = arguments;
    let present = present(arguments)?;
    let weights = arguments.weights.as_ref().map(|all| whole_weights(all, &present, files.len()));
    let weights = weights.transpose().map_err(|error| format!("--weights: {error}"))?;
    Encoding::reals(*clip, 22).map_err(|error| format!("--clip: {error}"))?;
    let mut encoding = Encoding::reals(*clip, *bits).map_err(|error| format!("--bits: {error}"))?;
    if weights.is_some() {
        encoding = encoding.with_max_weight(Encoding::MAX_WEIGHT)?;
    }
    if *committee > Group::MAX_MEMBERS {
        return Err(format!("--committee: the limit is {} members", Group::MAX_MEMBERS).into());
    }

    let (rng, first) = (&mut rand::rng(), &files[present[0]]);
    let mut array = Array::read(first, Descriptor::MAX_LENGTH)?;
    let mut round = Simulation::new(files.len(), *committee, array.values.len(), encoding, rng)?;
    let (mut aggregator, shape) = (round.aggregator()?, array.shape.clone());
    let (mut clipped, mut client_bytes) = (0, 0);
    for &client in progress::bar(Some(present.len() as u64), "clients").wrap_iter(present.iter()) {
        let path = &files[client];
        if client != present[0] {
            array = Array::read(path, Descriptor::MAX_LENGTH)?;
        }
        if array.shape != shape {
            let (found, first) = (&array.shape, first.display());
            return Err(format!("its shape is {found:?}, but that of {first} is {shape:?}"))
                .in_file(path);
        }
        let input = match &weights {
            Some(weights) => Input::reals(&array.values).with_weight(weights[client]),
            None => Input::reals(&array.values),
        };
        let submitted = round.submit(client, input, rng).in_file(path)?;
        (clipped, client_bytes) = (clipped + submitted.clipped(), submitted.bytes().len());
        round.forward(&aggregator.receive(submitted.bytes())?)?;
    }
    round.agree(&mut aggregator, rng)?;
    let sum = aggregator.finish()?;
    if clipped > 0 {
        let total = present.len() * array.values.len();
        warn(format!("{clipped} of {total} values were beyond --clip {clip}, and were clipped"));
    }
    let (mean, max_error) = (Array { shape, values: sum.mean() }, sum.max_error());
    Ok(Outcome { mean, clients: sum.clients().len(), clipped, client_bytes, max_error })
}

fn present(Arguments { files, absent, .. }: &Arguments) -> Result<Vec<usize>> {
    let (count, most) = (files.len(), Group::MAX_CLIENTS);
    if count > most {
        return Err(
            format!("there are {count} files, but a round has at most {most} clients").into()
        );
    }
    if let Some(client) = absent.iter().find(|&&client| client >= count) {
        let cause = format!("there is no client {client} among {count}, counted from 0");
        return Err(format!("--absent: {cause}").into());
    }
    let present: Vec<usize> = (0..count).filter(|client| !absent.contains(client)).collect();
    match present.len() {
        2.. => Ok(present),
        found => Err(format!(
            "a mean needs at least 2 clients, each with a file and not --absent, but there are {found}"
        )
        .into()),
    }
}

/// The weights as whole numbers in the same proportions, with the largest present one at the limit.
fn whole_weights(weights: &[f64], present: &[usize], files: usize) -> Result<Vec<u64>, String> {
    if weights.len() != files {
        return Err(format!("there are {} for {files} files; give one for each", weights.len()));
    }
    if let Some(weight) = weights.iter().find(|weight| !(0.0..=f64::MAX).contains(weight)) {
        return Err(format!("{weight} is negative, or not a finite number"));
    }
    let largest = present.iter().map(|&client| weights[client]).fold(0.0, f64::max);
    if largest == 0.0 {
        return Err("every client who is present has the weight 0".into());
    }
    let whole = |weight: &f64| (weight / largest * Encoding::MAX_WEIGHT as f64).round() as u64;
    Ok(weights.iter().map(whole).collect())
}
