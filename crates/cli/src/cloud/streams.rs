//! `keyhole cloud list`, `delete`, `rekey` and `recover`.

use phe_cloud::{Client, Shared};
use platform::console::Result;
use serde_json::{Value, json};

use super::connection::{Session, Task};
use super::grants::{describe, describe_access};
use super::times::{Range, show_width};
use crate::printer::{Printer, counted};
use crate::progress;

/// List your streams with their grants, or what another user has shared with you
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud list
  keyhole cloud list --owner alice")]
pub(super) struct List {
    /// The user whose grants to you are listed
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
}

impl Task for List {
    fn run(self, Session { client, name, .. }: &mut Session, printer: Printer) -> Result<()> {
        let (streams, lines): (Vec<_>, Vec<_>) = match self.owner.filter(|owner| owner != name) {
            Some(owner) => client.shared_by(&owner)?.iter().map(describe_shared).collect(),
            None => {
                let names = client.streams();
                names.iter().map(|stream| describe_own(client, stream)).collect::<Result<_>>()?
            }
        };
        let text = if lines.is_empty() { "There are no streams.".into() } else { lines.join("\n") };
        printer.print(json!({ "streams": streams }), text)
    }
}

fn describe_own(client: &mut Client, name: &str) -> Result<(Value, String)> {
    let (options, count) = (client.stream_options(name)?, client.count(name, ..)?);
    let (decimals, bits, epochs) =
        (options.decimals(), options.split().bits(), client.epochs(name)?);
    let buckets = options.grid().map(show_width);
    let sizes = [(count, "reading"), (decimals.into(), "decimal"), (bits.into(), "bit")];
    let mut text = format!("{name:?}: {}", sizes.map(|(n, noun)| counted(n, noun)).join(", "));
    text.extend(buckets.iter().map(|width| format!(", buckets of {width}")));
    let (grants, lines): (Vec<_>, Vec<_>) = client.grants(name)?.iter().map(describe).collect();
    text.extend(lines.iter().map(|line| format!("\n  shared with {line}")));
    let object = json!({
        "name": name, "count": count, "decimals": decimals, "bits": bits, "buckets": buckets,
        "epochs": epochs, "grants": grants,
    });
    Ok((object, text))
}

fn describe_shared(grant: &Shared) -> (Value, String) {
    let (mut object, opened) = describe_access(grant.access(), grant.range());
    object["name"] = json!(grant.stream());
    object["decimals"] = json!(grant.decimals());
    object["buckets"] = json!(grant.grid().map(show_width));
    (object, format!("{:?}: {opened}", grant.stream()))
}

/// Delete a stream with its grants and keys, or with --from or --to only some readings
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud delete pulse --to 2024-01-01
  keyhole cloud delete pulse

Closed buckets keep their sums until the stream is deleted.")]
pub(super) struct Delete {
    /// The stream's name
    stream: String,
    #[command(flatten)]
    range: Range,
}

impl Task for Delete {
    fn run(self, Session { client, .. }: &mut Session, printer: Printer) -> Result<()> {
        let (stream, range) = (&self.stream, self.range.checked()?);
        if range.from.or(range.to).is_none() {
            client.delete_stream(stream)?;
            return printer.print(json!({ "stream": stream }), format!("Deleted {stream:?}."));
        }
        let deleted = client.delete(stream, range)?;
        let text = format!("Deleted {}{}.", counted(deleted, "reading"), range.text());
        printer.print(json!({ "stream": stream, "deleted": deleted }), text)
    }
}

/// Move a stream's readings to fresh keys, which revoked tokens and leaked keys don't open
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud rekey pulse

Grants go on working. Back up the key file afterwards.")]
pub(super) struct Rekey {
    /// The stream's name
    stream: String,
    /// Only this epoch, counted from 0. Each revocation starts an epoch
    #[arg(long, value_name = "N")]
    epoch: Option<u32>,
}

impl Task for Rekey {
    fn run(self, Session { client, .. }: &mut Session, printer: Printer) -> Result<()> {
        let all = 0..=client.epochs(&self.stream)? - 1;
        let epochs: Vec<_> = self.epoch.map_or(all, |epoch| epoch..=epoch).collect();
        let bar = progress::bar(Some(epochs.len() as u64), "epochs");
        for &epoch in bar.wrap_iter(epochs.iter()) {
            client.rekey(&self.stream, epoch)?;
        }
        drop(bar);
        let text =
            format!("Re-keyed {}. Back up the key file.", counted(epochs.len() as u64, "epoch"));
        printer.print(json!({ "rekeyed": epochs.len() }), text)
    }
}

/// After the server was restored from a backup, repeat your revocations and other changes of keys
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud recover

Use your newest key file. It is harmless on a server that is up to date.")]
pub(super) struct Recover {}

impl Task for Recover {
    fn run(self, Session { client, .. }: &mut Session, printer: Printer) -> Result<()> {
        let spinner = progress::spinner("recovering");
        client.recover()?;
        drop(spinner);
        let text = "The server has the keys and grants of the key file. \
            Repeat any uploads, deletions of readings, closings and changes to groups since the backup.";
        printer.print(json!({ "streams": client.streams() }), text)
    }
}
