//! Sums over many devices, with all four roles in one process.
//!
//! `protocol.rs` has every call to the library.

mod data;
mod interval;
mod privacy;
mod protocol;
mod report;

use std::path::PathBuf;

use clap::Parser;
use files::table;
use platform::console::{InFile, Result, say, warn};

use self::data::{Data, Rules};
use self::interval::Interval;

/// Sums readings from many devices, with neither storage nor the analyst seeing one. Each device
/// encrypts its own readings, and each distinct time is a round. With no file, a demonstration.
///
/// Bad input exits with 2.
#[derive(Debug, Parser)]
pub struct Arguments {
    /// A CSV file with a reading in each row, or a column for each device
    file: Option<PathBuf>,
    /// The column that names the device. Without it, --value lists a column for each: A,B,C
    #[arg(long, value_name = "COLUMN")]
    device: Option<String>,
    #[command(flatten)]
    table: table::Arguments,
    /// Make rounds of this length, such as 30m, 1h or 1d, and add up a device's readings in each
    #[arg(long, value_name = "LENGTH")]
    interval: Option<Interval>,
    /// Declare that each device's value in a round lies within ±X. A larger one is an error
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    max: Option<f64>,
    /// Add noise for differential privacy, so that each round spends ε = E for each of its devices. A
    /// smaller E means more noise. It needs --max
    #[arg(long, value_name = "E", requires = "max", allow_negative_numbers = true)]
    epsilon: Option<f64>,
    /// The fewest devices whose sum the owner lets the analyst see
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_group: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Runs the command.
///
/// # Errors
///
/// Bad input. Nothing is stored, so it is safe to try again.
pub fn run(arguments: &Arguments) -> Result<()> {
    let data = load(arguments)?;
    let cost = |epsilon| privacy::cost(epsilon, data.bounds.max_input(), data.rounds.len());
    let run = protocol::run(&data, arguments.min_group, arguments.epsilon.map(cost).transpose()?)?;
    let print = if arguments.json { report::json } else { report::text };
    say(print(&data, &run))
}

fn load(arguments: &Arguments) -> Result<Data> {
    let Arguments { file, device, table: flags, interval, min_group, max, .. } = arguments;
    let decimals = flags.decimals();
    let bound = max.map(|max| privacy::bound(max, decimals)).transpose()?;
    let rules = Rules { decimals, interval: *interval, bound };
    let Some(path) = file else {
        if device.is_some() || flags.names_columns() {
            return Err("--device, --time and --value name columns, but no file is given".into());
        }
        return Data::demonstration(rules);
    };
    let table = table::read_devices(path, flags, device.as_deref())?;
    table.warnings().iter().for_each(warn);
    let data = Data::from_table(&table, rules).in_file(path)?;
    if let Some((line, count)) = data.repeats {
        let file = path.display();
        warn(match count {
            1 => format!("{file}: line {line}: 1 reading repeats an earlier one; it is left out"),
            _ => format!(
                "{file}: line {line}: from here on, {count} readings repeat earlier ones; they are left out"
            ),
        });
    }
    if interval.is_none() && data.is_scattered(*min_group) {
        warn(format!(
            "{}: most readings are at a time that fewer than {min_group} devices share; \
             if their clocks don't agree, give an --interval such as 1h",
            path.display()
        ));
    }
    Ok(data)
}
