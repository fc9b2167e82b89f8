//! Bounded reads, atomic writes and locks.
//!
//! On Unix a secret file or folder is for its owner alone. On Windows it has the permissions of the
//! folder that holds it.

mod lock;
mod new_file;
mod state_file;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read};
use std::path::Path;

pub use lock::Lock;
pub use new_file::{NewFile, clear_leftovers, leftover_of, save_secret};
pub use state_file::StateFile;
use zeroize::Zeroizing;

/// Reads a file or a pipe of at most `limit` bytes. A longer one is [`io::ErrorKind::FileTooLarge`].
pub fn read(path: impl AsRef<Path>, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    let too_long = || {
        let cause = format!("the file is longer than {limit} bytes");
        io::Error::new(io::ErrorKind::FileTooLarge, cause)
    };
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let len = if metadata.is_file() { metadata.len() } else { 0 };
    if len > limit as u64 {
        return Err(too_long());
    }
    // Sized once where the length is known: growing would leave copies in freed memory.
    let mut bytes = Zeroizing::new(Vec::with_capacity(len as usize + 1));
    file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_long()) } else { Ok(bytes) }
}

/// Removes a file durably, if it is there.
pub fn remove(path: impl AsRef<Path>) -> io::Result<()> {
    match fs::remove_file(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.and_then(|()| sync_folder_of(path.as_ref())),
    }
}

/// Makes a folder for secrets, and those above it, if they aren't there.
pub fn create_secret_folder(path: impl AsRef<Path>) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Puts the name of a file in front of an error, and keeps the error's kind.
pub fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Options under which a file that is created is for its owner alone.
fn owner_only() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a rename or a removal durable. Windows can't open a folder to do so.
fn sync_folder_of(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder_of(path))?.sync_all()?;
    }
    Ok(())
}
