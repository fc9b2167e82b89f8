//! One device's ciphertext for one round.

use core::fmt;

use curve25519_dalek::ristretto::CompressedRistretto;
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};

use super::Epoch;
use super::epoch::check_components;
use crate::group::decompress;

/// What one device encrypted in one round: 32 bytes for each value. It is not authenticated.
#[derive(Clone, PartialEq, Eq)]
pub struct Reading {
    pub(super) epoch: SetupId,
    pub(super) device: usize,
    pub(super) round: u64,
    pub(super) components: usize,
    /// Zero beyond `components`.
    pub(super) values: [CompressedRistretto; Epoch::MAX_COMPONENTS],
}

impl Reading {
    /// The index of the device that made it.
    pub fn device(&self) -> usize {
        self.device
    }

    /// Its round.
    pub fn round(&self) -> u64 {
        self.round
    }

    /// Checks that it can be from a device of `epoch`, in `round`.
    pub(crate) fn check(&self, epoch: &Epoch, round: u64) -> Result<(), Error> {
        let device = self.device;
        if self.epoch != epoch.setup_id() || self.components != epoch.components() {
            return Err(Error::ForeignDevice { device, object: "reading", purpose: "epoch" });
        }
        epoch.check_device(device)?;
        if self.round != round {
            return Err(Error::WrongRound { device, expected: round, found: self.round });
        }
        Ok(())
    }
}

impl Stored for Reading {
    const KIND: Kind = Kind::MIFE_READING;
    const MAX_BODY_LEN: u64 = 4 + 8 + 1 + 32 * Epoch::MAX_COMPONENTS as u64;

    fn setup_id(&self) -> SetupId {
        self.epoch
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.count(self.device);
        body.u64(self.round);
        body.u8(self.components as u8);
        for value in &self.values[..self.components] {
            body.bytes(value.as_bytes());
        }
    }

    fn read_body(epoch: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let mut reading = Self {
            epoch,
            device: body.u32()? as usize,
            round: body.u64()?,
            components: check_components(body.u8()?.into())?.into(),
            values: Default::default(),
        };
        for value in &mut reading.values[..reading.components] {
            body.fill(&mut value.0)?;
            decompress(value)?;
        }
        Ok(reading)
    }
}

impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reading")
            .field("device", &self.device)
            .field("round", &self.round)
            .finish_non_exhaustive()
    }
}
