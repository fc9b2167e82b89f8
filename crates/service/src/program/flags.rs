//! The flags that mean the same for every server.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use crate::db::StoreOptions;
use crate::http::{Network, Options};

/// The flags that every server has. Each adds `--database`, `--listen` and `--rate-limit` itself,
/// since their defaults differ.
#[derive(clap::Args, Debug)]
pub struct Flags {
    /// Serve HTTPS with this certificate chain
    #[arg(long, value_name = "PEM", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "PEM", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback with no TLS, as behind a proxy that adds it
    #[arg(long)]
    allow_plain_http: bool,
    /// Believe X-Forwarded-For from this address or network, such as 10.0.0.0/8; may be repeated
    #[arg(long, value_name = "ADDRESS[/BITS]")]
    trusted_proxy: Vec<Network>,
    /// The authority that signed PostgreSQL's certificate, if it isn't a public one
    #[arg(long, value_name = "PEM")]
    database_ca: Option<PathBuf>,
    /// How long PostgreSQL has to answer one statement
    #[arg(long, value_name = "SECONDS", default_value = "15")]
    database_timeout: NonZeroU64,
    /// Copy the SQLite database, which may be in use, to this new file, and don't serve
    #[arg(long, value_name = "FILE")]
    pub backup: Option<PathBuf>,
    /// The least level that is logged: error, warn or info
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log: tracing::Level,
}

impl Flags {
    /// Puts all but `backup` and `log` in a server's options.
    pub fn apply(&self, store: &mut StoreOptions, http: &mut Options) {
        store.authority.clone_from(&self.database_ca);
        store.timeout = Duration::from_secs(self.database_timeout.get());
        http.tls = self.tls_cert.clone().zip(self.tls_key.clone());
        http.allow_plain_http = self.allow_plain_http;
        http.trusted_proxies.clone_from(&self.trusted_proxy);
    }
}
