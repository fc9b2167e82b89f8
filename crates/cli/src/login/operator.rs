//! The operator's commands that need no server: `init`, `invite` and `rotate`.

use std::fs;
use std::path::{Path, PathBuf};

use commands::login::read_mean;
use jiff::Timestamp;
use login_service::{Modality, OperatorFolder, Rotation, Threshold};
use platform::console::{InFile, Result};
use serde_json::json;

use crate::output::Replace;
use crate::printer::Printer;

/// Start a deployment: make the operator's key, and the server's keys
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login init --operator operator --keys keys
  keyhole login init --operator operator --keys keys --embedding 512 --threshold 0.4 --mean mean.npy

A deployment serves irises, unless --embedding is given. It never overwrites keys.
The kind of capture, the threshold and the mean can never be changed afterwards.")]
pub(super) struct Init {
    /// The operator's new folder. Keep it off the server, and back it up
    #[arg(long, value_name = "DIR")]
    operator: PathBuf,
    /// The server's new folder
    #[arg(long, value_name = "DIR")]
    keys: PathBuf,
    /// Serve embeddings of this length, such as a face model's
    #[arg(long, value_name = "N", requires = "threshold")]
    embedding: Option<usize>,
    /// The least cosine that matches; for irises the default is 0.2
    #[arg(long, value_name = "T", value_parser = threshold, allow_negative_numbers = true)]
    threshold: Option<Threshold>,
    /// The mean of the model's unit embeddings, in .npy. Without it an average face may match anyone
    #[arg(long, value_name = "FILE", requires = "embedding")]
    mean: Option<PathBuf>,
}

fn threshold(text: &str) -> Result<Threshold> {
    Ok(Threshold::new(text.parse()?)?)
}

impl Init {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let (modality, threshold) = (self.modality()?, self.threshold.unwrap_or(Threshold::IRIS));
        let served = format!("{modality} at a threshold of {threshold}");
        let rng = &mut rand::rng();
        let operator = OperatorFolder::init(&self.operator, &self.keys, modality, threshold, rng)?;
        let (id, keys) = (operator.deployment().to_string(), self.keys.display());
        let text = format!(
            "The deployment {id} serves {served}. Give the server only the folder {keys}.\n\
             This login is experimental: it has no security proof, and has had no outside review."
        );
        printer.print(json!({ "deployment": id, "threshold": threshold.cosine() }), text)
    }

    fn modality(&self) -> Result<Modality> {
        let Some(length) = self.embedding else { return Ok(Modality::iris()) };
        let plain = Modality::embedding(length).map_err(|error| format!("--embedding: {error}"))?;
        let Some(path) = &self.mean else { return Ok(plain) };
        let modality = read_mean(path)?;
        match modality.embedding_length() {
            Some(found) if found != length => {
                Err(format!("it holds {found} numbers, but --embedding is {length}")).in_file(path)
            }
            _ => Ok(modality),
        }
    }
}

/// Let one device enrol in an account, within an hour
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login invite alice --operator operator --out invitation")]
pub(super) struct Invite {
    /// The account, new or old. It becomes the `sub` of its session tokens
    account: String,
    /// The operator's folder
    #[arg(long, value_name = "DIR")]
    operator: PathBuf,
    /// Where to write the invitation. Send it privately: whoever has it can enrol
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    replace: Replace,
}

impl Invite {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let operator = OperatorFolder::open(&self.operator)?;
        let entries = fs::read_dir(&self.operator).in_file(&self.operator)?;
        let own: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        let own: Vec<&Path> = own.iter().map(PathBuf::as_path).collect();
        let output = self.replace.secret(&self.out, &own)?;
        let invitation = operator.invite(&self.account, &mut rand::rng())?;
        output.save(&invitation)?;

        let (account, expires) = (invitation.account(), time(invitation.expires())?);
        let text = format!("Until {expires}, the invitation enrols one device of {account:?}.");
        printer.print(json!({ "account": account, "expires": expires }), text)
    }
}

/// Make new keys for the server, which takes them up when it is restarted
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login rotate --operator operator --keys keys

Devices learn the new keys at their next login. Nobody enrols again.")]
pub(super) struct Rotate {
    /// The operator's folder
    #[arg(long, value_name = "DIR")]
    operator: PathBuf,
    /// The server's folder
    #[arg(long, value_name = "DIR")]
    keys: PathBuf,
    /// Replace the operator's own key too
    #[arg(long)]
    operator_key: bool,
}

impl Rotate {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let rotation =
            if self.operator_key { Rotation::OperatorKeyToo } else { Rotation::ServerKeys };
        let mut operator = OperatorFolder::open(&self.operator)?;
        operator.rotate(&self.keys, rotation, &mut rand::rng())?;
        let (serial, keys) = (operator.key_serial(), self.keys.display());
        let text =
            format!("The keys now have the serial {serial}. Restart each server with {keys}.");
        printer.print(json!({ "serial": serial }), text)
    }
}

/// A Unix time, in RFC 3339.
pub(super) fn time(seconds: u64) -> Result<String> {
    Ok(Timestamp::from_second(seconds.try_into()?)?.to_string())
}
