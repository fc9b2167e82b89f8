//! The keys with which a user or a group receives grants.

use ec_phe::ReceivingKey;
use envelope::UnsealingKey;
use rand::CryptoRng;

use crate::protocol::field::records;
use crate::protocol::identity::Address;

/// A group's secrets, each with its generation, from the oldest.
pub(crate) type Ring = Vec<(u64, Inbox)>;

records! {
    /// The secrets behind an [`Address`].
    #[derive(Clone)]
    pub(crate) struct Inbox {
        pub(crate) unsealing: UnsealingKey,
        pub(crate) receiving: Box<ReceivingKey>,
    }
}

impl Inbox {
    pub(crate) fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self {
            unsealing: UnsealingKey::generate(rng),
            receiving: Box::new(ReceivingKey::generate(rng)),
        }
    }

    pub(crate) fn address(&self) -> Address {
        Address { sealing: self.unsealing.sealing_key(), recipient: self.receiving.recipient() }
    }
}
