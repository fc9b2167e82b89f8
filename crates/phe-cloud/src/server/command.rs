//! The server's command line, for each program that offers it.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use super::{Server, ServerOptions};
use crate::{Directory, Error, Stored};

/// Stores, sums and shares encrypted time series, and holds no key.
///
/// It prints its URL, logs JSON lines to standard error, and stops cleanly on SIGINT or SIGTERM.
#[derive(clap::Args)]
pub struct Args {
    /// An SQLite file, or a postgres:// URL
    #[arg(long, value_name = "FILE|URL", default_value = "keyhole-cloud.db")]
    #[arg(env = "KEYHOLE_DATABASE", hide_env_values = true)]
    database: String,
    /// The authority that signed PostgreSQL's certificate, if it isn't a public one
    #[arg(long, value_name = "PEM")]
    database_ca: Option<PathBuf>,
    /// The address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7420")]
    listen: SocketAddr,
    /// Serve HTTPS with this certificate chain
    #[arg(long, value_name = "PEM", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "PEM", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback with no TLS, as behind a proxy that adds it
    #[arg(long)]
    allow_plain_http: bool,
    /// Serve only the users in this signed directory
    #[arg(long, value_name = "FILE", requires = "operator")]
    directory: Option<PathBuf>,
    /// The verifying key of the operator who signed the directory
    #[arg(long, value_name = "FILE", requires = "directory")]
    operator: Option<PathBuf>,
    /// The least level that is logged: error, warn or info
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log: tracing::Level,
}

impl fmt::Debug for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The database's URL may hold a password.
        f.debug_struct("Args").finish_non_exhaustive()
    }
}

/// Serves until a signal comes. It takes over the process's log and signals.
pub fn run(arguments: Args) -> Result<(), Error> {
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_max_level(arguments.log)
        .with_writer(io::stderr)
        .init();
    let mut options = ServerOptions::new(arguments.database)
        .with_address(arguments.listen)
        .with_plain_http(arguments.allow_plain_http);
    if let Some(authority) = arguments.database_ca {
        options = options.with_database_authority(authority);
    }
    if let Some((chain, key)) = arguments.tls_cert.zip(arguments.tls_key) {
        options = options.with_tls(chain, key);
    }
    if let Some((directory, operator)) = arguments.directory.zip(arguments.operator) {
        let verified = Directory::verify(&load(&directory)?, &load(&operator)?);
        options = options.with_directory(verified.map_err(|fault| in_file(&directory, &fault))?);
    }

    // The handlers come first, so that a signal is never fatal once the URL is out.
    let failed = |fault: io::Error| Error::Server(fault.to_string());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(failed)?;
    let signal = runtime.block_on(async { stop_signal() }).map_err(failed)?;
    let server = Server::start(&options)?;
    tracing::info!(target: "keyhole_cloud", url = server.url(), "listening");
    let _ = writeln!(io::stdout(), "{}", server.url());
    runtime.block_on(signal);
    drop(server);
    tracing::info!(target: "keyhole_cloud", "stopped");
    Ok(())
}

fn load<T: Stored>(path: &Path) -> Result<T, Error> {
    let file = std::fs::File::open(path).map_err(|fault| in_file(path, &fault))?;
    T::read_from(io::BufReader::new(file)).map_err(|fault| in_file(path, &fault))
}

fn in_file(path: &Path, fault: &dyn Display) -> Error {
    Error::Server(format!("{}: {fault}", path.display()))
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
