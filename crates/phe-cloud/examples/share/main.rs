//! Sharing a time series through the cloud: `cargo run --release --example share -- --help`.
//!
//! `protocol.rs` has every call to the library.

mod data;
mod interruption;
mod protocol;
mod report;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use files::table;
use jiff::civil::DateTime;
use platform::console::{self, InFile, Result, warn};

use data::Data;
use interruption::Interruption;

/// An owner uploads encrypted readings and sums a range of them. A recipient gets the same sum by
/// re-encryption, and is refused once the owner revokes. With no file, a demonstration.
///
/// Bad input exits with 2.
#[derive(Parser)]
struct Cli {
    /// A CSV file with one reading in each row
    file: Option<PathBuf>,
    #[command(flatten)]
    table: table::Arguments,
    /// The first time of the range, in ISO 8601
    #[arg(long, value_name = "TIME", value_parser = data::parse_bound)]
    from: Option<DateTime>,
    /// The first time past the range
    #[arg(long, value_name = "TIME", value_parser = data::parse_bound)]
    to: Option<DateTime>,
    /// A running cloud, in place of one on loopback. The stream is deleted from it at the end
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let (cli, interruption) = (Cli::parse(), Interruption::default());
    let printed = load(&cli).and_then(|data| {
        interruption.listen()?;
        let printed = run(&cli, &data, &interruption);
        interruption.obey();
        printed
    });
    console::exit(printed.and_then(console::say).map(|()| ExitCode::SUCCESS))
}

fn load(cli: &Cli) -> Result<Data> {
    if let (Some(from), Some(to)) = (cli.from, cli.to)
        && from > to
    {
        return Err(format!("--from {from} is after --to {to}").into());
    }
    let decimals = cli.table.decimals();
    let Some(path) = &cli.file else {
        if cli.table.names_columns() {
            return Err("--time and --value name columns, but no file is given".into());
        }
        return Data::new(data::demonstration(decimals)?, decimals, cli.from, cli.to);
    };
    let table = table::read(path, &cli.table)?;
    table.warnings().iter().chain(&table.repeats("every row is counted")).for_each(warn);
    let rows = table.readings().iter().map(|reading| (reading.time(), reading.value()));
    Data::new(rows.collect(), decimals, cli.from, cli.to).in_file(path)
}

fn run(cli: &Cli, data: &Data, interruption: &Interruption) -> Result<String> {
    let run = protocol::run(data, cli.server.as_deref(), interruption)?;
    let print = if cli.json { report::json } else { report::text };
    Ok(print(data, &run))
}
