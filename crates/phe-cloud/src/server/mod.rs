//! The cloud: an HTTP server over SQLite or PostgreSQL. It logs through `tracing`.

mod call;
mod ciphertexts;
#[doc(hidden)] // For Keyhole's programs: no promise.
pub mod command;
mod db;
mod handlers;
mod http;
mod store;
mod tls;

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use tokio::sync::{Semaphore, watch};

use self::call::Service;
use self::http::Front;
use crate::error::{Error, Result};
use crate::protocol::identity::Directory;

/// The requests that are served at once. Each has a connection to the database.
const WORKERS: usize = 16;

/// How to run a [`Server`].
#[derive(Clone)]
#[non_exhaustive]
pub struct ServerOptions {
    database: OsString,
    database_authority: Option<PathBuf>,
    listen: SocketAddr,
    tls: Option<(PathBuf, PathBuf)>,
    allow_plain_http: bool,
    directory: Option<Directory>,
    read_timeout: Duration,
}

impl ServerOptions {
    /// The defaults, with this `database`: the path of an SQLite file, which is made if need be, or
    /// a `postgres://` URL.
    pub fn new(database: impl Into<OsString>) -> Self {
        Self {
            database: database.into(),
            database_authority: None,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            tls: None,
            allow_plain_http: false,
            directory: None,
            read_timeout: Duration::from_secs(30),
        }
    }

    /// Sets the PEM file of the certificates that PostgreSQL's must lead to, in place of the public
    /// authorities.
    #[must_use]
    pub fn with_database_authority(self, path: impl Into<PathBuf>) -> Self {
        Self { database_authority: Some(path.into()), ..self }
    }

    /// Sets where to listen. The default is a free port on loopback.
    #[must_use]
    pub fn with_address(self, address: SocketAddr) -> Self {
        Self { listen: address, ..self }
    }

    /// Serves HTTPS, with the PEM files of a certificate chain and of its private key.
    #[must_use]
    pub fn with_tls(self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { tls: Some((chain.into(), key.into())), ..self }
    }

    /// Allows listening beyond loopback with no TLS, as behind a proxy that adds it.
    #[must_use]
    pub fn with_plain_http(self, allowed: bool) -> Self {
        Self { allow_plain_http: allowed, ..self }
    }

    /// Sets the only users who may call. By default, anyone with a key may.
    #[must_use]
    pub fn with_directory(self, directory: Directory) -> Self {
        Self { directory: Some(directory), ..self }
    }

    /// Sets how long a handshake, a request's head, or its body may take to arrive. The default is
    /// 30 s.
    #[must_use]
    pub fn with_read_timeout(self, read_timeout: Duration) -> Self {
        Self { read_timeout, ..self }
    }
}

impl fmt::Debug for ServerOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A URL may hold a password.
        let database = self.database.to_string_lossy();
        let database = if store::names_a_server(&database) { "PostgreSQL" } else { &database };
        f.debug_struct("ServerOptions")
            .field("database", &database)
            .field("listen", &self.listen)
            .finish_non_exhaustive()
    }
}

/// A running server, on threads of its own. Dropping it lets the requests in progress finish, and
/// stops it. Starting and dropping both block, so do neither inside an async task.
pub struct Server {
    url: String,
    front: Arc<Front>,
    running: Option<(watch::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Opens the database, brings its schema up to date, and listens.
    pub fn start(options: &ServerOptions) -> Result<Self> {
        let address = options.listen;
        if options.tls.is_none() && !address.ip().is_loopback() && !options.allow_plain_http {
            return Err(Error::Server(format!(
                "{address} is not a loopback address: give a TLS certificate, or allow plain HTTP"
            )));
        }
        let tls = options.tls.as_ref().map(|(chain, key)| tls::acceptor(chain, key));
        let tls = tls.transpose()?;
        let cannot_listen = |fault| Error::Server(format!("can't listen on {address}: {fault}"));
        let listener = TcpListener::bind(address).map_err(cannot_listen)?;
        let front = Arc::new(Front {
            service: Service::open(options)?,
            tls,
            read_timeout: options.read_timeout,
            workers: Arc::new(Semaphore::new(WORKERS)),
            busy_nanos: AtomicU64::new(0),
        });
        Self::spawn(front, listener).map_err(cannot_listen)
    }

    fn spawn(front: Arc<Front>, listener: TcpListener) -> io::Result<Self> {
        let scheme = if front.tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr()?);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .max_blocking_threads(WORKERS)
            .enable_all()
            .build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let (stop, stopped) = watch::channel(());
        let serving = http::run(front.clone(), listener, stopped);
        let thread = thread::Builder::new().spawn(move || runtime.block_on(serving))?;
        Ok(Self { url, front, running: Some((stop, thread)) })
    }

    /// What a client connects to, such as `http://127.0.0.1:7420`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The time spent on requests so far, from each one's last byte to its reply.
    pub fn busy_time(&self) -> Duration {
        Duration::from_nanos(self.front.busy_nanos.load(Ordering::Relaxed))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({})", self.url)
    }
}
