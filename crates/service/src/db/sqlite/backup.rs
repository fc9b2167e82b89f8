//! A copy of a database that is in use.

use std::io;
use std::path::Path;
use std::time::Duration;

use platform::fs::NewFile;

use super::connection::{failed, has_table, open};
use super::disk::locate;
use crate::error::{Error, Result};

pub(in crate::db) fn back_up(
    database: &Path,
    version_table: &str,
    copy: &Path,
    lock_timeout: Duration,
) -> Result<()> {
    let found = locate(database).map_err(|cause| Error::File { path: database.into(), cause })?;
    let sqlite = open(&found, lock_timeout)?;
    if !has_table(&sqlite, version_table).map_err(|fault| Error::in_file(database, fault))? {
        return Err(Error::in_file(database, "it is not this service's database"));
    }

    let unwritable = |cause| Error::File { path: copy.into(), cause };
    // The copy takes a while, so this isn't left to the end.
    if copy.try_exists().map_err(unwritable)? {
        let rule = "it exists already, and a backup replaces no file";
        return Err(unwritable(io::Error::new(io::ErrorKind::AlreadyExists, rule)));
    }
    // An absolute path is never taken for a URI.
    let file = std::path::absolute(copy).and_then(NewFile::secret).map_err(unwritable)?;
    let name = file.temporary_path().as_os_str().as_encoded_bytes();
    // This reads one snapshot, the journal included, and blocks no writer.
    let copied = sqlite.execute("VACUUM INTO CAST(?1 AS TEXT)", [name]);
    copied.map_err(|fault| Error::in_file(copy, failed(fault)))?;
    file.create().map_err(unwritable)
}
