//! Requests over HTTP.

use std::time::Duration;
use std::{fmt, thread};

use service::client::{Endpoint, without_password};
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::http::header::RETRY_AFTER;

use crate::error::{Error, Result};
use crate::protocol::limits::MAX_REPLY_LEN;
use crate::protocol::messages::Request;

/// How often a request that was put off for a second is sent again.
const RETRIES: u32 = 3;

/// How a [`Client`] reaches the server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientOptions {
    authority: Option<Vec<u8>>,
    allow_plain_http: bool,
    timeout: Duration,
}

impl ClientOptions {
    /// The default of each setting.
    pub const fn new() -> Self {
        Self { authority: None, allow_plain_http: false, timeout: Duration::from_secs(30) }
    }

    /// Trusts these PEM certificates for HTTPS, in place of the public authorities.
    #[must_use]
    pub fn with_authority(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { authority: Some(pem.into()), ..self }
    }

    /// Allows an `http://` URL beyond loopback. Whoever is on the way then sees which device logs in,
    /// its verdicts, and the operator's commands.
    #[must_use]
    pub fn with_plain_http(self, allowed: bool) -> Self {
        Self { allow_plain_http: allowed, ..self }
    }

    /// Sets how long one request may take. The default is 30 s.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// Carries requests to one server over HTTP. Threads can share it, and every call blocks.
#[derive(Clone)]
pub struct Client {
    pub(crate) agent: Agent,
    url: String,
}

impl Client {
    /// Makes a client of the server at `url`, such as `https://login.example`. It sends nothing yet.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], if the URL isn't HTTPS or loopback, or the authority has no certificate.
    /// Nothing is sent, so retrying is safe.
    pub fn new(url: &str, options: &ClientOptions) -> Result<Self> {
        let endpoint = Endpoint::new(url, options.authority.as_deref(), options.allow_plain_http);
        let agent = endpoint.map_err(Error::invalid)?.agent(options.timeout);
        Ok(Self { agent, url: url.trim_end_matches('/').into() })
    }

    /// Sends a request, and gives the reply's status and body. Use it with a [`Device`] that you store
    /// yourself. If the server's rate limit asks for a second's wait, it waits, up to three times.
    ///
    /// # Errors
    ///
    /// [`Error::Unreachable`], if no whole reply came. The request may have arrived. It is safe to send
    /// an enrolment again, and to begin a new login.
    ///
    /// [`Device`]: crate::Device
    pub fn send(&self, request: &Request) -> Result<(u16, Vec<u8>)> {
        let failed = |fault: ureq::Error| Error::Unreachable(fault.to_string());
        let post = || {
            let post = self.agent.post(format!("{}{}", self.url, request.route));
            post.content_type("application/octet-stream").send(request.body()).map_err(failed)
        };
        let mut reply = post()?;
        // The server has not read such a request, so even a proof can be sent again.
        for _ in 0..RETRIES {
            let soon = reply.headers().get(RETRY_AFTER).is_some_and(|seconds| seconds == "1");
            if reply.status() == StatusCode::TOO_MANY_REQUESTS && soon {
                thread::sleep(Duration::from_secs(1));
                reply = post()?;
            }
        }
        let body = reply.body_mut().with_config().limit(MAX_REPLY_LEN as u64).read_to_vec();
        Ok((reply.status().as_u16(), body.map_err(failed)?))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Client({})", without_password(&self.url))
    }
}
