//! The iris login: `cargo run --release --example biometric -- --help`.
//!
//! `protocol.rs` has the exchanges between the parties, and `commands.rs` what each keeps on disk.

mod commands;
mod demo;
mod folder;
mod leftovers;
mod protocol;
mod report;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use biometric::{Layout, MaskPolarity, Policy, Template};
use clap::{Args, Parser, Subcommand};
use platform::console::{self, InFile, Result};
use platform::fs;

/// An iris login in which the server never sees the iris. With no command, a demonstration.
///
/// `match` and `login` exit with 0 when accepted, 1 when rejected and 3 when locked. Bad input
/// exits with 2.
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Enrol one template and log in with another, in one process
    Match {
        /// The template to enrol
        enrolled: PathBuf,
        /// The template to log in with
        probe: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Enrol a template, and keep each side's state in its folder
    Enrol {
        /// The template to enrol
        template: PathBuf,
        #[command(flatten)]
        sides: Sides,
        /// Replace the enrolment in these folders
        #[arg(long, visible_alias = "force")]
        replace: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Log in against the enrolment in the folders
    Login {
        /// The template to log in with
        probe: PathBuf,
        #[command(flatten)]
        sides: Sides,
        #[command(flatten)]
        format: Format,
    },
    /// Clear the failed logins, as the operator
    Unlock {
        /// The server's folder
        #[arg(long, value_name = "DIR")]
        server: PathBuf,
    },
}

#[derive(Args)]
struct Sides {
    /// The device's folder
    #[arg(long, value_name = "DIR")]
    device: PathBuf,
    /// The server's folder
    #[arg(long, value_name = "DIR")]
    server: PathBuf,
}

#[derive(Args)]
struct Format {
    /// Read raw bits, not JSON: the code and then the mask, each most significant bit first
    #[arg(long, value_name = "ROWSxCOLUMNSxBITS", value_parser = layout)]
    raw: Option<Layout>,
    /// A set bit of a raw mask means noise, as in Masek-style codes
    #[arg(long, requires = "raw")]
    noise_mask: bool,
}

fn layout(text: &str) -> Result<Layout> {
    let sizes: Result<Vec<usize>, _> =
        text.split(['x', 'X', '×']).map(|size| size.trim().parse()).collect();
    match sizes.as_deref() {
        Ok(&[rows, columns, bits]) => Ok(Layout::new(rows, columns, bits)?),
        _ => Err("expected three numbers, such as 20x240x2".into()),
    }
}

impl Format {
    fn read(&self, path: &Path) -> Result<Template> {
        let Some(layout) = self.raw else {
            return Template::from_json(&fs::read(path, Template::MAX_JSON_LEN).in_file(path)?)
                .in_file(path);
        };
        let bytes = fs::read(path, 2 * layout.byte_len()).in_file(path)?;
        let (code, mask) = bytes.split_at(layout.byte_len().min(bytes.len()));
        let polarity =
            if self.noise_mask { MaskPolarity::OneIsNoise } else { MaskPolarity::OneIsValid };
        Template::from_bits(layout, code, mask, polarity).in_file(path)
    }
}

/// Refuses to enrol a template that no login could match.
fn usable(template: Template) -> Result<Template, String> {
    let (valid, needed) = (template.valid_bits(), Policy::default().min_overlap());
    if valid < needed {
        return Err(format!(
            "it has {valid} valid bits, and a login needs {needed}: capture the eye again"
        ));
    }
    Ok(template)
}

fn main() -> ExitCode {
    console::exit(run(Cli::parse()))
}

fn run(cli: Cli) -> Result<ExitCode> {
    console::check_backend()?;
    // Printed only if the command succeeds, so that a failure keeps its one line.
    let mut warnings = Vec::new();
    let report = match cli.command {
        None => demo::run()?,
        Some(Command::Match { enrolled, probe, format }) => {
            let (enrolled, template) = (format.read(&enrolled)?, format.read(&probe)?);
            let (server, device, _) = protocol::in_memory(&enrolled)?;
            report::login(&protocol::login(&server, &device, &template, &probe)?)
        }
        Some(Command::Enrol { template, sides, replace, format }) => {
            let template = usable(format.read(&template)?).in_file(&template)?;
            commands::enrol(&template, &sides.device, &sides.server, replace, &mut warnings)?
        }
        Some(Command::Login { probe, sides, format }) => {
            let template = format.read(&probe)?;
            let (server, device) = commands::load(&sides.device, &sides.server, &mut warnings)?;
            report::login(&protocol::login_unless_blinking(&server, &device, &template, &probe)?)
        }
        Some(Command::Unlock { server }) => commands::unlock(&server, &mut warnings)?,
    };
    for warning in warnings {
        console::warn(format_args!("leftover files were not cleared: {warning}"));
    }
    report.print(cli.json)
}
