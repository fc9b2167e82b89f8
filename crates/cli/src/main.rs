//! The `keyhole` program. It holds arguments, progress and output, and libraries do the work.
//!
//! Each group of commands is a module with its arguments and a `run`. All groups share `failure`,
//! `input`, `output`, `printer` and the `progress` of `commands`.

mod aggregate;
mod classifier;
mod cloud;
mod completions;
mod failure;
mod inner_product;
mod input;
mod inspect;
mod interrupt;
mod login;
mod output;
mod printer;
mod sensors;
mod trust;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::progress;
use platform::console::{Result, check_backend};

use crate::printer::Printer;

/// Functional encryption: a key reveals one result computed from encrypted data, and not the data.
#[derive(Parser)]
#[command(name = "keyhole", version)]
#[command(after_help = "Example:
  keyhole setup --length 3 --max-x 1000 --max-y 100 --master master.key --public public.key
  keyhole encrypt data.csv --key public.key --out data.enc
  keyhole keygen weights.csv --master master.key --out weights.key
  keyhole decrypt data.enc --key weights.key

Exit status: 0 for success, 1 for a rejected login, 2 for bad input, 3 for a locked or revoked
login, and 4 if a server refuses or can't be reached.")]
struct Arguments {
    /// Print one JSON object on standard output
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    InnerProduct(inner_product::Command),
    Inspect(inspect::Arguments),
    User(cloud::user::Arguments),
    Directory(cloud::directory::Arguments),
    Cloud(Box<cloud::Arguments>),
    Login(Box<login::Arguments>),
    Classifier(classifier::Arguments),
    Sensors(sensors::Arguments),
    Aggregate(aggregate::Arguments),
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    match Arguments::try_parse() {
        Ok(arguments) => failure::exit(run(arguments)),
        Err(error) => failure::exit_for_arguments(&error),
    }
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    check_backend()?;
    let printer = Printer::new(arguments.json);
    match arguments.command {
        Command::InnerProduct(command) => inner_product::run(command, printer),
        Command::Inspect(file) => inspect::run(&file, printer),
        Command::User(user) => cloud::user::run(user, printer),
        Command::Directory(directory) => cloud::directory::run(directory, printer),
        Command::Cloud(cloud) => cloud::run(*cloud, printer),
        Command::Login(login) => return login::run(*login, printer),
        Command::Classifier(arguments) => classifier::run(&arguments, printer),
        Command::Sensors(arguments) => sensors::run(&arguments),
        Command::Aggregate(arguments) => aggregate::run(&arguments, printer),
        Command::Completions(shell) => completions::run(shell, Arguments::command(), printer),
    }?;
    Ok(ExitCode::SUCCESS)
}
