//! A client's settings.

use std::time::Duration;

/// How a [`Client`](crate::Client) reaches the cloud.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientOptions {
    pub(super) authority: Option<Vec<u8>>,
    pub(super) allow_plain_http: bool,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
    pub(crate) keep_keys: bool,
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

    /// Sets how often a request is sent again when no answer comes, or the cloud or a proxy answers
    /// 408, 429, 502, 503 or 504. The default is 3.
    ///
    /// Each pause is as long as `Retry-After` asks, and if that is over a minute the call fails at once.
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
