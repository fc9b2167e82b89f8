//! The one way that Keyhole writes a file: under a temporary name, which a rename then ends.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{folder_of, owner_only, remove, sync_folder_of};

// A temporary file is called `.NAME.keyhole-XXXXXX`.
const MARK: &str = ".keyhole-";
const RANDOM_LEN: usize = 6;
/// So much of a name is kept, since file systems take at most 255 bytes.
const MAX_NAME_LEN: usize = 200;

/// A file that appears whole or not at all. If it is dropped unfinished, nothing of it is left.
#[derive(Debug)]
pub struct NewFile {
    temporary: NamedTempFile,
    path: PathBuf,
}

impl NewFile {
    /// Starts a file for its owner alone.
    pub fn secret(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::start(path.as_ref(), owner_only())
    }

    /// Starts a file with the usual permissions.
    pub fn public(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::start(path.as_ref(), File::options())
    }

    fn start(path: &Path, mut options: OpenOptions) -> io::Result<Self> {
        options.read(true).write(true).create_new(true);
        let temporary = tempfile::Builder::new()
            .prefix(&format!(".{}{MARK}", short_name(path)?))
            .rand_bytes(RANDOM_LEN)
            .make_in(folder_of(path), |temporary| options.open(temporary))?;
        Ok(Self { temporary, path: std::path::absolute(path)? })
    }

    /// Where the bytes are until the file is finished.
    pub fn temporary_path(&self) -> &Path {
        self.temporary.path()
    }

    /// Finishes the file durably, in place of any that is there. A crash leaves the old contents or
    /// the new, never a mixture.
    pub fn replace(self) -> io::Result<()> {
        self.temporary.as_file().sync_all()?;
        let mut temporary = self.temporary.into_temp_path();
        // On Windows, `persist` fails while the old file has a reader. This rename does not.
        fs::rename(&temporary, &self.path)?;
        temporary.disable_cleanup(true);
        sync_folder_of(&self.path)
    }

    /// Finishes the file durably, or fails with [`io::ErrorKind::AlreadyExists`].
    pub fn create(self) -> io::Result<()> {
        self.temporary.as_file().sync_all()?;
        self.temporary.persist_noclobber(&self.path)?;
        sync_folder_of(&self.path)
    }
}

// These go to the file itself, so that no error names the temporary path.
impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.temporary.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.as_file_mut().flush()
    }
}

impl Seek for NewFile {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.temporary.as_file_mut().seek(place)
    }
}

/// Writes a file for its owner alone, in place of any that is there.
pub fn save_secret(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let mut file = NewFile::secret(path)?;
    file.write_all(bytes)?;
    file.replace()
}

/// If `file_name` is that of a [`NewFile`]'s temporary file, the name that it was meant to get.
pub fn leftover_of(file_name: &str) -> Option<&str> {
    let (name, random) = file_name.strip_prefix('.')?.rsplit_once(MARK)?;
    (random.len() == RANDOM_LEN && random.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .then_some(name)
}

/// Removes what killed writers of `path` left behind. Hold the lock that its writers take.
pub fn clear_leftovers(path: impl AsRef<Path>) -> io::Result<()> {
    let name = short_name(path.as_ref())?;
    for entry in fs::read_dir(folder_of(path.as_ref()))? {
        let entry = entry?;
        if entry.file_name().to_str().and_then(leftover_of) == Some(&name) {
            remove(entry.path())?;
        }
    }
    Ok(())
}

fn short_name(path: &Path) -> io::Result<String> {
    let no_file = || io::Error::new(io::ErrorKind::InvalidInput, "the path names no file");
    let name = path.file_name().ok_or_else(no_file)?.to_string_lossy();
    Ok(name[..name.floor_char_boundary(MAX_NAME_LEN)].to_owned())
}
