//! A folder of secrets: owner-only on Unix, and safe against a crash.

use std::path::{Path, PathBuf};

use biometric::{Id, Stored};
use platform::console::{InFile, Result};
use platform::fs::{self, Lock};
use zeroize::Zeroizing;

pub(crate) const OPERATOR_FILE: &str = "operator.key";
pub(crate) const SERVER_FILE: &str = "server.key";
const DEVICE_PREFIX: &str = "device-";

/// Named after the enrolment, so that a crash in a replacement leaves whichever the server has.
pub(crate) fn device_file(enrolment: Id) -> String {
    format!("{DEVICE_PREFIX}{enrolment}")
}

/// The enrolment whose [`device_file`] has this name.
pub(crate) fn enrolment_in(name: &str) -> Option<Id> {
    name.strip_prefix(DEVICE_PREFIX)?.parse().ok().filter(|&id| device_file(id) == name)
}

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

    /// Saves `object`, and gives it back.
    pub(crate) fn keep<T: Stored>(&self, name: &str, object: T) -> Result<T> {
        self.save(name, &object).map(|()| object)
    }

    /// Removes those of these files that are there.
    pub(crate) fn remove_all(&self, names: &[String]) -> Result<()> {
        let mut paths = names.iter().map(|name| self.0.join(name));
        paths.try_for_each(|path| fs::remove(&path).in_file(&path))
    }

    /// Waits for the lock called `name`, which is held until the result is dropped or the process ends.
    pub(crate) fn lock(&self, name: &str) -> Result<Lock> {
        let path = self.0.join(name);
        Lock::wait(&path).in_file(&path)
    }
}
