#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod db;
mod error;
pub mod http;
mod pem;
pub mod program;
#[cfg(test)]
mod tests;

pub use error::{Error, Result};
#[doc(hidden)] // For `logger!`.
pub use tracing;

/// Locks a mutex whose contents stay valid even if a holder panics.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
