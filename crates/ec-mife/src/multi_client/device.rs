//! A device's secret, and the state that keeps it from using a round twice.

use core::fmt;

use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored, check_entries, check_length};

use super::{Epoch, Reading};
use crate::StoreError;
use crate::group::Bases;
use crate::secret::Secret;

/// One device's key and its last reading.
///
/// Two readings for one round would show their difference to anyone. So rounds must rise, a reading
/// is given out only once the state is saved, and a `Device` can't be cloned. Never run two copies
/// of the saved state, or restore an older one.
pub struct Device {
    epoch: Epoch,
    index: usize,
    secret: Secret,
    last: Option<Reading>,
}

impl Device {
    #[cfg(feature = "std")]
    pub(super) fn new(epoch: Epoch, index: usize, secret: Secret) -> Self {
        Self { epoch, index, secret, last: None }
    }

    /// The epoch that it belongs to.
    pub fn epoch(&self) -> &Epoch {
        &self.epoch
    }

    /// Its place in the roster and in the weights, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The last round that it encrypted for.
    pub fn last_round(&self) -> Option<u64> {
        self.last.as_ref().map(Reading::round)
    }

    /// Encrypts `values`, one for each component, for a `round` that is after the last.
    ///
    /// `save` must store the device durably, in place of its earlier state.
    ///
    /// # Errors
    ///
    /// If `round` is not after the last, or `values` has a wrong length or is out of bounds. Then
    /// nothing changes, and retrying is safe. If `save` fails the round stays used: try again with
    /// [`Device::resend`].
    pub fn encrypt<E>(
        &mut self,
        round: u64,
        values: &[i64],
        save: impl FnOnce(&Self) -> Result<(), E>,
    ) -> Result<Reading, StoreError<E>> {
        let epoch = self.epoch;
        let reading = self.record(round, values, |component| epoch.bases(round, component))?;
        save(self).map_err(StoreError::Store)?;
        Ok(reading)
    }

    /// [`Device::encrypt`], for a host that runs many devices and hashes each round once.
    ///
    /// # Errors
    ///
    /// As for [`Device::encrypt`]. A `round` of another epoch is refused too, which changes
    /// nothing.
    #[cfg(feature = "std")]
    pub fn encrypt_in<E>(
        &mut self,
        round: &super::Round,
        values: &[i64],
        save: impl FnOnce(&Self) -> Result<(), E>,
    ) -> Result<Reading, StoreError<E>> {
        self.epoch.setup_id().check(round.epoch.setup_id(), "round")?;
        let reading = self.record(round.number, values, |component| round.bases[component])?;
        save(self).map_err(StoreError::Store)?;
        Ok(reading)
    }

    /// The last reading again, after a restart, a failed save or a lost message. It saves first,
    /// since the earlier save may be the one that failed.
    ///
    /// # Errors
    ///
    /// If `save` fails. Retrying is safe.
    pub fn resend<E>(
        &self,
        save: impl FnOnce(&Self) -> Result<(), E>,
    ) -> Result<Option<Reading>, E> {
        save(self).map(|()| self.last.clone())
    }

    fn record(
        &mut self,
        round: u64,
        values: &[i64],
        bases: impl Fn(usize) -> Bases,
    ) -> Result<Reading, Error> {
        if let Some(last) = self.last_round().filter(|&last| round <= last) {
            return Err(Error::RoundUsed { device: self.index, round, last });
        }
        let bound = self.epoch.bounds().max_input();
        check_length("the reading", values.len(), self.epoch.components())?;
        check_entries("reading", values, bound)?;
        let mut reading = Reading {
            epoch: self.epoch.setup_id(),
            device: self.index,
            round,
            components: values.len(),
            values: Default::default(),
        };
        for (component, &value) in values.iter().enumerate() {
            reading.values[component] =
                self.secret.encrypt(&bases(component), value, bound).compress();
        }
        self.last = Some(reading.clone());
        Ok(reading)
    }
}

impl Stored for Device {
    const KIND: Kind = Kind::MIFE_DEVICE;
    const MAX_BODY_LEN: u64 = Epoch::MAX_BODY_LEN + 4 + Secret::LEN + 1 + Reading::MAX_BODY_LEN;

    fn setup_id(&self) -> SetupId {
        self.epoch.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.epoch.write_body(body);
        body.count(self.index);
        self.secret.write(body);
        body.bool(self.last.is_some());
        if let Some(last) = &self.last {
            last.write_body(body);
        }
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let epoch = Epoch::read_body(setup, body)?;
        let index = epoch.check_device(body.u32()? as usize)?;
        let mut device = Self { epoch, index, secret: Secret::read(body)?, last: None };
        if body.bool()? {
            let last = device.last.insert(Reading::read_body(setup, body)?);
            last.check(&epoch, last.round)?;
            if last.device != index {
                return Err(Error::invalid("the last reading is another device's"));
            }
        }
        Ok(device)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("index", &self.index)
            .field("last_round", &self.last_round())
            .finish_non_exhaustive()
    }
}
