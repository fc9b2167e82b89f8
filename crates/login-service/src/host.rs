//! What the client and the server take from the machine: its clock and its files.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fe_core::Stored;

use crate::error::{Error, Result};
use crate::protocol::server_keys::ServerKeys;

/// Seconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}

pub(crate) fn in_file(path: &Path, cause: impl Display) -> Error {
    Error::File { path: path.into(), cause: cause.to_string() }
}

pub(crate) fn load<T: Stored>(path: &Path) -> Result<T> {
    let bytes = platform::fs::read(path, T::MAX_STORED_LEN).map_err(|it| in_file(path, it))?;
    T::from_bytes(&bytes).map_err(|it| in_file(path, it))
}

/// Each rotation makes a file of its own, so the operator needs no copy of the earlier keys.
pub(crate) fn keys_file(folder: &Path, serial: u64) -> PathBuf {
    folder.join(format!("server-{serial}.keys"))
}

/// The keys with the highest serial number in a folder, if it has any.
pub(crate) fn newest_keys(folder: &Path) -> Result<Option<ServerKeys>> {
    let serial_of = |name: &str| name.strip_prefix("server-")?.strip_suffix(".keys")?.parse().ok();
    let mut newest: Option<u64> = None;
    for entry in fs::read_dir(folder).map_err(|it| in_file(folder, it))? {
        let name = entry.map_err(|it| in_file(folder, it))?.file_name();
        newest = newest.max(name.to_str().and_then(serial_of));
    }
    newest.map(|serial| load_keys(folder, serial)).transpose()
}

pub(crate) fn load_keys(folder: &Path, serial: u64) -> Result<ServerKeys> {
    let path = keys_file(folder, serial);
    let keys: ServerKeys = load(&path)?;
    if keys.serial != serial {
        return Err(in_file(&path, format!("it holds the keys numbered {}", keys.serial)));
    }
    Ok(keys)
}
