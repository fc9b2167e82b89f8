//! The program `keyhole-cloud`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use phe_cloud::server::command::{Args, run};

#[derive(Parser)]
#[command(name = "keyhole-cloud", version)]
struct Program {
    #[command(flatten)]
    args: Args,
}

fn main() -> ExitCode {
    let Err(error) = run(Program::parse().args) else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::from(2)
}
