//! The one secret file in a party's folder, and its lock.

use std::io;
use std::path::Path;

use fe_core::Stored;
use platform::fs::{self, StateFile};
use zeroize::Zeroizing;

use crate::error::Result;
use crate::host::{self, in_file};

/// Holds the lock until it is dropped.
#[derive(Debug)]
pub(super) struct PartyFile(StateFile);

impl PartyFile {
    /// Makes the folder if need be. The file may be there or not.
    pub(super) fn prepare(folder: &Path, name: &str) -> Result<Self> {
        fs::create_secret_folder(folder).map_err(|it| in_file(folder, it))?;
        Self::lock(&folder.join(name))
    }

    /// Leaves nothing behind in a folder that lacks the file.
    pub(super) fn existing(folder: &Path, name: &str, missing: &str) -> Result<Self> {
        let path = folder.join(name);
        if !path.try_exists().map_err(|it| in_file(folder, it))? {
            return Err(in_file(folder, missing));
        }
        Self::lock(&path)
    }

    fn lock(path: &Path) -> Result<Self> {
        StateFile::open_or_reserve(path).map(Self).map_err(|it| in_file(path, it))
    }

    pub(super) fn folder(&self) -> &Path {
        self.0.path().parent().unwrap_or(self.0.path())
    }

    pub(super) fn exists(&self) -> Result<bool> {
        self.check(self.0.path().try_exists())
    }

    pub(super) fn load<T: Stored>(&self) -> Result<T> {
        host::load(self.0.path())
    }

    pub(super) fn save(&self, state: &impl Stored) -> Result<()> {
        self.check(self.0.save(&Zeroizing::new(state.to_bytes())))
    }

    pub(super) fn remove(&self) -> Result<()> {
        self.check(fs::remove(self.0.path()))
    }

    fn check<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|it| in_file(self.0.path(), it))
    }
}
