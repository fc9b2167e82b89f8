//! The operator's key, its record of revocations, and its commands.

use std::fmt;
use std::io::Write;
use std::path::Path;

use biometric::cosine::{Modality, Threshold};
use envelope::Id;
use fe_core::{SetupId, Stored};
use platform::fs::{NewFile, create_secret_folder};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::party_file::PartyFile;
use super::transport::Client;
use crate::error::{Error, Result};
use crate::host::{in_file, keys_file, newest_keys, now};
use crate::operator::{Operator, Rotation};
use crate::protocol::account::Account;
use crate::protocol::invitation::Invitation;
use crate::protocol::limits::check_name;
use crate::protocol::messages::{Action, COMMAND_ROUTE, Request};
use crate::protocol::server_keys::ServerKeys;

const FILE: &str = "operator.keys";
/// The revocations in one command of a restore.
const RESTORED_AT_ONCE: usize = if cfg!(test) { 2 } else { 1024 };

/// The operator of a deployment, in a folder that stays off the servers. It holds the folder's lock
/// until it is dropped. Every call blocks.
pub struct OperatorFolder {
    pub(crate) operator: Operator,
    file: PartyFile,
}

impl OperatorFolder {
    /// Founds a deployment that serves one kind of capture. The operator goes in the folder at `path`,
    /// and the servers' secrets in the folder `keys`. The modality and the threshold can never change.
    ///
    /// # Errors
    ///
    /// If `path` is `keys` or lies inside it, or either can't be written or already belongs to a
    /// deployment. Nothing is overwritten, so retrying is safe.
    pub fn init<R: CryptoRng + ?Sized>(
        path: impl AsRef<Path>,
        keys: impl AsRef<Path>,
        modality: Modality,
        threshold: Threshold,
        rng: &mut R,
    ) -> Result<Self> {
        let (path, keys) = (path.as_ref(), keys.as_ref());
        let file = PartyFile::prepare(path, FILE)?;
        if file.exists()? {
            return Err(in_file(path, "an operator is here already"));
        }
        create_secret_folder(keys).map_err(|it| in_file(keys, it))?;
        if newest_keys(keys)?.is_some() {
            return Err(in_file(keys, "a server's keys are here already"));
        }
        let (operator, server_keys) = Operator::generate(modality, threshold, rng)?;
        save_both(&file, &operator, keys, &server_keys)?;
        Ok(Self { operator, file })
    }

    /// Opens the folder at `path`, and waits for whoever has it open.
    ///
    /// # Errors
    ///
    /// [`Error::File`], if it has no operator, or a damaged one. Retrying is safe.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = PartyFile::existing(path.as_ref(), FILE, "no operator is here")?;
        Ok(Self { operator: file.load()?, file })
    }

    /// The deployment's id, which outlives its keys.
    pub fn deployment(&self) -> SetupId {
        self.operator.trust.deployment
    }

    /// The serial number of the newest server keys. The first are 1.
    pub fn key_serial(&self) -> u64 {
        self.operator.trust.server.serial
    }

    /// Invites one device to an account, which begins with its first device. No server is asked.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], if the name is empty, over 128 bytes or unprintable. Retrying is safe.
    pub fn invite<R: CryptoRng + ?Sized>(&self, account: &str, rng: &mut R) -> Result<Invitation> {
        self.operator.invite(account, now(), rng)
    }

    /// Lists an account's devices. An unknown account has none.
    ///
    /// # Errors
    ///
    /// If the server refuses or can't be reached. Retrying is safe.
    pub fn devices<R: CryptoRng + ?Sized>(
        &self,
        account: &str,
        client: &Client,
        rng: &mut R,
    ) -> Result<Account> {
        check_name("an account", account)?;
        self.order(Action::List { account: account.into() }, client, rng)
    }

    /// Clears an account's failures and unfinished attempts. It undoes no revocation.
    ///
    /// # Errors
    ///
    /// If the account has no device, or the server refuses or can't be reached. Retrying is safe, but
    /// each unlock that arrives gives five tries.
    pub fn unlock<R: CryptoRng + ?Sized>(
        &self,
        account: &str,
        client: &Client,
        rng: &mut R,
    ) -> Result<Account> {
        check_name("an account", account)?;
        let unlocked = self.order(Action::Unlock { account: account.into() }, client, rng)?;
        if unlocked.devices.is_empty() { Err(no_device(account, None)) } else { Ok(unlocked) }
    }

    /// Revokes the device with this `name` for good. With `None`, it revokes all of the account's devices.
    ///
    /// # Errors
    ///
    /// If there is no such device, the folder can't be written, or the server refuses or can't be
    /// reached. Retrying is safe.
    pub fn revoke<R: CryptoRng + ?Sized>(
        &mut self,
        account: &str,
        name: Option<&str>,
        client: &Client,
        rng: &mut R,
    ) -> Result<Account> {
        let all = self.devices(account, client, rng)?.devices;
        let named = all.iter().filter(|device| name.is_none_or(|name| device.name() == name));
        let devices: Vec<Id> = named.map(|device| device.id).collect();
        if devices.is_empty() {
            return Err(no_device(account, name));
        }
        // The record comes first, so that no revocation has effect that a restore wouldn't repeat.
        self.operator.record_revocations(&devices)?;
        self.file.save(&self.operator)?;
        self.order(Action::Revoke { account: account.into(), devices }, client, rng)
    }

    /// Call this after the server's database has been restored from a backup. It voids every earlier
    /// invitation, repeats every revocation that this folder has made, and gives the number of those.
    ///
    /// # Errors
    ///
    /// If the folder can't be written, or the server refuses or can't be reached. Retry until it
    /// succeeds.
    pub fn restore<R: CryptoRng + ?Sized>(
        &mut self,
        client: &Client,
        rng: &mut R,
    ) -> Result<usize> {
        self.operator.raise_epoch(now());
        self.file.save(&self.operator)?;
        let (epoch, revoked) = (self.operator.epoch, &self.operator.revoked);
        let no_devices: &[Id] = &[];
        for part in [no_devices].into_iter().chain(revoked.chunks(RESTORED_AT_ONCE)) {
            self.order(Action::Restore { epoch, revoked: part.into() }, client, rng)?;
        }
        Ok(revoked.len())
    }

    /// Adds a file of new server keys to the folder `keys`. A server takes them up when it is
    /// restarted, and a device at its next login. Until that restart, the server refuses the operator's
    /// commands and new invitations.
    ///
    /// # Errors
    ///
    /// If a folder can't be written, or `keys` has another deployment's keys, or later ones than this
    /// folder knows. Retrying is safe.
    pub fn rotate<R: CryptoRng + ?Sized>(
        &mut self,
        keys: impl AsRef<Path>,
        rotation: Rotation,
        rng: &mut R,
    ) -> Result<()> {
        let keys = keys.as_ref();
        create_secret_folder(keys).map_err(|it| in_file(keys, it))?;
        if let Some(newest) = newest_keys(keys)? {
            if newest.deployment != self.deployment() {
                return Err(in_file(keys, "these keys belong to another deployment"));
            }
            if newest.serial > self.key_serial() {
                return Err(in_file(keys, "these keys are newer than the operator's folder"));
            }
        }
        let (operator, server_keys) = self.operator.rotated(rotation, rng)?;
        save_both(&self.file, &operator, keys, &server_keys)?;
        self.operator = operator;
        Ok(())
    }

    fn order<R: CryptoRng + ?Sized>(
        &self,
        action: Action,
        client: &Client,
        rng: &mut R,
    ) -> Result<Account> {
        let command = self.operator.command(action, now(), rng)?;
        let (status, reply) = client.send(&Request::new(COMMAND_ROUTE, &command))?;
        self.operator.read_reply(&command, status, &reply)
    }
}

/// The server's file appears last, so that no server obeys an operator's key that a crash has lost.
fn save_both(
    file: &PartyFile,
    operator: &Operator,
    folder: &Path,
    keys: &ServerKeys,
) -> Result<()> {
    let real = |path: &Path| path.canonicalize().map_err(|it| in_file(path, it));
    if real(file.folder())?.starts_with(real(folder)?) {
        return Err(in_file(folder, "the operator's key must stay out of the servers' folder"));
    }
    let path = keys_file(folder, keys.serial);
    let mut new = NewFile::secret(&path).map_err(|it| in_file(&path, it))?;
    new.write_all(&Zeroizing::new(keys.to_bytes())).map_err(|it| in_file(&path, it))?;
    file.save(operator)?;
    new.create().map_err(|it| in_file(&path, it))
}

fn no_device(account: &str, name: Option<&str>) -> Error {
    Error::Invalid(match name {
        Some(name) => format!("the account {account:?} has no device named {name:?}"),
        None => format!("the account {account:?} has no device"),
    })
}

impl fmt::Debug for OperatorFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OperatorFolder").field("file", &self.file).finish_non_exhaustive()
    }
}
