//! Bounded reads, and folders of secrets: owner-only on Unix, and safe against a crash.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use fe_core::Stored;
use zeroize::Zeroizing;

use super::{InFile, Result};

/// Reads a file or a pipe of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    let file = File::open(path).in_file(path)?;
    // Sized once where the length is known: growing would leave copies in freed memory.
    let len = file.metadata().in_file(path)?.len().min(limit as u64);
    let mut bytes = Zeroizing::new(Vec::with_capacity(len as usize + 1));
    file.take(limit as u64 + 1).read_to_end(&mut bytes).in_file(path)?;
    if bytes.len() > limit {
        return Err(format!("the file is longer than {limit} bytes")).in_file(path);
    }
    Ok(bytes)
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
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path).in_file(path)?;
        Ok(Self::new(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// The names of the files in the folder that are `wanted`.
    pub(crate) fn names(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.0).in_file(&self.0)? {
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
        let bytes = read(&path, T::MAX_STORED_LEN)?;
        T::from_bytes(&bytes).map(Some).in_file(&path)
    }

    /// Writes the file `name` durably. A crash leaves the old contents or the new, never a mixture.
    pub(crate) fn save(&self, name: &str, object: &impl Stored) -> Result<()> {
        let path = self.0.join(name);
        let write = || {
            // A temporary file is made readable only by its owner.
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(&Zeroizing::new(object.to_bytes()))?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            self.sync()
        };
        write().in_file(&path)
    }

    /// Removes the file `name`, if it is there.
    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        let path = self.0.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result.and_then(|()| self.sync()).in_file(&path),
        }
    }

    /// Waits for the lock called `name`, which is held until the result is dropped or the process ends.
    pub(crate) fn lock(&self, name: &str) -> Result<File> {
        let (path, mut options) = (self.0.join(name), File::options());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(false).open(&path).in_file(&path)?;
        file.lock().in_file(&path)?;
        Ok(file)
    }

    /// Makes a rename durable. Windows can't open a folder to do so.
    fn sync(&self) -> io::Result<()> {
        if cfg!(unix) {
            File::open(&self.0)?.sync_all()?;
        }
        Ok(())
    }
}
