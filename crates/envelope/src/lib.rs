#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

mod error;
mod freshness;
mod keys;
#[cfg(feature = "alloc")]
mod open;
#[cfg(feature = "alloc")]
mod replay;
mod route;
#[cfg(feature = "seal")]
mod seal;
mod sign;

pub use error::Error;
pub use fe_core::{Error as CoreError, FormatError, Kind, SetupId, StoreError, Stored, rand_core};
pub use freshness::Freshness;
pub use keys::{SigningKey, VerifyingKey};
#[cfg(feature = "alloc")]
pub use open::{Envelope, Verified};
#[cfg(feature = "alloc")]
pub use replay::{MemoryReplayStore, Recorded, ReplayEntry, ReplayStore};
pub use route::{Id, Route};
#[cfg(feature = "seal")]
pub use seal::{SEAL_OVERHEAD, SealingKey, UnsealingKey};
pub use sign::{MAX_BODY_LEN, OVERHEAD};
#[cfg(feature = "seal")]
pub use zeroize::Zeroizing;

/// The traits whose methods a program calls: `use envelope::prelude::*`.
pub mod prelude {
    pub use fe_core::Stored;
}

fe_core::stored::nested!(SigningKey, VerifyingKey);
#[cfg(feature = "alloc")]
fe_core::stored::nested!(Envelope);
#[cfg(feature = "seal")]
fe_core::stored::nested!(SealingKey, UnsealingKey);

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(Envelope, SigningKey, VerifyingKey);
#[cfg(all(feature = "serde", feature = "seal"))]
fe_core::serde_via_stored!(SealingKey, UnsealingKey);
