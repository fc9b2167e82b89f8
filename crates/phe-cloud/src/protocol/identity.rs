//! Binding names to keys.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use ec_phe::Recipient;
use envelope::{Envelope, Id, Route, SealingKey, SigningKey, VerifyingKey};
use fe_core::SetupId;
use fe_core::stored::Kind;

use super::field::{Blob, Codec, records, stored};
use super::limits::at_most;
use super::signed::now;
use crate::error::{Error, Result};

const MAX_USERS: usize = 16_384;

records! {
    /// A user's name and public keys. By itself it proves nothing: an [`IdentityProvider`] vouches
    /// for it.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Card {
        pub(crate) name: String,
        pub(crate) verifying: VerifyingKey,
        pub(crate) address: Address,
    }

    /// The keys for sending something to a user or to a group.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub(crate) struct Address {
        pub(crate) sealing: SealingKey,
        pub(crate) recipient: Recipient,
    }

    pub(crate) struct Listing {
        pub(crate) expires: u64,
        /// A card is decoded when it is looked up, since its proof takes a while to check.
        pub(crate) users: Vec<(String, (Id, Blob))>,
    }
}

stored!(Card, Kind::CLOUD_CARD, 2048, super::limits::LIMITS);

impl Card {
    /// The name that the user chose.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The fingerprint of the key that signs the user's requests. The cloud knows users by it.
    pub fn id(&self) -> Id {
        self.verifying.id()
    }
}

/// Says whose keys are whose. Clients ask it, and never take the cloud's word.
pub trait IdentityProvider: Send + Sync {
    /// The card of the user with this name, or [`Error::UnknownUser`]. Report a failure of the
    /// provider itself as [`Error::Identity`].
    fn lookup(&self, name: &str) -> Result<Card>;
}

/// A list of cards that an operator has signed.
#[derive(Clone)]
pub struct Directory {
    pub(crate) expires: u64,
    cards: BTreeMap<String, Blob>,
    ids: HashSet<Id>,
}

impl Directory {
    /// Signs up to 16,384 `cards`, to be trusted until the Unix time `expires`. Make sure first that
    /// each comes from the person whom it names.
    pub fn sign(operator: &SigningKey, cards: &[Card], expires: u64) -> Result<Envelope> {
        at_most("the number of users", cards.len(), MAX_USERS)?;
        let entry = |card: &Card| (card.name.clone(), (card.id(), card.encode()));
        let users = cards.iter().map(entry).collect();
        let body = Listing { expires, users }.encode();
        Self::decode(&body)?;
        Ok(operator.sign(route(&operator.verifying_key()), now(), body)?)
    }

    /// Checks that `operator` signed this directory, and that it hasn't expired.
    pub fn verify(signed: &Envelope, operator: &VerifyingKey) -> Result<Self> {
        Self::decode(signed.verify_archived(route(operator), operator)?.body())
    }

    fn decode(body: &[u8]) -> Result<Self> {
        let Listing { expires, users } = Listing::decode(body)?;
        let (mut cards, mut ids) = (BTreeMap::new(), HashSet::new());
        for (name, (id, card)) in users {
            if !ids.insert(id) || cards.contains_key(&name) {
                let rule = format!("the name or the key of {name:?} is in the directory twice");
                return Err(Error::NotAllowed(rule));
            }
            cards.insert(name, card);
        }
        let directory = Self { expires, cards, ids };
        directory.check_expiry()?;
        Ok(directory)
    }

    /// Whether the user with this [id](Card::id) is listed.
    pub fn contains(&self, user: Id) -> Result<bool> {
        self.check_expiry()?;
        Ok(self.ids.contains(&user))
    }

    pub(crate) fn check_expiry(&self) -> Result<()> {
        if now() > self.expires {
            let cause = format!("the directory expired at Unix time {}", self.expires);
            return Err(Error::Identity(cause));
        }
        Ok(())
    }
}

impl IdentityProvider for Directory {
    fn lookup(&self, name: &str) -> Result<Card> {
        self.check_expiry()?;
        let card = self.cards.get(name);
        Ok(Card::decode(card.ok_or_else(|| Error::UnknownUser(name.into()))?)?)
    }
}

impl fmt::Debug for Directory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Directory({} users)", self.cards.len())
    }
}

fn route(operator: &VerifyingKey) -> Route {
    let everyone = Id::new([0; 16]);
    let kind = Kind::CLOUD_DIRECTORY;
    Route::new(kind, SetupId::NONE, operator.id(), everyone)
}
