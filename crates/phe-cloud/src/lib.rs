#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod client;
mod error;
#[doc(hidden)] // For Keyhole's tests and fuzzers: no promise.
pub mod fuzz;
mod protocol;
#[cfg(feature = "server")]
pub mod server;
#[cfg(feature = "server")]
pub mod sql;
#[cfg(feature = "testing")]
#[doc(hidden)] // For Keyhole's tests: no promise.
pub mod testing;
#[cfg(test)]
#[cfg(feature = "server")]
mod tests;

// In the tests inside the crate, this name must not reach the copy that is a dev-dependency.
#[cfg(test)]
extern crate self as phe_cloud;

pub use client::{
    Access, Bucket, Client, ClientOptions, Grant, Grantee, Grid, Group, KeyFile, OnClash, Reading,
    Shared, Source, StreamOptions, Summary, Uploaded,
};
pub use ec_phe::Split;
pub use envelope::{Envelope, Error as MessageError, Id, SigningKey, VerifyingKey};
pub use error::{Error, Refusal};
pub use fe_core::{Error as CoreError, FormatError, ReadError, Stored, rand_core};
pub use protocol::group_log::Admission;
pub use protocol::identity::{Card, Directory, IdentityProvider};
pub use protocol::messages::Mode;

/// The traits whose methods a program calls: `use phe_cloud::prelude::*`.
pub mod prelude {
    pub use fe_core::Stored;
}

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(Card);
