//! The server's command line.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use service::program::{Flags, Log, Signals, announce};

use super::handlers::TARGET;
use super::options::{
    DEFAULT_AUDIENCE, DEFAULT_LOGINS_PER_DAY, DEFAULT_RATE_LIMIT, DEFAULT_TOKEN_LIFETIME,
};
use super::{Server, ServerOptions, back_up};
use crate::error::{Error, Result};

/// Serves the login, which is experimental.
///
/// It prints its URL, logs JSON lines to standard error, and stops cleanly on SIGINT or SIGTERM.
#[derive(clap::Args)]
pub struct Args {
    /// The folder of server keys that `init` and `rotate` write
    #[arg(long, value_name = "DIR")]
    keys: PathBuf,
    /// An SQLite file, or a postgres:// URL
    #[arg(long, value_name = "FILE|URL", env = "KEYHOLE_DATABASE", hide_env_values = true)]
    database: String,
    /// Serve the web page in this folder
    #[arg(long, value_name = "DIR")]
    page: Option<PathBuf>,
    /// The address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7421")]
    listen: SocketAddr,
    /// The issuer that tokens name, in their claim iss [default: keyhole:DEPLOYMENT]
    #[arg(long, value_name = "TEXT")]
    issuer: Option<String>,
    /// The audience that tokens name, in their claim aud
    #[arg(long, value_name = "TEXT", default_value = DEFAULT_AUDIENCE)]
    audience: String,
    /// How long a token lasts, up to 3600
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TOKEN_LIFETIME)]
    token_lifetime: u64,
    /// How many logins of one device are judged in a day
    #[arg(long, value_name = "N", default_value_t = DEFAULT_LOGINS_PER_DAY)]
    logins_per_day: NonZeroU32,
    /// The requests that one address, or one IPv6 /64, may make in a minute; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RATE_LIMIT)]
    rate_limit: u32,
    #[command(flatten)]
    flags: Flags,
    /// Whether to print the URL inside a JSON object.
    #[arg(skip)]
    pub json: bool,
}

impl Args {
    fn options(&self) -> ServerOptions {
        let mut options = ServerOptions::new(&self.keys, &self.database)
            .with_address(self.listen)
            .with_rate_limit(NonZeroU32::new(self.rate_limit))
            .with_logins_per_day(self.logins_per_day)
            .with_audience(&self.audience)
            .with_token_lifetime(Duration::from_secs(self.token_lifetime));
        options.page.clone_from(&self.page);
        options.issuer.clone_from(&self.issuer);
        self.flags.apply(&mut options.store, &mut options.http);
        options
    }
}

impl fmt::Debug for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.options().fmt(f)
    }
}

/// Serves until a signal comes, or makes a backup. Serving takes over the process's log and signals.
pub fn run(args: Args) -> Result<()> {
    let (options, as_json) = (args.options(), args.json);
    if let Some(copy) = &args.flags.backup {
        return back_up(&options, copy);
    }
    let failed = |fault: io::Error| Error::Server(fault.to_string());
    let _log = Log::start(args.flags.log).map_err(failed)?;
    let start = move || {
        let server = Server::start(&options)?;
        let url = server.url();
        tracing::info!(target: TARGET, url, "listening");
        announce(url, as_json);
        Ok::<_, Error>(server)
    };
    Signals::catch().and_then(|signals| signals.run(start)).map_err(failed)??;
    tracing::info!(target: TARGET, "stopped");
    Ok(())
}
