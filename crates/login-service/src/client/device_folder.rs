//! A device that is stored at the right moments.

use std::path::Path;

use biometric::cosine::Capture;
use rand_core::CryptoRng;

use super::party_file::PartyFile;
use super::transport::Client;
use crate::device::{Device, Outcome, Step};
use crate::error::{Error, Result};
use crate::host::{self, in_file};
use crate::protocol::invitation::Invitation;

const FILE: &str = "device.keys";

/// A [`Device`] in a folder. It holds the folder's lock until it is dropped, so that two programs
/// that use it take turns, and the server takes neither for a copy. Every call blocks.
#[derive(Debug)]
pub struct DeviceFolder {
    device: Device,
    file: PartyFile,
}

impl Invitation {
    /// Reads an invitation's file.
    ///
    /// # Errors
    ///
    /// [`Error::File`], if it can't be read or holds something else. Retrying is safe.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        host::load(path.as_ref())
    }
}

impl DeviceFolder {
    /// Enrols a new device from one to five captures, and keeps it in the folder at `path`.
    ///
    /// # Errors
    ///
    /// If the folder has an enrolled device, the name or the captures can't be used, or the server
    /// refuses or can't be reached. Retrying is safe: with the same invitation it finishes the first
    /// call's enrolment, from the first call's captures.
    pub fn enrol<R: CryptoRng + ?Sized>(
        path: impl AsRef<Path>,
        invitation: &Invitation,
        name: &str,
        captures: &[Capture],
        client: &Client,
        rng: &mut R,
    ) -> Result<Self> {
        let path = path.as_ref();
        let device = Device::enrol(invitation, name, captures, rng)?;
        let mut file = PartyFile::prepare(path, FILE)?;
        if file.exists()? {
            let mut earlier = Self { device: file.load()?, file };
            if earlier.device.enrolment_request().is_some() && earlier.device.came_from(invitation)
            {
                return earlier.confirm(client).map(|()| earlier);
            }
            match earlier.confirm(client) {
                Ok(()) => return Err(in_file(path, "a device is enrolled here already")),
                Err(Error::Invitation(_)) => file = earlier.file,
                // The server may have enrolled it, so only the user may throw it away.
                Err(error) => {
                    let advice = "retry, or delete the folder to give it up";
                    let cause =
                        format!("an earlier enrolment can't be finished ({error}): {advice}");
                    return Err(in_file(path, cause));
                }
            }
        }
        // If the server enrolled a device that wasn't stored, a crash would waste the invitation.
        file.save(&device)?;
        let mut folder = Self { device, file };
        folder.confirm(client).map(|()| folder)
    }

    /// Opens the folder at `path`, and waits for whoever has it open.
    ///
    /// # Errors
    ///
    /// [`Error::File`], if it has no device, or a damaged one. Retrying is safe.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = PartyFile::existing(path.as_ref(), FILE, "no device is enrolled here")?;
        Ok(Self { device: file.load()?, file })
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Logs in. If the enrolment's reply was lost, it finishes that first.
    ///
    /// # Errors
    ///
    /// If the capture can't be used, the folder can't be written, or the server can't be reached or
    /// trusted. Retrying is safe, though a verdict that was lost on the way still counts.
    pub fn log_in<R: CryptoRng + ?Sized>(
        &mut self,
        capture: &Capture,
        client: &Client,
        rng: &mut R,
    ) -> Result<Outcome> {
        self.confirm(client)?;
        let (attempt, request) = self.device.begin(capture, rng)?;
        self.file.save(&self.device)?;
        let (status, reply) = client.send(&request)?;
        let serial = self.device.key_serial();
        let step = self.device.prove(attempt, status, &reply, rng);
        if self.device.key_serial() != serial {
            self.file.save(&self.device)?;
        }
        match step? {
            Step::Done(outcome) => Ok(outcome),
            Step::Send(proved, request) => {
                let (status, reply) = client.send(&request)?;
                self.device.finish(proved, status, &reply)
            }
        }
    }

    /// Does nothing if the device is enrolled.
    fn confirm(&mut self, client: &Client) -> Result<()> {
        let Some(request) = self.device.enrolment_request() else { return Ok(()) };
        let (status, reply) = client.send(&request)?;
        match self.device.confirm(status, &reply) {
            Ok(()) => self.file.save(&self.device),
            Err(error) if error.ends_enrolment() => self.file.remove().and(Err(error)),
            Err(error) => Err(error),
        }
    }
}
