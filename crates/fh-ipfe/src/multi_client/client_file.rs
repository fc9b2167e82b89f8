//! A client whose last round lives in its file.

use std::io;
use std::path::Path;

use fe_core::stored::FRAME_LEN;
use fe_core::{StoreError, Stored};
use platform::fs::StateFile;
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::{Ciphertext, Client, Error};

/// A [`Client`] in a file, which records each round durably before its ciphertext is given out.
///
/// It holds the lock `PATH.lock` until it is dropped, so only one process can run the client. It
/// can't notice a copy of the file, or an older one that was restored.
#[derive(Debug)]
pub struct ClientFile {
    file: StateFile,
    client: Client,
}

impl ClientFile {
    /// Opens a file that holds a client's stored bytes, as they came from the owner or as an
    /// earlier run left them.
    ///
    /// # Errors
    ///
    /// The file can't be read, or is not a client's. It is open elsewhere
    /// ([`io::ErrorKind::ResourceBusy`]). It is not a regular file or, on Unix, has a second hard
    /// link. Trying again is safe.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = StateFile::try_open(path)?;
        let bytes = platform::fs::read(file.path(), FRAME_LEN + Client::MAX_BODY_LEN as usize)?;
        let client = Client::from_bytes(&bytes)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        Ok(Self { file, client })
    }

    /// The client, for its parameters, its index and its last round.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// [`Client::encrypt`], which returns only once the round is on the disk.
    ///
    /// # Errors
    ///
    /// Those of [`Client::encrypt`]. Trying the same round and vector again is safe.
    pub fn encrypt<R: CryptoRng + ?Sized>(
        &mut self,
        round: u64,
        x: &[i64],
        rng: &mut R,
    ) -> Result<Ciphertext, StoreError<io::Error, Error>> {
        let save = |state: &Client| self.file.save(&Zeroizing::new(state.to_bytes()));
        self.client.encrypt(round, x, save, rng)
    }
}
