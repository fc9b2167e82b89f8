//! `keyhole cloud serve` and `backup`.

use std::fs;
use std::path::{Path, PathBuf};

use phe_cloud::server::{ServerOptions, back_up, command};
use platform::console::{InFile, Result};
use serde_json::json;

use crate::output::Replace;
use crate::printer::Printer;
use crate::{interrupt, progress};

/// Run the server, which prints its URL and holds no key
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud serve --database cloud.db --directory users.directory --operator operator.public

It logs JSON lines to standard error, and stops cleanly on SIGINT or SIGTERM.")]
pub(super) struct Serve {
    #[command(flatten)]
    args: command::Args,
}

impl Serve {
    pub(super) fn run(mut self, printer: Printer) -> Result<()> {
        self.args.json = printer.json;
        Ok(command::run(self.args)?)
    }
}

/// Copy a server's SQLite database, even while the server runs
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud backup --database cloud.db --out backup.db

To restore it, serve a copy of it, and have each owner run `keyhole cloud recover`.")]
pub(super) struct Backup {
    /// The server's SQLite file
    #[arg(long, value_name = "FILE", default_value = "keyhole-cloud.db")]
    #[arg(env = "KEYHOLE_DATABASE", hide_env_values = true)]
    database: PathBuf,
    /// Where to write the copy. Keep it private, since it holds the grants' tokens
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    replace: Replace,
}

impl Backup {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let database = fs::canonicalize(&self.database).unwrap_or(self.database.clone());
        let in_use = ["", "-wal", "-shm"].map(|ending| with_ending(&database, ending));
        // SQLite writes the copy itself. This only checks the path.
        let checked = self.replace.secret(&self.out, &in_use.each_ref().map(|it| &**it));
        let target = checked?.target().to_owned();
        if with_ending(&target, "-wal").exists() {
            let cause = "SQLite would apply the journal beside it to the backup; give another name";
            return Err(cause).in_file(&self.out);
        }
        let (options, spinner) = (ServerOptions::new(&self.database), progress::spinner("copying"));
        interrupt::put_off(|| {
            if !self.replace.is_allowed() {
                return Ok(back_up(&options, &target)?);
            }
            // The old backup stays until the new one is whole.
            let new = with_ending(&target, &format!(".{:08x}", rand::random::<u32>()));
            back_up(&options, &new)?;
            fs::rename(&new, &target)
                .inspect_err(|_| drop(fs::remove_file(&new)))
                .in_file(&self.out)
        })?;
        drop(spinner);
        let out = self.out.display().to_string();
        printer.print(json!({ "out": out }), format!("The backup is in {out}."))
    }
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
