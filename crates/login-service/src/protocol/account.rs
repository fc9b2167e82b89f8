//! What the operator is told of an account.

use std::fmt;

use envelope::Id;
use fe_core::stored::{choice, records};

use super::limits::MAX_FAILURES;

records! {
    /// An account's devices, as they were just after one of the operator's commands.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Account {
        pub(crate) devices: Vec<DeviceStatus>,
    }

    /// What the server knows of one device of an account.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct DeviceStatus {
        pub(crate) id: Id,
        pub(crate) name: String,
        pub(crate) enrolled: u64,
        pub(crate) last_accepted: Option<u64>,
        pub(crate) failures: u32,
        pub(crate) revoked: Option<Revocation>,
        pub(crate) last_copied: Option<u64>,
    }
}

choice! {
    /// Why a device can never log in again.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Revocation {
        /// The operator revoked it.
        ByOperator = 0,
        /// It sent an invalid proof, so it was tampered with or is damaged.
        InvalidProof = 1,
    }
}

impl Account {
    /// Its devices, revoked ones too, oldest first. An unknown account has none.
    pub fn devices(&self) -> &[DeviceStatus] {
        &self.devices
    }

    /// The failures of all its devices together. Revoking a device gives the others no more tries.
    pub fn failures(&self) -> u32 {
        self.devices.iter().fold(0, |sum, device| sum.saturating_add(device.failures()))
    }

    /// Whether it has had five failures, and waits for the operator.
    pub fn is_locked(&self) -> bool {
        self.failures() >= MAX_FAILURES
    }
}

impl DeviceStatus {
    /// Its name, which no other device of the account has.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// When it was enrolled, in seconds since 1970.
    pub fn enrolled(&self) -> u64 {
        self.enrolled
    }

    /// When it last logged in, if ever, in seconds since 1970.
    pub fn last_accepted(&self) -> Option<u64> {
        self.last_accepted
    }

    /// When the server last answered it with [`Outcome::Copied`](crate::Outcome::Copied), if ever, in
    /// seconds since 1970. Either the device was copied or restored from a backup, or someone replayed
    /// one of its old requests. Unlocking the account doesn't clear it.
    pub fn last_copied(&self) -> Option<u64> {
        self.last_copied
    }

    /// Its rejected logins since its last accepted one, or the last unlock.
    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// Why it is revoked, if it is.
    pub fn revoked(&self) -> Option<Revocation> {
        self.revoked
    }
}

impl fmt::Display for Revocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ByOperator => "revoked by the operator",
            Self::InvalidProof => "revoked for an invalid proof",
        })
    }
}
