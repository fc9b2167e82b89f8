//! `keyhole sensors`.

use platform::console::Result;

/// Sum the readings of many devices, with every role in one process
///
/// Each device encrypts its own readings, and the analyst learns only their sums. There is one sum, or
/// round, for each distinct time or each --interval. With no file, it runs on built-in readings.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Example:
  keyhole sensors steps.csv --device Id --time Hour --value Steps
  keyhole sensors meters.csv --time Date,Time --value flat1,flat2,flat3 --min-group 3 --interval 1h
  keyhole sensors steps.csv --device Id --time Hour --value Steps --max 12000 --epsilon 0.5")]
pub(crate) struct Arguments {
    // It has a `--json` of its own, which clap also sets when the flag comes before `sensors`.
    #[command(flatten)]
    all: commands::sensors::Arguments,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    commands::sensors::run(&arguments.all)
}
