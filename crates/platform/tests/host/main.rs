//! Files and threads, on the real operating system.
#![cfg(test)]

mod files;
#[cfg(unix)]
mod threads;
