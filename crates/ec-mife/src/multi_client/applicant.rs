//! Setup with no trusted owner: each device makes its own keys, and publishes a card.

use std::fmt;

use curve25519_dalek::traits::IsIdentity;
use curve25519_dalek::{RistrettoPoint, Scalar};
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};
use platform::parallel;
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::{Device, Epoch, Ledger, Member, Policy, Roster};
use crate::group::read_point;
use crate::hash::Hash;
use crate::points::Points;
use crate::seed::Seed;

/// A device that has made its own keys for an epoch, and awaits the others' cards.
pub struct Applicant {
    epoch: Epoch,
    index: usize,
    seed: Seed,
}

/// A device's public keys. Every device must get the same cards, by a way that it trusts: whoever
/// replaces the others' cards with their own learns that device's key.
#[derive(Clone, PartialEq, Eq)]
pub struct Card {
    epoch: SetupId,
    device: usize,
    /// Pᵢ.
    key: RistrettoPoint,
    /// The Diffie-Hellman key.
    exchange: RistrettoPoint,
}

impl Applicant {
    /// Fresh keys for device `index` of `epoch`.
    ///
    /// # Errors
    ///
    /// If the epoch has no device `index`. Nothing changes, so retrying is safe.
    pub fn generate<R: CryptoRng + ?Sized>(
        epoch: &Epoch,
        index: usize,
        rng: &mut R,
    ) -> Result<Self, Error> {
        Ok(Self { epoch: *epoch, index: epoch.check_device(index)?, seed: Seed::random(rng) })
    }

    /// What to give the other devices and the analysts.
    pub fn card(&self) -> Card {
        Card {
            epoch: self.epoch.setup_id(),
            device: self.index,
            key: self.seed.secret(self.index).public(),
            exchange: RistrettoPoint::mul_base(&self.exchange_secret()),
        }
    }

    /// Fixes the epoch's roster as these `cards`, its own among them. Gives the part that encrypts,
    /// the part that shares keys, and the latter's ledger, whose groups have at least `min_group`.
    ///
    /// Store the three, and erase any stored `Applicant`: joining twice would forget rounds and
    /// keys. [`Roster::from_cards`] checks the cards without using up the applicant.
    ///
    /// # Errors
    ///
    /// If `min_group` is out of range, the cards are not one from each device of the epoch, or this
    /// device's card is not its own. The applicant is used up, but nothing was made from it, so it
    /// is safe to retry with a stored copy.
    pub fn join(self, cards: &[Card], min_group: usize) -> Result<(Device, Member, Ledger), Error> {
        let policy = Policy::new().with_min_group(min_group).with_standing_keys(true);
        let roster = *Roster::from_cards(&self.epoch, cards)?.name();
        let ledger = Ledger::new(roster, policy)?;
        let cards = in_order(&self.epoch, cards)?;
        if *cards[self.index] != self.card() {
            return Err(Error::ForeignDevice {
                device: self.index,
                object: "card",
                purpose: "key",
            });
        }
        let all_cards = cards.iter().fold(Hash::new("pair"), |hash, card| hash.object(*card));
        let exchange_secret = self.exchange_secret();
        let pair_keys = parallel::map(cards.len(), 4, |other| {
            let shared = Zeroizing::new(cards[other].exchange * *exchange_secret);
            let hash = all_cards
                .clone()
                .number(other.min(self.index) as u64)
                .number(other.max(self.index) as u64);
            Seed::from_hash(hash.bytes(Zeroizing::new(shared.compress()).as_bytes()))
        });
        let secret = self.seed.secret(self.index);
        let device = Device::new(self.epoch, self.index, secret.clone());
        Ok((device, Member { roster, index: self.index, secret, pair_keys }, ledger))
    }

    fn exchange_secret(&self) -> Zeroizing<Scalar> {
        Zeroizing::new(self.seed.hash("exchange").scalar())
    }
}

impl Card {
    /// The index of its device.
    pub fn device(&self) -> usize {
        self.device
    }
}

impl Roster {
    /// The roster of devices that made their own keys. It takes one card from each, in any order.
    ///
    /// # Errors
    ///
    /// If a device's card is missing or repeated, or a card is for another epoch. Nothing changes,
    /// so retrying is safe.
    pub fn from_cards(epoch: &Epoch, cards: &[Card]) -> Result<Self, Error> {
        let keys = in_order(epoch, cards)?.iter().map(|card| card.key).collect();
        Ok(Self::new(*epoch, Points::new(keys)))
    }
}

fn in_order<'a>(epoch: &Epoch, cards: &'a [Card]) -> Result<Vec<&'a Card>, Error> {
    one_from_each(epoch, cards, "card", |card| (card.epoch, card.device))
}

/// Orders `items` by device, given each one's epoch and device.
pub(super) fn one_from_each<'a, T>(
    epoch: &Epoch,
    items: &'a [T],
    object: &'static str,
    origin: impl Fn(&T) -> (SetupId, usize),
) -> Result<Vec<&'a T>, Error> {
    let mut places = vec![None; epoch.devices()];
    for item in items {
        let (id, device) = origin(item);
        if id != epoch.setup_id() {
            return Err(Error::ForeignDevice { device, object, purpose: "epoch" });
        }
        if places[epoch.check_device(device)?].replace(item).is_some() {
            return Err(Error::RepeatedDevice { device, object });
        }
    }
    let places = places.into_iter().enumerate();
    places.map(|(device, item)| item.ok_or(Error::MissingDevice { device, object })).collect()
}

impl Stored for Applicant {
    const KIND: Kind = Kind::MIFE_APPLICANT;
    const MAX_BODY_LEN: u64 = Epoch::MAX_BODY_LEN + 4 + Seed::LEN;

    fn setup_id(&self) -> SetupId {
        self.epoch.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.epoch.write_body(body);
        body.count(self.index);
        self.seed.write(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let epoch = Epoch::read_body(setup, body)?;
        Ok(Self {
            epoch,
            index: epoch.check_device(body.u32()? as usize)?,
            seed: Seed::read(body)?,
        })
    }
}

impl Stored for Card {
    const KIND: Kind = Kind::MIFE_CARD;
    const MAX_BODY_LEN: u64 = 4 + 64;

    fn setup_id(&self) -> SetupId {
        self.epoch
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.count(self.device);
        body.bytes(self.key.compress().as_bytes());
        body.bytes(self.exchange.compress().as_bytes());
    }

    fn read_body(epoch: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let (device, key, exchange) = (body.u32()? as usize, read_point(body)?, read_point(body)?);
        // Anyone could compute the pair keys of the identity.
        if exchange.is_identity() {
            return Err(Error::invalid("a card's Diffie-Hellman key is the identity"));
        }
        Ok(Self { epoch, device, key, exchange })
    }
}

impl fmt::Debug for Applicant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Applicant").field("index", &self.index).finish_non_exhaustive()
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Card").field("device", &self.device).finish_non_exhaustive()
    }
}
