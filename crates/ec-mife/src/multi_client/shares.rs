//! KeyGen with no trusted owner, after Abdalla, Benhamouda, Kohlweiss and Waldner, "Decentralizing
//! Inner-Product Functional Encryption".
//!
//! Device i's share is yᵢ(sᵢ, tᵢ) plus a mask for each other device, which that device subtracts.

use std::fmt;

use fe_core::stored::{Field, Kind, Limits, Reader, Writer, stored};
use fe_core::{Error, SetupId, Stored};

use super::applicant::one_from_each;
use super::policy::update;
use super::roster::RosterName;
use super::{Epoch, LedgerStore, Roster, StandingKey};
use crate::StoreError;
use crate::hash::Hash;
use crate::secret::Secret;
use crate::seed::Seed;
use crate::weights::weighted_secret;

/// The part of a device that contributes to standing keys, under its own policy. A key needs a
/// share from every member, so one that refuses is enough.
pub struct Member {
    pub(super) roster: RosterName,
    pub(super) index: usize,
    pub(super) secret: Secret,
    /// The key that it has in common with each device. Its own is unused.
    pub(super) pair_keys: Vec<Seed>,
}

/// One member's part of a standing key. All the shares together are that key, so send them to the
/// analyst in secret.
#[derive(Clone)]
pub struct Share {
    epoch: SetupId,
    device: usize,
    /// A hash of the epoch, the roster and the weights.
    request: [u8; 32],
    secret: Secret,
}

impl Member {
    /// The index of its device.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its share of the key for `weights`, once its ledger has allowed and stored them. It must do
    /// this even where its own weight is 0.
    ///
    /// # Errors
    ///
    /// If the weights are out of bounds, the policy refuses them, the ledger is another roster's or
    /// keeps changing, or the store fails. Only a store that fails may have recorded the weights.
    /// Retrying is safe, and gives the same share.
    pub fn share<S: LedgerStore + ?Sized>(
        &self,
        weights: &[i64],
        store: &S,
    ) -> Result<Share, StoreError<S::Error>> {
        let epoch = &self.roster.epoch;
        epoch.bounds().check_weights(weights)?;
        update(store, &self.roster, |ledger| ledger.record_key(weights))?;
        // Were the masks the same for two vectors of weights, the shares would differ by (sᵢ, tᵢ).
        let request = request(&self.roster, weights);
        let signs: Vec<i64> =
            (0..epoch.devices()).map(|other| other.cmp(&self.index) as i64).collect();
        let mut secret = weighted_secret(&signs, |other| {
            Secret::from_hash(&self.pair_keys[other].hash("mask").bytes(&request))
        });
        secret.add_multiple(weights[self.index], &self.secret);
        Ok(Share { epoch: epoch.setup_id(), device: self.index, request, secret })
    }
}

impl Share {
    /// The index of the device that made it.
    pub fn device(&self) -> usize {
        self.device
    }
}

impl Roster {
    /// Adds one share from every device, in any order, and checks the key. If a device lied, the
    /// check fails, but can't say which.
    ///
    /// # Errors
    ///
    /// If the weights are out of bounds, a share is missing, repeated or for another roster or
    /// other weights, or the key fails its check. Nothing changes, so retrying is safe.
    pub fn combine(&self, weights: &[i64], shares: &[Share]) -> Result<StandingKey, Error> {
        self.epoch().bounds().check_weights(weights)?;
        let (request, object) = (request(self.name(), weights), "share");
        let mut key = StandingKey {
            roster: *self.name(),
            weights: weights.to_vec(),
            secret: Secret::default(),
        };
        for share in
            one_from_each(self.epoch(), shares, object, |share| (share.epoch, share.device))?
        {
            if share.request != request {
                return Err(Error::ForeignDevice {
                    device: share.device,
                    object,
                    purpose: "roster, or other weights",
                });
            }
            key.secret.add_multiple(1, &share.secret);
        }
        key.verify(self).map(|()| key)
    }
}

fn request(roster: &RosterName, weights: &[i64]) -> [u8; 32] {
    Hash::new("share").object(&roster.epoch).bytes(&roster.digest).integers(weights).digest()
}

impl Stored for Member {
    const KIND: Kind = Kind::MIFE_MEMBER;
    const MAX_BODY_LEN: u64 =
        RosterName::LEN + 4 + Secret::LEN + Seed::LEN * Epoch::MAX_DEVICES as u64;

    fn setup_id(&self) -> SetupId {
        self.roster.epoch.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.roster.write(body);
        body.count(self.index);
        self.secret.write(body);
        self.pair_keys.iter().for_each(|key| key.write(body));
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let roster = RosterName::read(body)?;
        let (index, secret) =
            (roster.epoch.check_device(body.u32()? as usize)?, Secret::read(body)?);
        body.require(Seed::LEN * roster.epoch.devices() as u64)?;
        // Sized once: growing would leave copies in freed memory.
        let mut pair_keys = vec![Seed::default(); roster.epoch.devices()];
        for key in &mut pair_keys {
            *key = Seed::read(body)?;
        }
        Ok(Self { roster, index, secret, pair_keys })
    }
}

stored!(
    Share { device, request, secret },
    Kind::MIFE_SHARE,
    4 + 32 + Secret::LEN,
    Limits::NONE,
    setup in epoch
);

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member").field("index", &self.index).finish_non_exhaustive()
    }
}

impl fmt::Debug for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Share").field("device", &self.device).finish_non_exhaustive()
    }
}
