#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod account;
mod enrol;
mod error;
mod hamming;
mod template;
mod wire;

pub use account::enrolment::Enrolment;
pub use account::record::Account;
pub use account::store::{BoxError, MemoryStore, Store};
pub use enrol::authorisation::{Application, Operator};
pub use enrol::contact::Contact;
pub use envelope::{
    Error as MessageError, Id, MemoryReplayStore, Recorded, ReplayEntry, ReplayStore, VerifyingKey,
};
pub use error::{Error, TemplateError};
pub use fe_core::{Error as CoreError, FormatError, ReadError, SetupId, Stored, rand_core};
pub use hamming::applicant::{Applicant, AwaitingKeys};
pub use hamming::decision::{Outcome, Slot};
pub use hamming::device::Device;
pub use hamming::key_server::KeyServer;
pub use hamming::policy::Policy;
pub use hamming::server::Server;
pub use hamming::server_keys::ServerKeys;
pub use rlwe_ipfe::PublicKey;
pub use template::capture::{MaskPolarity, Template};
pub use template::layout::Layout;
pub use wire::{MAX_ENROLMENT_LEN, MAX_LOGIN_LEN};

/// The traits whose methods a program calls: `use biometric::prelude::*`.
pub mod prelude {
    pub use fe_core::Stored;
}

/// The bits that a login compares.
const BITS: usize = 2048;
/// The random sign vectors that estimate a probe's norm.
const GUARDS: usize = 64;
/// The widest rotation search, whose 31 slots fit the bits of a `u32`.
const MAX_SHIFT: u8 = 15;

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(
    Account,
    Applicant,
    Application,
    AwaitingKeys,
    Contact,
    Device,
    Enrolment,
    KeyServer,
    Operator,
    ServerKeys,
);
