//! The server's settings.

use std::ffi::OsString;
use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use service::db::StoreOptions;
use service::http::{self, Network};

use super::quotas::Quotas;
use crate::protocol::identity::Directory;
use crate::protocol::limits::MAX_MESSAGE_LEN;

/// How to run a [`Server`](super::Server).
#[derive(Clone)]
#[non_exhaustive]
pub struct ServerOptions {
    pub(super) store: StoreOptions,
    pub(super) http: http::Options,
    pub(super) directory: Option<Directory>,
    pub(super) quotas: Quotas,
}

impl ServerOptions {
    /// The defaults, with this `database`: the path of an SQLite file, which is made if need be, or
    /// a `postgres://` URL.
    pub fn new(database: impl Into<OsString>) -> Self {
        Self {
            store: StoreOptions::new(database),
            http: http::Options::new(MAX_MESSAGE_LEN as u32),
            directory: None,
            quotas: Quotas::default(),
        }
    }

    /// Sets the PEM file of the certificates that PostgreSQL's must lead to, in place of the public
    /// authorities.
    #[must_use]
    pub fn with_database_authority(mut self, path: impl Into<PathBuf>) -> Self {
        self.store.authority = Some(path.into());
        self
    }

    /// Sets how long PostgreSQL has to answer one statement. On either database, a request waits for
    /// another's lock for two thirds of this. The default is 15 s.
    #[must_use]
    pub fn with_database_timeout(mut self, timeout: Duration) -> Self {
        self.store.timeout = timeout;
        self
    }

    /// Sets where to listen. The default is a free port on loopback.
    #[must_use]
    pub fn with_address(mut self, address: SocketAddr) -> Self {
        self.http.address = address;
        self
    }

    /// Serves HTTPS, with the PEM files of a certificate chain and of its private key.
    #[must_use]
    pub fn with_tls(mut self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.http.tls = Some((chain.into(), key.into()));
        self
    }

    /// Allows listening beyond loopback with no TLS, as behind a proxy that adds it.
    #[must_use]
    pub fn with_plain_http(mut self, allowed: bool) -> Self {
        self.http.allow_plain_http = allowed;
        self
    }

    /// Sets the only users who may call. By default, anyone with a key may.
    #[must_use]
    pub fn with_directory(self, directory: Directory) -> Self {
        Self { directory: Some(directory), ..self }
    }

    /// Sets how long a handshake, a request's head, or its body may take to arrive. The default is
    /// 30 s.
    #[must_use]
    pub fn with_read_timeout(mut self, read_timeout: Duration) -> Self {
        self.http.read_timeout = read_timeout;
        self
    }

    /// Sets how many requests one address may make in a minute. It may then also have only 32
    /// connections and 8 large requests at once. An IPv6 /64 is one address. By default there is no
    /// limit.
    #[must_use]
    pub fn with_rate_limit(mut self, each_minute: NonZeroU32) -> Self {
        self.http.rate_limit = Some(each_minute);
        self
    }

    /// Adds proxies whose `X-Forwarded-For` is believed: those that share their first `prefix_len`
    /// bits with `address`. The rate limit then applies to their clients, and not to them.
    #[must_use]
    pub fn with_trusted_proxy(mut self, address: IpAddr, prefix_len: u8) -> Self {
        self.http.trusted_proxies.push(Network { address, prefix_len });
        self
    }

    /// Sets how many streams one user may own. By default there is no limit.
    #[must_use]
    pub fn with_max_streams(mut self, streams: u64) -> Self {
        self.quotas.streams = Some(streams);
        self
    }

    /// Sets how many readings one user's streams may hold together, and how many sums of closed
    /// buckets. By default there is no limit.
    #[must_use]
    pub fn with_max_readings(mut self, readings: u64) -> Self {
        self.quotas.readings = Some(readings);
        self
    }

    /// Sets how many groups one user may found. Only those founded under such a limit count. By
    /// default there is no limit.
    #[must_use]
    pub fn with_max_groups(mut self, groups: u64) -> Self {
        self.quotas.groups = Some(groups);
        self
    }
}

impl fmt::Debug for ServerOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerOptions")
            .field("database", &self.store.name())
            .field("listen", &self.http.address)
            .finish_non_exhaustive()
    }
}
