//! A folder of secrets: owner-only on Unix, and safe against a crash.

use std::path::{Path, PathBuf};

use fe_core::Stored;
use platform::console::{InFile, Result};
use platform::fs::{self, Lock};
use zeroize::Zeroizing;

/// A folder of stored objects.
#[derive(Clone, Debug)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Names a folder, which need not exist.
    pub(crate) fn new(path: &Path) -> Self {
        Self(path.to_owned())
    }

    /// Makes the folder if it isn't there.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        fs::create_secret_folder(path).in_file(path)?;
        Ok(Self::new(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// The names of the files in the folder that are `wanted`.
    pub(crate) fn names(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in std::fs::read_dir(&self.0).in_file(&self.0)? {
            let name = entry.in_file(&self.0)?.file_name().into_string();
            names.extend(name.ok().filter(|name| wanted(name)));
        }
        Ok(names)
    }

    /// The object in the file `name`, or `None` if there is no such file.
    pub(crate) fn load<T: Stored>(&self, name: &str) -> Result<Option<T>> {
        let path = self.0.join(name);
        if !path.try_exists().in_file(&path)? {
            return Ok(None);
        }
        let bytes = fs::read(&path, T::MAX_STORED_LEN).in_file(&path)?;
        T::from_bytes(&bytes).map(Some).in_file(&path)
    }

    /// Writes the file `name` durably. A crash leaves the old contents or the new, never a mixture.
    pub(crate) fn save(&self, name: &str, object: &impl Stored) -> Result<()> {
        let path = self.0.join(name);
        fs::save_secret(&path, &Zeroizing::new(object.to_bytes())).in_file(&path)
    }

    /// Removes the file `name`, if it is there.
    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        let path = self.0.join(name);
        fs::remove(&path).in_file(&path)
    }

    /// Waits for the lock called `name`, which is held until the result is dropped or the process ends.
    pub(crate) fn lock(&self, name: &str) -> Result<Lock> {
        let path = self.0.join(name);
        Lock::wait(&path).in_file(&path)
    }
}
