//! `keyhole directory`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use phe_cloud::{Card, Directory, SigningKey};
use platform::console::{InFile, Result, now};
use serde_json::json;

use crate::input::load;
use crate::output::Replace;
use crate::printer::Printer;
use crate::{interrupt, progress};

/// As the cloud's operator, vouch for whose keys are whose
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole directory new --secret operator.secret --operator operator.public
  keyhole directory sign alice.card bob.card --secret operator.secret --out users.directory")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    New(New),
    Sign(Sign),
}

/// Make the operator's signing key, and its public half
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole directory new --secret operator.secret --operator operator.public")]
struct New {
    /// Where to write the signing key. Whoever has it can pass for any user
    #[arg(long, value_name = "FILE")]
    secret: PathBuf,
    /// Where to write the public half, for the server and every user
    #[arg(long, value_name = "FILE")]
    operator: PathBuf,
    #[command(flatten)]
    replace: Replace,
}

/// Sign the list of all users. Check first that each card comes from the person whom it names
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole directory sign alice.card bob.card --secret operator.secret --out users.directory")]
struct Sign {
    /// The card of every user, from `keyhole user new`
    #[arg(value_name = "CARD", required = true)]
    cards: Vec<PathBuf>,
    /// The operator's signing key
    #[arg(long, value_name = "FILE")]
    secret: PathBuf,
    /// Where to write the directory, for the server and every user
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How long the directory is valid
    #[arg(long, value_name = "N", default_value_t = 365)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=36_500))]
    days: u64,
    #[command(flatten)]
    replace: Replace,
}

pub(crate) fn run(arguments: Arguments, printer: Printer) -> Result<()> {
    match arguments.command {
        Command::New(new) => new.run(printer),
        Command::Sign(sign) => sign.run(printer),
    }
}

impl New {
    fn run(self, printer: Printer) -> Result<()> {
        let secret = self.replace.secret(&self.secret, &[&self.operator])?;
        let public = self.replace.public(&self.operator, &[&self.secret])?;
        let key = SigningKey::generate(&mut rand::rng());
        interrupt::put_off(|| secret.save(&key).and_then(|()| public.save(&key.verifying_key())))?;
        let id = key.verifying_key().id().to_string();
        printer.print(json!({ "id": id }), format!("The operator's fingerprint is {id}."))
    }
}

impl Sign {
    fn run(self, printer: Printer) -> Result<()> {
        let inputs: Vec<&Path> = self.cards.iter().chain([&self.secret]).map(|it| &**it).collect();
        let output = self.replace.public(&self.out, &inputs)?;
        let (key, cards) = (load::<SigningKey>(&self.secret)?, self.cards()?);
        let expires = now()? + self.days * 86_400;
        output.save(&Directory::sign(&key, &cards, expires)?)?;

        let expires = Timestamp::from_second(expires.try_into()?)?.to_string();
        let user = |card: &Card| json!({ "name": card.name(), "id": card.id().to_string() });
        let users: Vec<_> = cards.iter().map(user).collect();
        let mut lines = vec![format!("Until {expires}, the directory lists:")];
        lines.extend(cards.iter().map(|card| format!("  {}  {:?}", card.id(), card.name())));
        printer.print(json!({ "users": users, "expires": expires }), lines.join("\n"))
    }

    fn cards(&self) -> Result<Vec<Card>> {
        let (mut cards, mut files) = (Vec::new(), HashMap::new());
        let bar = progress::bar(Some(self.cards.len() as u64), "cards");
        for path in bar.wrap_iter(self.cards.iter()) {
            let card: Card = load(path)?;
            if let Some(other) = files.insert(card.name().to_owned(), path.display()) {
                return Err(format!("{other} is a card for {:?} too", card.name())).in_file(path);
            }
            cards.push(card);
        }
        Ok(cards)
    }
}
