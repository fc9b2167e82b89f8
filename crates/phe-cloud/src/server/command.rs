//! The server's command line, for each program that offers it.

use std::fmt::{self, Display};
use std::io;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use service::program::{Flags, Log, Signals, announce};

use super::{Server, ServerOptions, back_up};
use crate::{Directory, Error, Stored};

/// Operators' filters name this, so it is the same in each program.
const TARGET: &str = "keyhole_cloud";

/// Stores, sums and shares encrypted time series, and holds no key.
///
/// It prints its URL, logs JSON lines to standard error, and stops cleanly on SIGINT or SIGTERM.
#[derive(clap::Args)]
pub struct Args {
    /// An SQLite file, or a postgres:// URL
    #[arg(long, value_name = "FILE|URL", default_value = "keyhole-cloud.db")]
    #[arg(env = "KEYHOLE_DATABASE", hide_env_values = true)]
    database: String,
    /// The address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7420")]
    listen: SocketAddr,
    /// Serve only the users in this signed directory
    #[arg(long, value_name = "FILE", requires = "operator")]
    directory: Option<PathBuf>,
    /// The verifying key of the operator who signed the directory
    #[arg(long, value_name = "FILE", requires = "directory")]
    operator: Option<PathBuf>,
    /// The streams that one user may own
    #[arg(long, value_name = "N")]
    max_streams: Option<u64>,
    /// The readings that one user's streams may hold together
    #[arg(long, value_name = "N")]
    max_readings: Option<u64>,
    /// The groups that one user may found
    #[arg(long, value_name = "N")]
    max_groups: Option<u64>,
    /// The requests that one address, or one IPv6 /64, may make in a minute
    #[arg(long, value_name = "N")]
    rate_limit: Option<NonZeroU32>,
    #[command(flatten)]
    flags: Flags,
    /// Whether to print the URL inside a JSON object.
    #[arg(skip)]
    pub json: bool,
}

impl fmt::Debug for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The database's URL may hold a password.
        f.debug_struct("Args").finish_non_exhaustive()
    }
}

/// Serves until a signal comes, or makes a backup. Serving takes over the process's log and signals.
pub fn run(args: Args) -> Result<(), Error> {
    if let Some(copy) = &args.flags.backup {
        return back_up(&args.basic_options(), copy);
    }
    let failed = |fault: io::Error| Error::Server(fault.to_string());
    let _log = Log::start(args.flags.log).map_err(failed)?;
    // The handlers come first, so that a signal is never fatal once the URL is out.
    let served = Signals::catch().map_err(failed)?.run(move || {
        let json = args.json;
        let server = Server::start(&args.options()?)?;
        tracing::info!(target: TARGET, url = server.url(), "listening");
        announce(server.url(), json);
        Ok::<_, Error>(server)
    });
    served.map_err(failed)??;
    tracing::info!(target: TARGET, "stopped");
    Ok(())
}

impl Args {
    /// Those that need no file to be read.
    fn basic_options(&self) -> ServerOptions {
        let mut options = ServerOptions::new(&self.database).with_address(self.listen);
        self.flags.apply(&mut options.store, &mut options.http);
        options
    }

    fn options(self) -> Result<ServerOptions, Error> {
        let mut options = self.basic_options();
        options.http.rate_limit = self.rate_limit;
        options.quotas.streams = self.max_streams;
        options.quotas.readings = self.max_readings;
        options.quotas.groups = self.max_groups;
        if let Some((directory, operator)) = self.directory.zip(self.operator) {
            let verified = Directory::verify(&load(&directory)?, &load(&operator)?);
            options.directory = Some(verified.map_err(|fault| in_file(&directory, &fault))?);
        }
        Ok(options)
    }
}

/// It reads no more than the largest `T`, so a file with no end is refused.
fn load<T: Stored>(path: &Path) -> Result<T, Error> {
    let file = std::fs::File::open(path).map_err(|fault| in_file(path, &fault))?;
    T::read_from(io::BufReader::new(file)).map_err(|fault| in_file(path, &fault))
}

fn in_file(path: &Path, fault: &dyn Display) -> Error {
    Error::Server(format!("{}: {fault}", path.display()))
}
