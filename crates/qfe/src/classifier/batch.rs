//! The start of a file of encrypted inputs.

use fe_core::stored::{Kind, Limits, stored};
use fe_core::{SetupId, Stored};

use super::SenderKey;

/// Stands in front of a run of stored [`Ciphertext`](crate::Ciphertext)s, and says how many there
/// are. Without it, a file that was cut between two would look whole.
///
/// Its stored length is always the same, so a writer can put in the true count at the end.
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

    /// How many ciphertexts follow. It is only the sender's word, so reserve no memory by it.
    pub fn count(&self) -> u64 {
        self.count
    }
}

stored!(BatchHeader { count }, Kind::QFE_CLASSIFIER_BATCH, 8, Limits::NONE, setup in setup);

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(BatchHeader);
