//! How a client reaches its server: which URLs it accepts, whom it trusts, and when it takes a proxy.

use std::net::IpAddr;
use std::time::Duration;

use rustls::RootCertStore;
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// ureq adds its timeout to the present instant, which panics if that overflows.
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Why a client's settings can't work. No text holds the URL's password.
#[derive(Debug, thiserror::Error)]
pub enum Misuse {
    /// The URL has another scheme, or no host.
    #[error("{0:?} is not an http:// or https:// URL")]
    NotHttp(String),
    /// The URL is `http://` beyond loopback, and that wasn't allowed.
    #[error("{0} is plain HTTP beyond loopback: use https://")]
    PlainHttp(String),
    /// The PEM of the authority can't be used.
    #[error("the authority has {0}")]
    Authority(String),
}

/// A server that a client may talk to, and the certificates that its own must lead to.
#[derive(Debug)]
pub struct Endpoint {
    is_loopback: bool,
    roots: RootCerts,
}

impl Endpoint {
    /// Checks a client's settings, and sends nothing. With no `authority`, it trusts the public ones.
    ///
    /// # Errors
    ///
    /// The [`Misuse`] says which setting to change.
    pub fn new(
        url: &str,
        authority: Option<&[u8]>,
        allow_plain_http: bool,
    ) -> Result<Self, Misuse> {
        let uri: Uri = url.parse().unwrap_or_default();
        let (Some(scheme @ ("http" | "https")), Some(host)) = (uri.scheme_str(), uri.host()) else {
            return Err(Misuse::NotHttp(without_password(url)));
        };
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_loopback = host == "localhost" || address.is_ok_and(|it| it.is_loopback());
        if scheme == "http" && !is_loopback && !allow_plain_http {
            return Err(Misuse::PlainHttp(without_password(url)));
        }
        Ok(Self { is_loopback, roots: authority.map_or(Ok(RootCerts::WebPki), roots)? })
    }

    /// An agent that gives each request `timeout`, follows no redirect, and returns any status.
    pub fn agent(self, timeout: Duration) -> Agent {
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(crate::tls_provider());
        let config = Agent::config_builder()
            .tls_config(tls.root_certs(self.roots).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(timeout.min(MAX_TIMEOUT)));
        // ureq takes a proxy from the environment, which can't reach this machine's loopback.
        let config = if self.is_loopback { config.proxy(None) } else { config };
        config.build().new_agent()
    }
}

/// The URL as a message may show it. It can hold a user and a password for a reverse proxy.
pub fn without_password(url: &str) -> String {
    let Some((start, rest)) = url.rsplit_once('@') else { return url.into() };
    start.split_once("://").map_or(rest.into(), |(scheme, _)| format!("{scheme}://{rest}"))
}

fn roots(pem: &[u8]) -> Result<RootCerts, Misuse> {
    let mut found = Vec::new();
    for item in parse_pem(pem) {
        let item = item.map_err(|fault| Misuse::Authority(format!("a fault: {fault}")))?;
        if let PemItem::Certificate(certificate) = item {
            found.push(certificate);
        }
    }
    // ureq silently skips a certificate that it can't parse, and would then blame the server's.
    let all = found.iter().map(|certificate| certificate.der().into());
    match RootCertStore::empty().add_parsable_certificates(all) {
        (0, 0) => Err(Misuse::Authority("no PEM certificate".into())),
        (0, _) => Err(Misuse::Authority("only damaged certificates".into())),
        _ => Ok(RootCerts::new_with_certs(&found)),
    }
}
