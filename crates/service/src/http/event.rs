//! What the server has to tell the log.

use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};

/// Something to log. [`logger!`](crate::logger) makes the function that does it.
#[allow(missing_docs, reason = "the fields are those of the log's lines")]
#[allow(missing_debug_implementations, reason = "it only passes to the log")]
pub enum Event<'a> {
    /// A request was answered. `client` is whom a trusted proxy passed it on for.
    Request {
        peer: SocketAddr,
        client: Option<IpAddr>,
        route: &'a str,
        status: u16,
        micros: u64,
        reason: Option<&'a str>,
    },
    /// A request failed through no fault of its sender's.
    Failed { error: &'a dyn Display },
    /// The system gave no connection.
    NotAccepted { error: &'a dyn Display },
    /// An address had too many connections, so its newest was closed.
    TooManyConnections { peer: SocketAddr },
    /// A TLS handshake failed.
    HandshakeFailed { peer: SocketAddr, error: &'a dyn Display },
    /// A TLS handshake took too long.
    HandshakeTooSlow { peer: SocketAddr },
}

/// A function that logs each [`Event`](crate::http::Event) through `tracing`, under this target.
///
/// It is a macro because `tracing` fixes a line's target when it is compiled.
#[macro_export]
macro_rules! logger {
    ($target:expr) => {
        |event: $crate::http::Event<'_>| {
            use $crate::http::Event;
            use $crate::tracing::{error, field, info, warn};
            match event {
                Event::Request { peer, client, route, status, micros, reason } => {
                    let client = client.map(field::display);
                    info!(target: $target, %peer, client, route, status, micros, reason, "request");
                }
                Event::Failed { error } => error!(target: $target, %error, "a request failed"),
                Event::NotAccepted { error } => {
                    warn!(target: $target, %error, "a connection was not accepted");
                }
                Event::TooManyConnections { peer } => {
                    info!(target: $target, %peer, "the address has too many connections");
                }
                Event::HandshakeFailed { peer, error } => {
                    info!(target: $target, %peer, %error, "the TLS handshake failed");
                }
                Event::HandshakeTooSlow { peer } => {
                    info!(target: $target, %peer, "the TLS handshake took too long");
                }
            }
        }
    };
}
