//! An HTTP/1.1 server whose handlers may block, with limits on what strangers can make it hold.

mod addresses;
mod connections;
mod event;
mod options;
mod requests;
mod routes;

use std::net::TcpListener;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use rustls::ServerConfig;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

pub use self::event::Event;
pub use self::options::{Network, Options};
use self::requests::Responder;
pub use self::routes::{BYTES, Refusal, Routes, TEXT};
use crate::error::{Error, Result};
use crate::pem;

/// A socket that is bound, but not yet served. Binding comes first, so that a wrong address or
/// certificate is reported before a database is made.
pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    options: Options,
}

impl Listener {
    /// Loads the certificate, if there is one, and binds the address.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], which names the cause.
    pub fn bind(options: &Options) -> Result<Self> {
        let address = options.address;
        if options.tls.is_none() && !address.ip().is_loopback() && !options.allow_plain_http {
            return Err(Error::Setting(format!(
                "{address} is not a loopback address: give a TLS certificate, or allow plain HTTP"
            )));
        }
        let tls = acceptor(options)?;
        let socket = TcpListener::bind(address).map_err(|fault| cannot_listen(options, fault))?;
        Ok(Self { socket, tls, options: options.clone() })
    }

    /// Starts to answer. It blocks for a moment, so don't call it inside an async task.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], if the system gives no thread or socket.
    pub fn serve(self, routes: Routes) -> Result<Server> {
        let Self { socket, tls, options } = self;
        let start = || {
            let scheme = if tls.is_some() { "https" } else { "http" };
            let url = format!("{scheme}://{}", socket.local_addr()?);
            let runtime = tokio::runtime::Builder::new_multi_thread()
                .max_blocking_threads(options.workers)
                .enable_all()
                .build()?;
            socket.set_nonblocking(true)?;
            let socket = runtime.block_on(async { tokio::net::TcpListener::from_std(socket) })?;
            let responder = Arc::new(Responder::new(routes, &options));
            let (stop, stopped) = watch::channel(());
            let serving = connections::accept(responder.clone(), socket, tls, stopped);
            let thread = thread::Builder::new().spawn(move || runtime.block_on(serving))?;
            Ok(Server { url, responder, running: Some((stop, thread)) })
        };
        start().map_err(|fault| cannot_listen(&options, fault))
    }
}

fn acceptor(options: &Options) -> Result<Option<TlsAcceptor>> {
    let Some((chain, key)) = &options.tls else { return Ok(None) };
    let (certificates, secret) = (pem::certificates(chain)?, pem::private_key(key)?);
    let config = ServerConfig::builder_with_provider(crate::tls_provider())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(certificates, secret));
    let blame = |fault| match fault {
        rustls::Error::InvalidCertificate(_) => Error::in_file(chain, fault),
        _ => Error::in_file(key, fault),
    };
    Ok(Some(Arc::new(config.map_err(blame)?).into()))
}

fn cannot_listen(options: &Options, fault: io::Error) -> Error {
    Error::Setting(format!("can't listen on {}: {fault}", options.address))
}

/// A running server, on threads of its own. Dropping it lets the requests in progress finish, and
/// stops it. That blocks, so don't do it inside an async task.
pub struct Server {
    url: String,
    responder: Arc<Responder>,
    running: Option<(watch::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// What a client connects to, such as `http://127.0.0.1:7420`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The time spent in handlers so far.
    pub fn busy_time(&self) -> Duration {
        self.responder.busy_time()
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

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Listener({})", self.options.address)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({})", self.url)
    }
}
