//! The start of a file of encrypted inputs.

use fe_core::stored::{Kind, Limits, stored};
use fe_core::{SetupId, Stored};

use super::SenderKey;

/// The start of a file of encrypted inputs, as `keyhole classifier encrypt` writes it. It says how
/// many stored [`Ciphertext`](crate::Ciphertext)s follow, so that a reader notices if the file was
/// cut between two of them.
///
/// Its stored length is always the same, so a writer can go back and put in the true count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchHeader {
    setup: SetupId,
    count: u64,
}

impl BatchHeader {
    /// The header for `count` ciphertexts that `key` made.
    pub fn new(key: &SenderKey, count: u64) -> Self {
        Self { setup: key.setup_id(), count }
    }

    /// How many ciphertexts follow. The sender can claim any number, so don't allocate by it.
    pub fn count(&self) -> u64 {
        self.count
    }
}

stored!(BatchHeader { count }, Kind::QFE_CLASSIFIER_BATCH, 8, Limits::NONE, setup in setup);

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(BatchHeader);
