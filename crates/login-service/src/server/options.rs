//! The server's settings.

use std::ffi::OsString;
use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use fe_core::SetupId;
use service::db::StoreOptions;
use service::http::{self, Network};

use super::tokens::Claims;
use crate::error::{Error, Result};
use crate::host;
use crate::protocol::limits::{HOUR, MAX_REQUEST_LEN};

pub(super) const DEFAULT_RATE_LIMIT: u32 = 600;
pub(super) const DEFAULT_LOGINS_PER_DAY: NonZeroU32 = NonZeroU32::new(50).unwrap();
pub(super) const DEFAULT_AUDIENCE: &str = "keyhole";
pub(super) const DEFAULT_TOKEN_LIFETIME: u64 = 900;
const MAX_CLAIM_LEN: usize = 1024;

/// The system's clock, which tests can stop and move.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    /// It runs while this is 0.
    #[cfg(test)]
    pub(crate) stopped_at: std::sync::Arc<std::sync::atomic::AtomicU64>,
}

impl Clock {
    pub(crate) fn now(&self) -> u64 {
        #[cfg(test)]
        if let time @ 1.. = self.stopped_at.load(std::sync::atomic::Ordering::SeqCst) {
            return time;
        }
        host::now()
    }
}

/// How to run a [`Server`](super::Server). Give all servers of one database the same settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServerOptions {
    pub(super) keys: PathBuf,
    pub(super) store: StoreOptions,
    pub(super) http: http::Options,
    pub(super) page: Option<PathBuf>,
    pub(super) issuer: Option<String>,
    audience: String,
    token_lifetime: Duration,
    pub(super) logins_per_day: NonZeroU32,
    pub(crate) clock: Clock,
}

impl ServerOptions {
    /// The defaults, with the folder of `keys` that the operator made, and a `database`: the path of
    /// an SQLite file, which is made if need be, or a `postgres://` URL.
    pub fn new(keys: impl Into<PathBuf>, database: impl Into<OsString>) -> Self {
        let mut http = http::Options::new(MAX_REQUEST_LEN as u32);
        http.rate_limit = NonZeroU32::new(DEFAULT_RATE_LIMIT);
        Self {
            keys: keys.into(),
            store: StoreOptions::new(database),
            http,
            page: None,
            issuer: None,
            audience: DEFAULT_AUDIENCE.into(),
            token_lifetime: Duration::from_secs(DEFAULT_TOKEN_LIFETIME),
            logins_per_day: DEFAULT_LOGINS_PER_DAY,
            clock: Clock::default(),
        }
    }

    /// Listens on this address. The default is a free port on loopback.
    #[must_use]
    pub fn with_address(mut self, address: SocketAddr) -> Self {
        self.http.address = address;
        self
    }

    /// Serves HTTPS. Both files are PEM.
    #[must_use]
    pub fn with_tls(mut self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        self.http.tls = Some((chain.into(), key.into()));
        self
    }

    /// Allows an address beyond loopback with no TLS, for a server behind a proxy.
    #[must_use]
    pub fn with_plain_http(mut self, allowed: bool) -> Self {
        self.http.allow_plain_http = allowed;
        self
    }

    /// Trusts this PEM file for PostgreSQL's certificate, in place of the public authorities.
    #[must_use]
    pub fn with_database_authority(mut self, path: impl Into<PathBuf>) -> Self {
        self.store.authority = Some(path.into());
        self
    }

    /// Gives PostgreSQL this long for a statement, and either database two thirds of it for a lock.
    /// The default is 15 s.
    #[must_use]
    pub fn with_database_timeout(mut self, timeout: Duration) -> Self {
        self.store.timeout = timeout;
        self
    }

    /// Serves the web page in this folder, whose `index.html` is at `/`.
    #[must_use]
    pub fn with_page(self, folder: impl Into<PathBuf>) -> Self {
        Self { page: Some(folder.into()), ..self }
    }

    /// Limits the requests of one address in a minute, or lifts the limit. A login is two requests.
    /// The default is 600.
    #[must_use]
    pub fn with_rate_limit(mut self, each_minute: Option<NonZeroU32>) -> Self {
        self.http.rate_limit = each_minute;
        self
    }

    /// Believes `X-Forwarded-For` from the network with this address and length of prefix, so that the
    /// rate limit falls on a proxy's clients.
    #[must_use]
    pub fn with_trusted_proxy(mut self, address: IpAddr, prefix_len: u8) -> Self {
        self.http.trusted_proxies.push(Network { address, prefix_len });
        self
    }

    /// Sets how many verdicts a device gets from one midnight UTC to the next. The default is 50.
    /// A thief who has passed once can learn the template from enough verdicts, so keep it low.
    #[must_use]
    pub fn with_logins_per_day(self, logins_per_day: NonZeroU32) -> Self {
        Self { logins_per_day, ..self }
    }

    /// Sets the tokens' `iss`. The default is `keyhole:` and the deployment's id.
    #[must_use]
    pub fn with_issuer(self, issuer: impl Into<String>) -> Self {
        Self { issuer: Some(issuer.into()), ..self }
    }

    /// Sets the tokens' `aud`. The default is `keyhole`.
    #[must_use]
    pub fn with_audience(self, audience: impl Into<String>) -> Self {
        Self { audience: audience.into(), ..self }
    }

    /// Sets how long a token lasts, from a second to an hour. The default is 15 minutes.
    #[must_use]
    pub fn with_token_lifetime(self, token_lifetime: Duration) -> Self {
        Self { token_lifetime, ..self }
    }

    pub(super) fn claims(&self, deployment: SetupId) -> Result<Claims> {
        let issuer = self.issuer.clone().unwrap_or_else(|| format!("keyhole:{deployment}"));
        let (audience, lifetime) = (self.audience.clone(), self.token_lifetime.as_secs());
        if !(1..=HOUR).contains(&lifetime) {
            let rule = format!("a token's lifetime must be from 1 to {HOUR} s, and not {lifetime}");
            return Err(Error::Invalid(rule));
        }
        if [&issuer, &audience].iter().any(|claim| !(1..=MAX_CLAIM_LEN).contains(&claim.len())) {
            let rule =
                format!("a token's issuer and audience must have 1 to {MAX_CLAIM_LEN} bytes");
            return Err(Error::Invalid(rule));
        }
        Ok(Claims { issuer, audience, lifetime })
    }
}

impl fmt::Debug for ServerOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = f.debug_struct("ServerOptions");
        options.field("keys", &self.keys).field("database", &self.store.name());
        options.field("listen", &self.http.address).finish_non_exhaustive()
    }
}
