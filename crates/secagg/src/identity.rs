//! A party's keys.

use envelope::{Id, SealingKey, SigningKey, UnsealingKey, VerifyingKey};
use fe_core::stored::{Kind, Limits, records, stored};
use rand_core::CryptoRng;

/// A party's secret keys: one signs its messages, and one opens what is sealed to it. One identity
/// serves for any role. The keys are wiped on drop, and their stored bytes are not encrypted.
#[derive(Clone, Debug)]
pub struct Identity {
    pub(crate) signing: SigningKey,
    pub(crate) unsealing: UnsealingKey,
}

records! {
    /// A party's public keys, from which a [`Group`](crate::Group) is made.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Card {
        pub(crate) verifying: VerifyingKey,
        pub(crate) sealing: SealingKey,
    }
}

impl Identity {
    /// Fresh keys. A client or a member also needs a [`Ledger`](crate::Ledger), for as long as it
    /// keeps them.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self { signing: SigningKey::generate(rng), unsealing: UnsealingKey::generate(rng) }
    }

    /// The public keys.
    pub fn card(&self) -> Card {
        Card { verifying: self.signing.verifying_key(), sealing: self.unsealing.sealing_key() }
    }

    pub(crate) fn id(&self) -> Id {
        *platform::declassify(&self.signing.verifying_key().id())
    }
}

impl Card {
    /// The id by which messages and errors name the party.
    ///
    /// It is a hash of the signing key alone, so it doesn't show that the whole card is genuine. To
    /// check a card or a group that came by an untrusted way, compare a hash of its stored bytes.
    pub fn id(&self) -> Id {
        self.verifying.id()
    }
}

/// Each of the two keys follows a setup id.
const IDS_LEN: u64 = 2 * 16;

stored!(Identity { signing, unsealing }, Kind::SECAGG_IDENTITY, IDS_LEN + 64, Limits::NONE);
stored!(Card, Kind::SECAGG_CARD, IDS_LEN + 32 + SealingKey::MAX_BODY_LEN, Limits::NONE);
