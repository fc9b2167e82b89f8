//! Signed requests over HTTP.

mod options;
mod retry;

use envelope::{Id, Route, SigningKey};
use fe_core::stored::Kind;
use fe_core::{SetupId, Stored};
use rand::{CryptoRng, RngExt};
use service::client::Endpoint;
use ureq::http::Response;
use ureq::http::header::RETRY_AFTER;
use ureq::{Agent, Body};

pub use self::options::ClientOptions;
use self::retry::{Failure, retry};
use crate::error::{Error, Refusal, Result};
use crate::protocol::field::Codec;
use crate::protocol::limits::{MAX_MESSAGE_LEN, at_most};
use crate::protocol::messages::{DEPLOYMENT_ROUTE, Reply, Request};
use crate::protocol::signed::{Signed, now};

/// The longest body that nginx lets through by default.
const PROXY_BODY_LEN: usize = 1 << 20;
const MAX_REASON_LEN: usize = 300;

pub(crate) struct Transport {
    agent: Agent,
    url: String,
    retries: u32,
    pub(crate) deployment: SetupId,
}

impl Transport {
    pub(crate) fn connect(url: &str, options: &ClientOptions) -> Result<Self> {
        let endpoint = Endpoint::new(url, options.authority.as_deref(), options.allow_plain_http)
            .map_err(|misuse| Error::NotAllowed(misuse.to_string()))?;
        let mut transport = Self {
            agent: endpoint.agent(options.timeout),
            url: url.trim_end_matches('/').into(),
            retries: options.retries,
            deployment: SetupId::NONE,
        };
        let route = format!("{}{DEPLOYMENT_ROUTE}", transport.url);
        transport.deployment = retry(options.retries, || read(transport.agent.get(&route).call()))?;
        Ok(transport)
    }

    /// Each attempt is signed afresh, since the last may have arrived.
    pub(crate) fn call<R: Request>(
        &self,
        key: &SigningKey,
        request: &R,
        rng: &mut impl CryptoRng,
    ) -> Result<R::Reply> {
        let mut len = 0;
        let reply = retry(self.retries, || {
            let signed = self.sign(key, request, now(), rng)?;
            len = signed.len();
            at_most("the length of a request", len, MAX_MESSAGE_LEN).map_err(Error::from)?;
            self.attempt(R::ROUTE, &signed)
        });
        reply.map_err(|error| explain_length(error, len))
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

    #[cfg(all(test, feature = "server"))]
    pub(crate) fn post<T: Codec>(&self, route: &str, signed: &[u8]) -> Result<T> {
        retry(0, || self.attempt(route, signed))
    }

    fn attempt<T: Codec>(&self, route: &str, signed: &[u8]) -> Result<T, Failure> {
        read(self.agent.post(format!("{}{route}", self.url)).send(signed))
    }
}

fn read<T: Codec>(response: Result<Response<Body>, ureq::Error>) -> Result<T, Failure> {
    let failed = |fault| match fault {
        ureq::Error::BodyExceedsLimit(_) => Failure::from(Error::bad_reply(fault)),
        _ => Failure::passing(Error::Unreachable(fault.to_string()), None),
    };
    let mut response = response.map_err(failed)?;
    let body = response.body_mut().with_config().limit(MAX_MESSAGE_LEN as u64 + 1);
    let body = body.read_to_vec().map_err(failed)?;
    let status = response.status().as_u16();
    let error = match status {
        200 => {
            let reply = Reply::from_bytes(&body).and_then(|reply| T::decode(&reply.body));
            return Ok(reply.map_err(Error::bad_reply)?);
        }
        502 | 504 => Error::Unreachable(format!("a proxy answered {status}")),
        // A proxy's page of HTML says no more than its status.
        _ if response.body().mime_type() == Some("text/html") => {
            let reason = response.status().canonical_reason().unwrap_or("no reason");
            Refusal::from_status(status).because(format!("{reason} (HTTP {status})"))
        }
        _ => {
            let reason = String::from_utf8_lossy(&body[..body.len().min(MAX_REASON_LEN)]);
            let reason = reason.replace(char::is_control, " ");
            Refusal::from_status(status).because(format!("{} (HTTP {status})", reason.trim()))
        }
    };
    Err(match status {
        408 | 429 | 502..=504 => {
            let asked = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
            Failure::passing(error, asked)
        }
        _ => error.into(),
    })
}

/// A proxy answers 413 to a body that is too long for it, or hangs up while it is being sent.
fn explain_length(error: Error, len: usize) -> Error {
    let cut_off = matches!(error, Error::Unreachable(_));
    if len <= PROXY_BODY_LEN || !cut_off && error.refusal() != Some(Refusal::TooLarge) {
        return error;
    }
    error.noting(format!(
        "the request has {len} bytes, so any proxy must allow bodies of 4 MiB \
         (for nginx, `client_max_body_size 4m`)"
    ))
}
