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
    /// Stores a client that came from the owner in a new file, and opens it. On Unix only its owner
    /// can read the file. From then on use only the file: drop `client`, and delete its bytes.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::AlreadyExists`] if a file is there. It is left as it is, so that a client
    /// can't lose its last round. Also if the file can't be written or opened. Retrying is safe.
    pub fn create(path: impl AsRef<Path>, client: &Client) -> io::Result<Self> {
        StateFile::create(&path, &Zeroizing::new(client.to_bytes()))?;
        Self::open(path)
    }

    /// Opens the file that [`ClientFile::create`] made, or any file with a client's stored bytes.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::ResourceBusy`] if the file is open elsewhere. Also if it can't be read, is
    /// not a client's, is not a regular file or, on Unix, has a second hard link. Retrying is safe.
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
    /// Those of [`Client::encrypt`]. Retrying with the same round and vector is safe.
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
