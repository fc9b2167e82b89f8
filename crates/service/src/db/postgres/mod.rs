//! The shared store. Writers that name one lock take turns, on whichever server they run.

mod connection;
mod deadline;
#[cfg(test)]
mod tests;
mod trust;
mod url;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::LoadBalanceHosts;
use tokio_postgres_rustls::MakeRustlsConnect;

use self::connection::PostgresConnection;
use self::deadline::Deadline;
use super::backend::{Backend, Connection};
use super::options::StoreOptions;
use crate::error::{Error, Result};

pub(super) struct Postgres {
    /// The settings for each host in the URL.
    hosts: Vec<Config>,
    /// The host that last took writes, which is tried first.
    primary: AtomicUsize,
    tls: MakeRustlsConnect,
    deadline: Arc<Deadline>,
    lock_timeout: Duration,
}

impl Postgres {
    pub(super) fn new(url: &str, options: &StoreOptions) -> Result<Self> {
        let lock_timeout = options.lock_timeout();
        let (hosts, authority) = url::parse(url, options.authority.as_deref(), lock_timeout)?;
        let tls = trust::client_config(authority.as_deref())?;
        Ok(Self {
            hosts,
            primary: 0.into(),
            tls: MakeRustlsConnect::new(tls),
            deadline: Arc::new(Deadline::new(options.timeout)),
            lock_timeout,
        })
    }
}

impl Backend for Postgres {
    /// Connects to a host that takes writes, or else to one that doesn't. The driver's own search
    /// would wait for ever at a frozen host, and never reach the next.
    fn connect(&self) -> Result<Box<dyn Connection>> {
        let first = match self.hosts[0].get_load_balance_hosts() {
            LoadBalanceHosts::Random => RandomState::new().hash_one(()) as usize % self.hosts.len(),
            _ => self.primary.load(Relaxed),
        };
        let (mut standby, mut failure) = (None, None);
        for index in (first..self.hosts.len()).chain(0..first) {
            let (tls, deadline) = (self.tls.clone(), self.deadline.clone());
            let opened =
                PostgresConnection::open(&self.hosts[index], tls, deadline, self.lock_timeout);
            match opened {
                Ok((connection, true)) => {
                    self.primary.store(index, Relaxed);
                    return Ok(Box::new(connection));
                }
                Ok((connection, false)) => standby = Some(connection),
                // A silence is kept, since it tells the pool that trying again is slow.
                Err(_) if matches!(failure, Some(Error::TimedOut(_))) => {}
                Err(error) => failure = Some(error),
            }
        }
        match (standby, failure) {
            (Some(standby), None | Some(Error::Disconnected(_))) => Ok(Box::new(standby)),
            (_, failure) => Err(failure.unwrap_or_else(url::no_host)),
        }
    }

    /// PostgreSQL's disk is out of reach, so nothing is kept back on it.
    fn with_reserve(&self, _: &mut dyn FnMut()) {}

    fn hurry(&self) {
        self.deadline.hurry();
    }
}
