//! The protocol between devices, their owner, storage and analysts.
//!
//! It follows section 5 of Frimpong, Bakas, Foucault and Michalas, "Need for Speed: Leveraging the
//! Power of Functional Encryption for Resource-Constrained Devices". The roles exchange byte strings.
//! The caller supplies the transport, the clock, in seconds, and the storage.
//!
//! A device's part, [`Reporter`], needs no allocator. The other roles need the feature `std`.
#![cfg_attr(feature = "std", doc = include_str!("example.md"))]

mod report;

#[cfg(feature = "std")]
mod analyst;
#[cfg(feature = "std")]
mod directory;
#[cfg(feature = "std")]
mod error;
#[cfg(feature = "fs")]
mod file_reading_store;
#[cfg(feature = "std")]
mod gate;
#[cfg(feature = "std")]
mod grant;
#[cfg(feature = "std")]
mod keys;
#[cfg(feature = "std")]
mod owner;
#[cfg(feature = "std")]
mod reading_store;
#[cfg(feature = "std")]
mod readings;
#[cfg(feature = "std")]
mod request;
#[cfg(feature = "std")]
mod storage;
#[cfg(feature = "std")]
mod wire;

pub use envelope::{Error as MessageError, Freshness, Id, SigningKey, VerifyingKey};
pub use fe_core::Error as CoreError;
#[cfg(feature = "fs")]
pub use file_reading_store::FileReadingStore;
pub use report::Reporter;
#[cfg(feature = "std")]
pub use {
    analyst::{Analyst, PendingKeys, PendingReadings},
    directory::Directory,
    error::Error,
    keys::Keys,
    owner::Owner,
    reading_store::{MemoryReadingStore, ReadingStore, StoredRound},
    readings::RoundReadings,
    request::Request,
    storage::{Received, Storage},
};

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(Directory);
