//! A device's commands: `enrol` and `try`.

use std::path::PathBuf;
use std::process::ExitCode;

use commands::login::{name_capture, read_capture, read_captures};
use login_service::{DeviceFolder, Error, Invitation, Outcome};
use platform::console::Result;
use serde_json::json;

use super::REJECTED;
use super::connection::Connection;
use crate::printer::Printer;

/// The exit status when no capture can log in until the operator acts.
const LOCKED: u8 = 3;

/// Enrol this device in an account, with the operator's invitation
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login enrol eye-1.json eye-2.json eye-3.json --invitation invitation \\
      --device phone --server https://login.example

If the server's reply is lost, run the same command again.")]
pub(super) struct Enrol {
    /// One to five captures of the same eye or face. Three work better than one
    #[arg(value_name = "CAPTURE", required = true)]
    captures: Vec<PathBuf>,
    /// The file from `keyhole login invite`
    #[arg(long, value_name = "FILE")]
    invitation: PathBuf,
    /// The folder for this device's secrets. Never copy it, or restore it from a backup
    #[arg(long, value_name = "DIR")]
    device: PathBuf,
    /// The name by which the operator knows this device; the server numbers one that is taken
    #[arg(long, default_value = "device")]
    name: String,
    #[command(flatten)]
    connection: Connection,
}

impl Enrol {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let invitation = Invitation::load(&self.invitation)?;
        let (captures, rng) = (read_captures(&self.captures)?, &mut rand::rng());
        let enrolled = self.connection.call(|client| {
            DeviceFolder::enrol(&self.device, &invitation, &self.name, &captures, client, rng)
        });
        let folder = enrolled.map_err(|failure| match failure.downcast().map(|error| *error) {
            Ok(Error::Capture(cause)) => name_capture(cause, &self.captures),
            Ok(error) => error.into(),
            Err(failure) => failure,
        })?;
        let (account, name) = (folder.device().account(), folder.device().name());
        let text = format!("The device {name:?} is enrolled in the account {account:?}.");
        printer.print(json!({ "account": account, "name": name }), text)
    }
}

/// Log in with a new capture, and print the session token
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login try probe.json --device phone --server https://login.example

It exits with 0 when accepted, 1 when rejected, 3 when locked, revoked or copied,
and 4 when the server refuses, can't be reached, or makes the device wait.")]
pub(super) struct Try {
    /// An iris template in JSON, or an embedding in .npy
    capture: PathBuf,
    /// The folder from `keyhole login enrol`
    #[arg(long, value_name = "DIR")]
    device: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

impl Try {
    pub(super) fn run(self, printer: Printer) -> Result<ExitCode> {
        let capture = read_capture(&self.capture)?;
        let outcome = self.connection.call(|client| {
            DeviceFolder::open(&self.device)?.log_in(&capture, client, &mut rand::rng())
        });
        let outcome = outcome.map_err(|failure| match failure.downcast_ref() {
            Some(Error::Capture(cause)) => format!("{}: {cause}", self.capture.display()).into(),
            _ => failure,
        })?;
        let status = match &outcome {
            Outcome::Accepted(token) => {
                let object = json!({ "accepted": true, "token": token.as_str() });
                printer.print(object, format!("{outcome}\n{}", token.as_str()))?;
                return Ok(ExitCode::SUCCESS);
            }
            Outcome::Rejected => REJECTED,
            Outcome::Locked | Outcome::Revoked | Outcome::Copied => LOCKED,
            _ => return Err(self.connection.refusal(&outcome)),
        };
        printer.print(json!({ "accepted": false, "reason": outcome.name() }), &outcome)?;
        Ok(status.into())
    }
}
