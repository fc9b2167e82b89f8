//! The owner's word to storage that an analyst may fetch some readings.

use envelope::{Envelope, SigningKey, VerifyingKey};
use fe_core::Stored;
use fe_core::stored::{Field, Kind, Reader, encode};

use super::wire::{self, Rounds};
use super::{Directory, Error};
use crate::multi_client::RosterName;

pub(super) struct Grant {
    pub(super) analyst: VerifyingKey,
    pub(super) expires: u64,
    pub(super) rounds: Rounds,
    /// In rising order.
    pub(super) devices: Vec<usize>,
}

impl Grant {
    pub(super) fn sign(
        &self,
        directory: &Directory,
        owner: &SigningKey,
        now: u64,
    ) -> Result<Envelope, Error> {
        let body = encode(|body| {
            directory.roster().name().write(body);
            self.analyst.write_body(body);
            body.u64(self.expires);
            wire::write_rounds(&self.rounds, body);
            wire::write_devices(&self.devices, body);
        });
        let route = directory.route(Kind::MIFE_GRANT, directory.owner(), directory.storage());
        Ok(owner.sign(route, now, &body[..])?)
    }

    pub(super) fn open(signed: &Envelope, directory: &Directory, now: u64) -> Result<Self, Error> {
        let route = directory.route(Kind::MIFE_GRANT, directory.owner(), directory.storage());
        let verified = (signed.verify_archived(route, directory.owner()))
            .map_err(|_| Error::NotGranted { reason: "is not from this owner to this storage" })?;
        let grant = Reader::parse(verified.body(), |body| {
            directory.roster().name().check(&RosterName::read(body)?, "grant")?;
            Ok::<_, Error>(Self {
                analyst: VerifyingKey::read_body(fe_core::SetupId::NONE, body)?,
                expires: body.u64()?,
                rounds: wire::read_rounds(body)?,
                devices: wire::read_devices(directory.epoch().devices(), body)?,
            })
        })?;
        if now > grant.expires {
            return Err(Error::NotGranted { reason: "has expired: ask the owner again" });
        }
        Ok(grant)
    }

    pub(super) fn check(&self, rounds: &Rounds, devices: &[usize]) -> Result<(), Error> {
        if !self.rounds.contains(rounds.start()) || !self.rounds.contains(rounds.end()) {
            return Err(Error::NotGranted { reason: "doesn't cover these rounds" });
        }
        if devices.iter().any(|device| self.devices.binary_search(device).is_err()) {
            return Err(Error::NotGranted { reason: "doesn't cover these devices" });
        }
        Ok(())
    }
}
