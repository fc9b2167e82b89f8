//! A device's request to the operator.

use envelope::{Id, VerifyingKey};
use fe_core::SetupId;
use fe_core::stored::{Kind, nested, stored};

use crate::wire::{LIMITS, MAX_STATE_LEN};

/// A device's request to be enrolled for an account.
///
/// Anyone can make one. The operator must learn by other means that it comes from the account's
/// owner, for instance by reading [`Application::device_id`] on their screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Application {
    pub(crate) server: SetupId,
    pub(crate) account: String,
    pub(crate) device: VerifyingKey,
}

impl Application {
    /// The account.
    pub fn account(&self) -> &str {
        &self.account
    }

    /// The fingerprint of the device's key.
    pub fn device_id(&self) -> Id {
        self.device.id()
    }
}

stored!(
    Application { account, device },
    Kind::IRIS_APPLICATION,
    MAX_STATE_LEN,
    LIMITS,
    setup in server
);
nested!(Application);
