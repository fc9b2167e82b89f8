//! `keyhole completions`.

use clap_complete::Shell;
use platform::console::Result;
use serde_json::json;

use crate::printer::Printer;

/// Print a script that completes keyhole's commands in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole completions bash > ~/.local/share/bash-completion/completions/keyhole")]
pub(crate) struct Arguments {
    /// The shell that will run the script
    shell: Shell,
}

pub(crate) fn run(arguments: Arguments, mut all: clap::Command, printer: Printer) -> Result<()> {
    // Into memory, since the generator panics if its output fails.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut all, "keyhole", &mut script);
    let script = String::from_utf8(script)?;
    printer.print(json!({ "script": script }), script.trim_end())
}
