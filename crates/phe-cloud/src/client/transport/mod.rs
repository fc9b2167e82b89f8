//! Signed requests over HTTP, sent again when no answer comes.

use std::net::IpAddr;
use std::thread::sleep;
use std::time::Duration;

use envelope::{Id, Route, SigningKey};
use fe_core::stored::Kind;
use fe_core::{SetupId, Stored};
use rand::{CryptoRng, RngExt};
use ureq::http::{Response, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};

use crate::error::{Error, Refusal, Result};
use crate::protocol::field::Field;
use crate::protocol::limits::{MAX_MESSAGE_LEN, at_most};
use crate::protocol::messages::{DEPLOYMENT_ROUTE, Reply, Request};
use crate::protocol::signed::{Signed, now};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_REASON_LEN: usize = 300;

/// How a [`Client`](crate::Client) reaches the cloud.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientOptions {
    authority: Option<Vec<u8>>,
    allow_plain_http: bool,
    timeout: Duration,
    retries: u32,
    pub(super) keep_keys: bool,
}

impl ClientOptions {
    /// The default of each setting.
    pub const fn new() -> Self {
        Self {
            authority: None,
            allow_plain_http: false,
            timeout: Duration::from_secs(600),
            retries: 3,
            keep_keys: false,
        }
    }

    /// Sets the PEM certificates that the server's must lead to, in place of the public authorities.
    #[must_use]
    pub fn with_authority(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { authority: Some(pem.into()), ..self }
    }

    /// Allows an `http://` URL beyond loopback. Whoever is on the way then sees tokens.
    #[must_use]
    pub fn with_plain_http(self, allowed: bool) -> Self {
        Self { allow_plain_http: allowed, ..self }
    }

    /// Sets how long one attempt may take. The default is 10 minutes, since a re-key is one request.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how often a request is sent again when no answer comes, or the cloud is busy. The
    /// default is 3.
    #[must_use]
    pub fn with_retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// For a copy of a key file: refuses whatever would make or delete a stream, or change its keys or
    /// grants, and so leave the original behind. An append would, after someone leaves a group that
    /// the stream is shared with.
    #[must_use]
    pub fn with_keep_keys(self, keep_keys: bool) -> Self {
        Self { keep_keys, ..self }
    }
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self::new()
    }
}

pub(crate) struct Transport {
    agent: Agent,
    url: String,
    retries: u32,
    pub(crate) deployment: SetupId,
}

impl Transport {
    pub(crate) fn connect(url: &str, options: &ClientOptions) -> Result<Self> {
        let uri = url.parse::<Uri>().unwrap_or_default();
        let (Some(scheme @ ("http" | "https")), Some(host)) = (uri.scheme_str(), uri.host()) else {
            return Err(Error::NotAllowed(format!("{url:?} is not an http:// or https:// URL")));
        };
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let local = host == "localhost" || address.is_ok_and(|address| address.is_loopback());
        if scheme == "http" && !local && !options.allow_plain_http {
            return Err(Error::NotAllowed(format!(
                "{url} is plain HTTP beyond loopback: use https://"
            )));
        }
        let mut config = Agent::config_builder()
            .tls_config(tls(options.authority.as_deref())?)
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(options.timeout));
        if local {
            config = config.proxy(None);
        }
        let mut transport = Self {
            agent: config.build().new_agent(),
            url: url.trim_end_matches('/').into(),
            retries: options.retries,
            deployment: SetupId::NONE,
        };
        let route = format!("{}{DEPLOYMENT_ROUTE}", transport.url);
        transport.deployment = transport.retry(|| read(transport.agent.get(&route).call()))?;
        Ok(transport)
    }

    /// Each attempt is signed afresh, since the last may have arrived.
    pub(crate) fn call<R: Request>(
        &self,
        key: &SigningKey,
        request: &R,
        rng: &mut impl CryptoRng,
    ) -> Result<R::Reply> {
        self.retry(|| {
            let signed = self.sign(key, request, now(), rng)?;
            at_most("the length of a request", signed.len(), MAX_MESSAGE_LEN)?;
            self.post(R::ROUTE, &signed)
        })
    }

    pub(crate) fn sign<R: Request>(
        &self,
        key: &SigningKey,
        request: &R,
        time: u64,
        rng: &mut impl CryptoRng,
    ) -> Result<Vec<u8>> {
        let (signer, kind) = (key.verifying_key(), Kind::CLOUD_REQUEST);
        let route = Route::new(kind, self.deployment, signer.id(), R::recipient());
        let body = [Id::new(rng.random()).encode(), request.encode()].concat();
        let envelope = key.sign(route, time, body)?;
        Ok(Signed { signer, envelope }.to_bytes())
    }

    pub(crate) fn post<T: Field>(&self, route: &str, signed: &[u8]) -> Result<T> {
        read(self.agent.post(format!("{}{route}", self.url)).send(signed))
    }

    fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        for failures in 0..self.retries {
            match attempt() {
                Err(Error::Unreachable(_)) => {}
                Err(error) if error.refusal() == Some(Refusal::Unavailable) => {}
                answer => return answer,
            }
            sleep(FIRST_PAUSE * 3u32.pow(failures.min(4)));
        }
        attempt()
    }
}

fn tls(authority: Option<&[u8]>) -> Result<TlsConfig> {
    let config = TlsConfig::builder().unversioned_rustls_crypto_provider(crate::tls_provider());
    let Some(pem) = authority else {
        return Ok(config.build());
    };
    let mut roots = Vec::new();
    for item in parse_pem(pem) {
        let item = item.map_err(|fault| Error::NotAllowed(format!("the authority: {fault}")))?;
        if let PemItem::Certificate(certificate) = item {
            roots.push(certificate);
        }
    }
    if roots.is_empty() {
        return Err(Error::not_allowed("the authority has no PEM certificate"));
    }
    Ok(config.root_certs(RootCerts::new_with_certs(&roots)).build())
}

fn read<T: Field>(response: Result<Response<Body>, ureq::Error>) -> Result<T> {
    let failed = |fault| match fault {
        ureq::Error::BodyExceedsLimit(_) => Error::bad_reply(fault),
        _ => Error::Unreachable(fault.to_string()),
    };
    let mut response = response.map_err(failed)?;
    let body = response.body_mut().with_config().limit(MAX_MESSAGE_LEN as u64 + 1);
    let body = body.read_to_vec().map_err(failed)?;
    match response.status().as_u16() {
        200 => {
            let reply = Reply::from_bytes(&body).and_then(|reply| T::decode(&reply.body));
            reply.map_err(Error::bad_reply)
        }
        status @ (502 | 504) => Err(Error::Unreachable(format!("a proxy answered {status}"))),
        status => {
            let reason = String::from_utf8_lossy(&body[..body.len().min(MAX_REASON_LEN)]);
            let reason = reason.replace(char::is_control, " ");
            let reason = format!("{} (HTTP {status})", reason.trim());
            Err(Refusal::from_status(status).because(reason))
        }
    }
}
