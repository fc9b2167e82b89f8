//! The operator's commands to a running server.

use std::path::PathBuf;

use login_service::{Account, Client, DeviceStatus, Error, OperatorFolder, Revocation};
use platform::console::Result;
use serde_json::{Value, json};

use super::connection::Connection;
use super::operator::time;
use crate::printer::{Printer, counted};

// Neither of these has a doc comment, which clap would take for the description of the command.
#[derive(clap::Args)]
struct Remote {
    /// The operator's folder
    #[arg(long, value_name = "DIR")]
    operator: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
struct Target {
    /// The account's name
    account: String,
    #[command(flatten)]
    remote: Remote,
}

/// List an account's devices, and say whether it is locked
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login devices alice --operator operator --server https://login.example")]
pub(super) struct Devices {
    #[command(flatten)]
    target: Target,
}

/// Clear an account's failed logins. It undoes no revocation
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login unlock alice --operator operator --server https://login.example")]
pub(super) struct Unlock {
    #[command(flatten)]
    target: Target,
}

/// End the enrolment of all of an account's devices, or of one
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login revoke alice --name phone --operator operator --server https://login.example

Session tokens that were issued stay valid until they expire, and so do unused invitations.")]
pub(super) struct Revoke {
    #[command(flatten)]
    target: Target,
    /// Revoke only this device
    #[arg(long)]
    name: Option<String>,
}

/// After a backup is restored, apply your revocations again and void all earlier invitations
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole login restore --operator operator --server https://login.example

Counters, failures and revocations for an invalid proof since the backup stay lost.")]
pub(super) struct Restore {
    #[command(flatten)]
    remote: Remote,
}

impl Devices {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let Target { account, remote } = &self.target;
        let rng = &mut rand::rng();
        let found = remote.call(|operator, client| operator.devices(account, client, rng))?;
        print(account, &found, printer)
    }
}

impl Unlock {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let Target { account, remote } = &self.target;
        let rng = &mut rand::rng();
        let found = remote.call(|operator, client| operator.unlock(account, client, rng))?;
        print(account, &found, printer)
    }
}

impl Revoke {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let Target { account, remote } = &self.target;
        let (name, rng) = (self.name.as_deref(), &mut rand::rng());
        let found = remote.call(|operator, client| operator.revoke(account, name, client, rng))?;
        print(account, &found, printer)
    }
}

impl Restore {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let rng = &mut rand::rng();
        let count = self.remote.call(|operator, client| operator.restore(client, rng))?;
        let revocations = counted(count as u64, "revocation");
        let text = format!("Applied {revocations} again, and voided all earlier invitations.");
        printer.print(json!({ "revocations": count }), text)
    }
}

impl Remote {
    fn call<T>(
        &self,
        call: impl FnOnce(&mut OperatorFolder, &Client) -> Result<T, Error>,
    ) -> Result<T> {
        self.connection.call(|client| call(&mut OperatorFolder::open(&self.operator)?, client))
    }
}

fn print(name: &str, account: &Account, printer: Printer) -> Result<()> {
    let (objects, lines): (Vec<Value>, String) =
        account.devices().iter().map(describe).collect::<Result<_>>()?;
    let (locked, failures) = (account.is_locked(), account.failures());
    let text = format!(
        "The account {name:?} {} {} and {}.{lines}",
        if locked { "is locked, with" } else { "has" },
        counted(objects.len() as u64, "device"),
        counted(failures.into(), "failed login"),
    );
    let object =
        json!({ "account": name, "locked": locked, "failures": failures, "devices": objects });
    printer.print(object, text)
}

/// A device in JSON, and as a further line of text.
fn describe(device: &DeviceStatus) -> Result<(Value, String)> {
    let (name, failures, enrolled) = (device.name(), device.failures(), time(device.enrolled())?);
    let last_accepted = device.last_accepted().map(time).transpose()?;
    let last_copied = device.last_copied().map(time).transpose()?;
    let copied = last_copied.as_ref().map(|time| format!(", seemed to be a copy at {time}"));
    let line = format!(
        "\n  {name:?}: enrolled {enrolled}, last accepted {}, {}{}{}",
        last_accepted.as_deref().unwrap_or("never"),
        counted(failures.into(), "failure"),
        copied.unwrap_or_default(),
        device.revoked().map(|cause| format!(", {cause}")).unwrap_or_default(),
    );
    let object = json!({
        "name": name,
        "enrolled": enrolled,
        "last_accepted": last_accepted,
        "last_copied": last_copied,
        "failures": failures,
        "revoked": device.revoked().is_some(),
        "invalid_proof": matches!(device.revoked(), Some(Revocation::InvalidProof)),
    });
    Ok((object, line))
}
