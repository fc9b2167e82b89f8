#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "server")]
pub mod db;
#[cfg(feature = "server")]
mod error;
#[cfg(feature = "server")]
pub mod http;
#[cfg(feature = "server")]
mod pem;
#[cfg(feature = "server")]
pub mod program;
#[cfg(test)]
#[cfg(feature = "server")]
mod tests;

#[cfg(feature = "server")]
pub use error::{Error, Result};
#[cfg(feature = "server")]
#[doc(hidden)] // For `logger!`.
pub use tracing;

/// The cryptography behind every TLS connection. The process's default is never used or set.
#[cfg(any(feature = "client", feature = "server"))]
#[allow(deprecated, reason = "ring lacks a post-quantum key exchange, but needs only a C compiler")]
fn tls_provider() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// Locks a mutex whose contents stay valid even if a holder panics.
#[cfg(feature = "server")]
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
