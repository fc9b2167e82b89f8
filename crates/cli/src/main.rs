//! The `keyhole` program. It holds arguments, progress and output, and libraries do the work.
//!
//! Each group of commands is a module with its arguments and a `run`. All groups share `failure`,
//! `input`, `output`, `printer` and `progress`.

mod completions;
mod failure;
#[allow(dead_code, reason = "for the groups of commands")]
mod input;
#[allow(dead_code, reason = "for the groups of commands")]
mod interrupt;
#[allow(dead_code, reason = "for the groups of commands")]
mod output;
mod printer;
#[allow(dead_code, reason = "for the groups of commands")]
mod progress;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use platform::console::{Result, check_backend};

use crate::printer::Printer;

/// Functional encryption: a key reveals one result computed from encrypted data, and not the data.
#[derive(Parser)]
#[command(name = "keyhole", version)]
#[command(after_help = "Example:
  keyhole completions bash

Bad input exits with 2, and a server's refusal with 4.")]
struct Arguments {
    /// Print one JSON object on standard output
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    match Arguments::try_parse() {
        Ok(arguments) => failure::exit(run(arguments)),
        Err(error) => failure::exit_for_arguments(&error),
    }
}

fn run(arguments: Arguments) -> Result<()> {
    check_backend()?;
    let printer = Printer::new(arguments.json);
    match arguments.command {
        Command::Completions(shell) => completions::run(shell, Arguments::command(), printer),
    }
}
