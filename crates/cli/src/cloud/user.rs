//! `keyhole user`.

use std::path::PathBuf;

use phe_cloud::{Card, KeyFile};
use platform::console::Result;
use serde_json::json;

use crate::interrupt;
use crate::output::Replace;
use crate::printer::Printer;

/// Make a user of the cloud
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole user new alice --keys alice.keys --card alice.card")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a user's secret keys, and the public card that the operator signs
    #[command(after_help = "Example:
  keyhole user new alice --keys alice.keys --card alice.card

A key file that holds streams is never replaced, since their readings would be lost.")]
    New {
        /// The name that others will know the user by
        name: String,
        #[command(flatten)]
        files: Files,
    },
    /// Write a user's card again
    #[command(after_help = "Example:
  keyhole user card --keys alice.keys --card alice.card")]
    Card(Files),
}

#[derive(clap::Args)]
struct Files {
    /// The key file. Keep it secret, and back it up
    #[arg(long, value_name = "FILE")]
    keys: PathBuf,
    /// Where to write the card
    #[arg(long, value_name = "FILE")]
    card: PathBuf,
    #[command(flatten)]
    replace: Replace,
}

pub(crate) fn run(arguments: Arguments, printer: Printer) -> Result<()> {
    let card = match arguments.command {
        Command::New { name, files } => create(&name, &files)?,
        Command::Card(files) => {
            let output = files.replace.public(&files.card, &[&files.keys])?;
            let card = KeyFile::open(&files.keys)?.card();
            output.save(&card)?;
            card
        }
    };
    let (name, id) = (card.name(), card.id().to_string());
    let text = format!("Send the card of {name:?} to the operator. Its fingerprint is {id}.");
    printer.print(json!({ "name": name, "id": id }), text)
}

fn create(name: &str, Files { keys, card, replace }: &Files) -> Result<Card> {
    // The library writes the key file itself, under its lock. This only checks the path.
    let keys = replace.secret(keys, &[card])?.target().to_owned();
    let output = replace.public(card, &[&keys])?;
    interrupt::put_off(|| {
        let make = if replace.is_allowed() { KeyFile::replace } else { KeyFile::create };
        let card = make(&keys, name, &mut rand::rng())?.card();
        output.save(&card)?;
        Ok(card)
    })
}
