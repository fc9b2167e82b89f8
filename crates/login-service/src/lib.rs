#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// `protocol` lays out the messages. `device` and `operator` are roles with no I/O. `client` gives
// those two folders and HTTP, and `server` answers them.
#[cfg(feature = "client")]
mod client;
mod device;
mod error;
#[doc(hidden)] // For Keyhole's tests and fuzzers: no promise.
pub mod fuzz;
#[cfg(any(feature = "client", feature = "server"))]
mod host;
#[cfg_attr(not(feature = "client"), allow(dead_code, reason = "the fuzzers read its layout"))]
mod operator;
#[cfg_attr(
    not(all(feature = "client", feature = "server")),
    allow(dead_code, reason = "each party uses its own half")
)]
mod protocol;
#[cfg(feature = "server")]
pub mod server;
#[cfg(test)]
#[cfg(all(feature = "client", feature = "server"))]
mod tests;

// What a deployment compares, and how closely it must match.
pub use biometric::Template;
pub use biometric::cosine::{Capture, Embedding, Modality, Threshold};

// The device and the operator in folders, which talk to the server over HTTP.
#[cfg(feature = "client")]
pub use client::{Client, ClientOptions, DeviceFolder, OperatorFolder};

// What the operator makes, and is told.
pub use operator::Rotation;
pub use protocol::account::{Account, DeviceStatus, Revocation};
pub use protocol::invitation::{Invitation, InvitationFault};

// The device, for a program with its own storage and transport, and how a login ends.
pub use device::{Attempt, Device, Outcome, Proved, Step, Token};
pub use protocol::messages::Request;

// Errors and bytes.
pub use biometric::cosine::Error as CaptureError;
pub use error::{Error, Result};
pub use fe_core::{Error as CoreError, FormatError, ReadError, SetupId, Stored, rand_core};

/// The traits whose methods a program calls: `use login_service::prelude::*`.
pub mod prelude {
    pub use fe_core::Stored;
}
