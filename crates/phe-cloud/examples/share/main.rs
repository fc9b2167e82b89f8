//! Sharing a time series through the cloud: `cargo run --release --example share -- --help`.
//!
//! `protocol.rs` has every call to the library.

#[path = "../../../../examples/common/mod.rs"]
#[allow(dead_code, reason = "each example uses its own part")]
mod common;
mod data;
#[path = "../../../../examples/common/progress.rs"]
mod progress;
mod protocol;
mod report;
#[path = "../../../../examples/common/table/mod.rs"]
mod table;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use jiff::civil::DateTime;

use common::{InFile, Result};
use data::Data;

/// An owner uploads encrypted readings and sums a range of them. A recipient gets the same sum by
/// re-encryption, and is refused once the owner revokes. With no file, a demonstration.
///
/// Bad input exits with 2.
#[derive(Parser)]
struct Cli {
    /// A CSV file with a header, and one reading in each row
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
    let printed = run(&Cli::parse()).and_then(common::say);
    common::exit(printed.map(|()| ExitCode::SUCCESS))
}

fn run(cli: &Cli) -> Result<String> {
    if let (Some(from), Some(to)) = (cli.from, cli.to)
        && from > to
    {
        return Err(format!("--from {from} is after --to {to}").into());
    }
    let rows = match &cli.file {
        Some(path) => table::read(path, &cli.table, None)?,
        None if cli.table.time.is_some() || cli.table.value.is_some() => {
            return Err("--time and --value name columns, but no file is given".into());
        }
        None => data::demonstration(cli.table.decimals)?,
    };
    let data = Data::new(&rows, cli.table.decimals, cli.from, cli.to);
    let data = match &cli.file {
        Some(path) => data.in_file(path)?,
        None => data?,
    };
    let run = protocol::run(&data, cli.server.as_deref())?;
    let print = if cli.json { report::json } else { report::text };
    Ok(print(&data, &run))
}
