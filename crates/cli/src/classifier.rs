//! `keyhole classifier`.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use commands::classifier::{self, Batch, ModelArguments, Numbers, Scores};
use files::inputs::{self, Inputs};
use platform::console::{InFile, Result, warn};
use qfe::classifier::{SenderKey, ServiceKey};
use serde_json::json;

use crate::output::Replace;
use crate::printer::{Printer, SPOOL_LEN, counted, number, print_all};
use crate::{input, interrupt, progress};

/// Classify encrypted images or features, with a key that reveals only one model's scores
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole classifier setup --model model.safetensors --public public.key --key service.key
  keyhole classifier encrypt digit.png --public public.key --out digit.enc
  keyhole classifier score digit.enc --key service.key")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Setup(Setup),
    Encrypt(Encrypt),
    Score(Score),
    Train(Train),
}

/// Make the senders' public file and the service's key for a model
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole classifier setup --model model.safetensors --public public.key --key service.key
  keyhole classifier setup --model torch.safetensors --feature-range -3,3 --public public.key --key service.key")]
struct Setup {
    #[command(flatten)]
    model: ModelArguments,
    /// Where to write the public file, which has no weights, for the senders
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
    /// Where to write the secret key, for the service
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[command(flatten)]
    replace: Replace,
}

/// Encrypt images or rows of features, with only the public file
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole classifier encrypt digit.png --public public.key --out digit.enc
  keyhole classifier encrypt patients.csv --skip-column id --public public.key --out patients.enc")]
struct Encrypt {
    /// Files in IDX, PNG, CSV or .npy. Their inputs keep their order
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The public file that `classifier setup` wrote
    #[arg(long, value_name = "FILE")]
    public: PathBuf,
    /// Where to write the ciphertexts
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What the numbers of a CSV or .npy file are [default: pixels if the model has no range of
    /// features and they are whole numbers that go above 1, and otherwise features]
    #[arg(long, value_name = "KIND")]
    numbers: Option<Numbers>,
    #[command(flatten)]
    formats: inputs::Arguments,
    #[command(flatten)]
    replace: Replace,
}

/// Print the class of each encrypted input, and with --json its scores and logits
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole classifier score digit.enc --key service.key")]
struct Score {
    /// The file that `classifier encrypt` wrote
    ciphertexts: PathBuf,
    /// The service's secret key, which `classifier setup` wrote
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
}

/// Train a model on images in IDX files; nothing is encrypted
///
/// The network has one hidden layer of squares, and is saved with integer weights. The same arguments
/// and files always give the same model.
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole classifier train --images train-images-idx3-ubyte.gz --labels train-labels-idx1-ubyte.gz \\
    --hold-out 10000 --out model.safetensors")]
struct Train {
    #[command(flatten)]
    training: commands::train::Arguments,
    #[command(flatten)]
    replace: Replace,
}

pub(crate) fn run(arguments: &Arguments, printer: Printer) -> Result<()> {
    match &arguments.command {
        Command::Setup(arguments) => setup(arguments, printer),
        Command::Encrypt(arguments) => encrypt(arguments, printer),
        Command::Score(arguments) => score(arguments, printer),
        Command::Train(Train { training, replace }) => {
            commands::train::run(training, None, replace.is_allowed())
        }
    }
}

fn setup(Setup { model, public, key, replace }: &Setup, printer: Printer) -> Result<()> {
    let mut public_file = replace.public(public, &[model.path(), key])?;
    let mut key_file = replace.secret(key, &[model.path(), public])?;
    let spinner = progress::spinner("making the keys");
    let (model, sender, service) = classifier::setup(model)?;
    public_file.store(&sender)?;
    key_file.store(&service)?;
    // The key comes first: a public file without it would take inputs that nobody can score.
    interrupt::put_off(|| key_file.finish().and_then(|()| public_file.finish()))?;
    drop(spinner);

    let (features, classes) = (model.pixels(), model.output().len());
    let (min, max) = model.feature_range().unwrap_or(0.0..=1.0).into_inner();
    printer.print(
        json!({
            "features": features,
            "feature_range": [number(min), number(max)],
            "input_bound": model.bounds().max_input(),
            "hidden": model.projection().len(),
            "classes": classes,
        }),
        format!(
            "The model takes {features} pixels, or features from {min} to {max}, to {classes} classes.\n\
             Give {} to the senders. Give {} only to the service: it opens every input's scores.",
            public.display(),
            key.display()
        ),
    )
}

fn encrypt(arguments: &Encrypt, printer: Printer) -> Result<()> {
    let Encrypt { inputs: paths, public, out, numbers, formats, replace } = arguments;
    let read: Vec<&Path> = paths.iter().chain([public]).map(PathBuf::as_path).collect();
    let mut output = replace.public(out, &read)?;
    let key: SenderKey = input::load(public)?;
    let mut batch = Batch::new(&key, &mut output, out)?;
    let bar = progress::bar(Some(paths.len() as u64), "inputs");
    for (path, files_left) in paths.iter().zip((0..paths.len() as u64).rev()) {
        let inputs = Inputs::open(path, key.features(), formats)?;
        bar.suspend(|| inputs.warnings().iter().for_each(warn));
        bar.set_length(bar.position() + inputs.expected_count().unwrap_or(1) + files_left);
        batch.add(path, inputs, *numbers, || {
            // The length is only an estimate for a CSV file, and a guess for a pipe.
            bar.set_length(bar.length().unwrap_or(0).max(bar.position() + 1 + files_left));
            bar.inc(1);
        })?;
    }
    let [pixels, features] = batch.finish()?;
    output.finish()?;
    drop(bar);

    let (images, rows) = (counted(pixels, "image"), counted(features, "row"));
    let what = match (pixels, features) {
        (_, 0) => format!("{images} of pixels from 0 to 255"),
        (0, _) => format!("{rows} of features"),
        _ => format!("{images} and {rows} of features"),
    };
    printer.print(
        json!({"inputs": pixels + features, "as_pixels": pixels, "as_features": features}),
        format!("Encrypted {what} to {}.", out.display()),
    )
}

fn score(Score { ciphertexts, key: key_path }: &Score, printer: Printer) -> Result<()> {
    let key: ServiceKey = input::load(key_path)?;
    let mut batch = Scores::open(ciphertexts, &key, key_path)?;
    // A cut shows only at the file's end, and no result is printed before that is known.
    let (mut spool, folder) = (tempfile::spooled_tempfile(SPOOL_LEN), std::env::temp_dir());
    let mut keep = |text: &str| spool.write_all(text.as_bytes()).in_file(&folder);
    let (start, end) = if printer.json { ("{\"images\":[", "]}\n") } else { ("input,class\n", "") };
    keep(start)?;
    let bar = progress::bar(Some(batch.expected_count()), "inputs");
    while let Some(scored) = batch.next_scored()? {
        let (index, class) = (bar.position(), scored.class());
        keep(&if printer.json {
            let image =
                json!({"class": class, "scores": scored.scores(), "logits": scored.logits()});
            format!("{}{image}", if index == 0 { "" } else { "," })
        } else {
            format!("{index},{class}\n")
        })?;
        bar.inc(1);
    }
    keep(end)?;
    drop(bar);
    spool.rewind().in_file(&folder)?;
    print_all(&mut spool)
}
