//! Sums over many devices: `cargo run --release --example sensors -- --help`.
//!
//! `protocol.rs` has every call to the library.

#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "each example uses its own part")]
mod common;
mod data;
#[path = "../common/progress.rs"]
mod progress;
mod protocol;
mod report;
#[path = "../common/table/mod.rs"]
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use common::{InFile, Result};
use data::Data;

/// Sums readings from many devices, with neither storage nor the analyst seeing one. Each device
/// encrypts its own readings, and each distinct time is a round. With no file, a demonstration.
///
/// Bad input exits with 2.
#[derive(Parser)]
struct Cli {
    /// A CSV file with a header, and one reading in each row
    file: Option<PathBuf>,
    /// The column that names the device
    #[arg(long, value_name = "COLUMN")]
    device: Option<String>,
    #[command(flatten)]
    table: table::Arguments,
    /// The fewest devices whose sum the owner lets the analyst see
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_group: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    common::exit(run(&Cli::parse()))
}

fn run(cli: &Cli) -> Result<ExitCode> {
    let data = load(cli)?;
    let run = protocol::run(&data, cli.min_group)?;
    let print = if cli.json { report::json } else { report::text };
    common::say(print(&data, &run))?;
    Ok(ExitCode::SUCCESS)
}

fn load(cli: &Cli) -> Result<Data> {
    let Some(path) = &cli.file else {
        if cli.device.is_some() || cli.table.time.is_some() || cli.table.value.is_some() {
            return Err("--device, --time and --value name columns, but no file is given".into());
        }
        return Data::demonstration(cli.table.decimals);
    };
    let device = (cli.device.as_deref())
        .ok_or("name its columns with --device COLUMN, --time COLUMN and --value COLUMN")
        .in_file(path)?;
    let rows = table::read(path, &cli.table, Some(device))?;
    Data::new(&rows, cli.table.decimals).in_file(path)
}
