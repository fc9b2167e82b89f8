//! A user's secrets, in one file.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use envelope::{Id, SigningKey};
use fe_core::stored::{FRAME_LEN, Kind};
use fe_core::{SetupId, Stored};
use platform::fs::{Lock, clear_leftovers, save_secret};
use rand::CryptoRng;
use zeroize::Zeroizing;

use super::inbox::Inbox;
use super::owned::Owned;
use crate::error::{Error, Result};
use crate::protocol::field::{records, stored};
use crate::protocol::identity::Card;
use crate::protocol::limits::{at_most, check_name};

const MAX_LEN: usize = 64 << 20;
const MAX_STREAMS: usize = 4096;

records! {
    #[derive(Clone)]
    pub(crate) struct Keys {
        pub(crate) name: String,
        pub(crate) signing: SigningKey,
        pub(crate) inbox: Inbox,
        /// The cloud that the streams are in, from the first connection on.
        pub(crate) deployment: Option<SetupId>,
        pub(crate) streams: Vec<Owned>,
        /// The streams that were deleted last, since a backup would bring them back.
        pub(crate) deleted: Vec<Id>,
    }
}

stored!(Keys, Kind::CLOUD_KEY_FILE, MAX_LEN - FRAME_LEN, crate::protocol::limits::LIMITS);

/// A user's identity, and the keys of their streams. Without it their data is lost.
///
/// The file is replaced atomically and, on Unix, is readable by its owner alone. It is not
/// encrypted. While it is open, a lock on a file beside it keeps other processes out.
pub struct KeyFile {
    path: PathBuf,
    pub(crate) keys: Keys,
    _lock: Lock,
}

impl KeyFile {
    /// Makes a user with fresh keys.
    ///
    /// # Errors
    ///
    /// If `name` is empty or longer than 255 bytes, or `path` exists or can't be locked or written.
    /// Retrying is safe, since no file is ever replaced.
    pub fn create<R: CryptoRng + ?Sized>(
        path: impl AsRef<Path>,
        name: &str,
        rng: &mut R,
    ) -> Result<Self> {
        Self::make(path.as_ref(), name, rng, |_| {
            Err(exists("the file exists, and keys are never overwritten"))
        })
    }

    /// Like [`KeyFile::create`], in place of any file but a key file that holds streams.
    #[doc(hidden)] // For Keyhole's programs: no promise.
    pub fn replace<R: CryptoRng + ?Sized>(
        path: impl AsRef<Path>,
        name: &str,
        rng: &mut R,
    ) -> Result<Self> {
        Self::make(path.as_ref(), name, rng, |path| {
            match Keys::from_bytes(&platform::fs::read(path, MAX_LEN)?) {
                Ok(old) if !old.streams.is_empty() => Err(exists(
                    "it holds the keys of streams: delete those first, or move the file",
                )),
                _ => Ok(()),
            }
        })
    }

    /// `may_replace` judges a file that is there already.
    fn make<R: CryptoRng + ?Sized>(
        path: &Path,
        name: &str,
        rng: &mut R,
        may_replace: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<Self> {
        check_name(name)?;
        let keys = Keys {
            name: name.into(),
            signing: SigningKey::generate(rng),
            inbox: Inbox::generate(rng),
            deployment: None,
            streams: Vec::new(),
            deleted: Vec::new(),
        };
        let create = || {
            let path = std::path::absolute(path)?;
            let _lock = lock(&path)?;
            if path.try_exists()? {
                may_replace(&path)?;
            }
            save(&path, &keys)?;
            Ok(Self { path, keys, _lock })
        };
        create().map_err(in_file(path))
    }

    /// Opens a file that [`KeyFile::create`] made.
    ///
    /// # Errors
    ///
    /// If the file can't be read, is not a valid key file, or is open elsewhere. Retrying is safe.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let open = || {
            // Saving must replace the file itself, and not a link to it.
            let path = fs::canonicalize(&path)?;
            let _lock = lock(&path)?;
            let invalid = |fault| io::Error::new(io::ErrorKind::InvalidData, fault);
            let keys = Keys::from_bytes(&platform::fs::read(&path, MAX_LEN)?).map_err(invalid)?;
            keys.streams.iter().try_for_each(Owned::check).map_err(invalid)?;
            Ok(Self { path, keys, _lock })
        };
        open().map_err(in_file(path.as_ref()))
    }

    /// The user's name and public keys, for the identity provider.
    pub fn card(&self) -> Card {
        Card {
            name: self.keys.name.clone(),
            verifying: self.keys.signing.verifying_key(),
            address: self.keys.inbox.address(),
        }
    }

    pub(crate) fn stream_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.keys.streams.iter().map(|it| it.name.clone()).collect();
        names.sort();
        names
    }

    pub(crate) fn stream(&self, name: &str) -> Result<&Owned> {
        let stream = self.keys.streams.iter().find(|stream| stream.name == name);
        stream.ok_or_else(|| Error::UnknownStream(name.into()))
    }

    /// Adds a stream, or replaces the one of its name.
    pub(crate) fn put(&mut self, stream: Owned) -> Result<()> {
        self.update(|keys| {
            keys.streams.retain(|other| other.name != stream.name);
            keys.streams.push(stream);
        })
    }

    pub(crate) fn remove(&mut self, stream: Id) -> Result<()> {
        self.update(|keys| {
            keys.streams.retain(|other| other.id != stream);
            keys.deleted.push(stream);
            keys.deleted.drain(..keys.deleted.len().saturating_sub(MAX_STREAMS));
        })
    }

    /// Changes the keys on disk, and then in memory.
    pub(crate) fn update(&mut self, change: impl FnOnce(&mut Keys)) -> Result<()> {
        let mut keys = self.keys.clone();
        change(&mut keys);
        at_most("the number of streams", keys.streams.len(), MAX_STREAMS)?;
        at_most("the length of the key file", keys.stored_len() as usize, MAX_LEN)?;
        save(&self.path, &keys).map_err(in_file(&self.path))?;
        self.keys = keys;
        Ok(())
    }
}

impl fmt::Debug for KeyFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeyFile")
            .field("path", &self.path)
            .field("name", &self.keys.name)
            .finish_non_exhaustive()
    }
}

/// Keeps other processes out, and clears any copy of the keys that a killed one left behind.
fn lock(path: &Path) -> io::Result<Lock> {
    let lock = Lock::try_beside(path)?;
    clear_leftovers(path)?;
    Ok(lock)
}

fn save(path: &Path, keys: &Keys) -> io::Result<()> {
    save_secret(path, &Zeroizing::new(keys.to_bytes()))
}

fn exists(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::AlreadyExists, cause)
}

fn in_file(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::File { path: path.into(), cause }
}
