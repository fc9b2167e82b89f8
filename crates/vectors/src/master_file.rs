//! A master key whose budget lives in its file.

use std::fs::File;
use std::path::Path;

use fe_core::{FormatError, Stored};
use platform::fs::StateFile;
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::{Error, FunctionKeys, MasterKey, Params};

/// A master key that is kept in a file, with its budget. It saves the count of keys to the disk
/// before it gives out a function key.
///
/// It holds the lock `PATH.lock` until it is dropped, and anyone else who opens the file waits,
/// even in the same process. So open it for each request, and drop it afterwards. If a process is
/// killed, the file may count keys that nobody got, but it never misses one that was given out.
#[derive(Debug)]
pub struct MasterFile {
    file: StateFile,
    key: MasterKey,
}

impl MasterFile {
    /// Moves a master key into a new file, which on Unix only its owner can read.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the file exists or can't be written. The key is then dropped, so create its
    /// file before you publish its public key. It is safe to try again with a new key.
    pub fn create(path: impl AsRef<Path>, key: MasterKey) -> Result<Self, Error> {
        Ok(Self { file: StateFile::create(path, &Zeroizing::new(key.to_bytes()))?, key })
    }

    /// Waits for the lock, and reads the file.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the file can't be read or locked, is a pipe or, on Unix, has a second hard
    /// link. [`Error::Invalid`] if it is no master key. Trying again is safe.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = StateFile::open(path)?;
        Ok(Self { key: read(file.path())?, file })
    }

    /// Reads only the parameters, with no lock.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn params_at(path: &Path) -> Result<Params, Error> {
        Ok(*read(&StateFile::resolve(path)?)?.params())
    }

    /// The key, for its parameters, its budget, and its public key or its encryptor.
    pub fn key(&self) -> &MasterKey {
        &self.key
    }

    /// Does what [`MasterKey::key_gen`] does, and returns only once the file's new count is on the disk.
    ///
    /// # Errors
    ///
    /// Those of [`MasterKey::key_gen`], or [`Error::Io`], after which the rows may be counted.
    /// Trying the same rows again is safe. It costs nothing more, except with
    /// [`Scheme::Hiding`](crate::Scheme::Hiding).
    pub fn key_gen<R: CryptoRng + ?Sized>(
        &mut self,
        weights: &[impl AsRef<[f64]>],
        rng: &mut R,
    ) -> Result<FunctionKeys, Error> {
        let keys = self.key.key_gen(weights, rng)?;
        // Even if the count is the same: a process may have been killed after its rename, and
        // before that was durable.
        self.file.save(&Zeroizing::new(self.key.to_bytes()))?;
        Ok(keys)
    }
}

fn read(path: &Path) -> Result<MasterKey, Error> {
    let file = File::open(path)?;
    let key = MasterKey::read_from(&file)?;
    match file.metadata()?.len().saturating_sub(key.stored_len()) {
        0 => Ok(key),
        extra => Err(Error::Invalid(FormatError::TrailingBytes { extra }.into())),
    }
}
