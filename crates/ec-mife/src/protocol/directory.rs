//! The public keys of every party but the analysts.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use envelope::{Envelope, Id, Route, VerifyingKey};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored, check_length};

use super::Error;
use crate::multi_client::{Epoch, Reading, Roster};

/// An epoch's roster, and the verifying keys of its owner, its storage and its devices. Every
/// check rests on it, so each party must get it by a way that it trusts. Clones share their memory.
#[derive(Clone)]
pub struct Directory(Arc<Entries>);

struct Entries {
    roster: Roster,
    owner: VerifyingKey,
    storage: VerifyingKey,
    devices: Vec<VerifyingKey>,
    indices: HashMap<Id, usize>,
}

impl Directory {
    /// `devices` holds one key for each device of the roster, in order, and none twice.
    ///
    /// # Errors
    ///
    /// If `devices` has a wrong length, or one key twice. Nothing changes, so retrying is safe.
    pub fn new(
        roster: Roster,
        owner: VerifyingKey,
        storage: VerifyingKey,
        devices: Vec<VerifyingKey>,
    ) -> Result<Self, fe_core::Error> {
        check_length("the list of verifying keys", devices.len(), roster.epoch().devices())?;
        let mut indices = HashMap::with_capacity(devices.len());
        for (index, key) in devices.iter().enumerate() {
            if let Some(device) = indices.insert(key.id(), index) {
                return Err(fe_core::Error::RepeatedDevice { device, object: "verifying key" });
            }
        }
        Ok(Self(Arc::new(Entries { roster, owner, storage, devices, indices })))
    }

    /// The roster, which checks tokens and proofs.
    pub fn roster(&self) -> &Roster {
        &self.0.roster
    }

    /// The owner's key.
    pub fn owner(&self) -> &VerifyingKey {
        &self.0.owner
    }

    /// The storage's key.
    pub fn storage(&self) -> &VerifyingKey {
        &self.0.storage
    }

    pub(super) fn epoch(&self) -> &Epoch {
        self.roster().epoch()
    }

    pub(super) fn route(
        &self,
        kind: Kind,
        sender: &VerifyingKey,
        recipient: &VerifyingKey,
    ) -> Route {
        Route::new(kind, self.epoch().deployment(), sender.id(), recipient.id())
    }

    /// The device that `m1` claims to be from.
    pub(super) fn sender_of(&self, m1: &Envelope) -> Result<usize, Error> {
        let id = m1.route().sender();
        (self.0.indices.get(&id).copied()).ok_or(Error::UnknownSender { id, role: "device" })
    }

    /// The reading that `device` signed for this epoch, and the time at which it did.
    pub(super) fn open_report(
        &self,
        m1: &Envelope,
        device: usize,
    ) -> Result<(Reading, u64), Error> {
        let key = &self.0.devices[device];
        let refused = |cause| Error::Report { device, cause };
        let route = self.route(Kind::MIFE_REPORT, key, self.storage());
        let report = m1.verify_archived(route, key).map_err(refused)?;
        let reading: Reading =
            Reader::parse(report.body(), |body| Ok(body.object()?)).map_err(refused)?;
        if reading.device() != device {
            return Err(Error::WrongDevice { device, claimed: reading.device() });
        }
        reading.check(self.epoch(), reading.round())?;
        Ok((reading, report.time()))
    }
}

impl Stored for Directory {
    const KIND: Kind = Kind::MIFE_DIRECTORY;
    const MAX_BODY_LEN: u64 = Roster::MAX_BODY_LEN + 32 * (2 + Epoch::MAX_DEVICES as u64);

    fn setup_id(&self) -> SetupId {
        self.roster().setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.roster().write_body(body);
        for key in [self.owner(), self.storage()].into_iter().chain(&self.0.devices) {
            key.write_body(body);
        }
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let roster = Roster::read_body(setup, body)?;
        let mut key = || VerifyingKey::read_body(SetupId::NONE, body);
        let (owner, storage) = (key()?, key()?);
        let devices = (0..roster.epoch().devices()).map(|_| key()).collect::<Result<_, _>>()?;
        Self::new(roster, owner, storage, devices)
    }
}

impl fmt::Debug for Directory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Directory").field("epoch", self.epoch()).finish_non_exhaustive()
    }
}
