//! Finding the secrets that a killed command leaves in a folder, and none of a user's own files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use biometric::{Device, Id, Stored};
use platform::console::Result;
use platform::fs::leftover_of;

use crate::folder::{Folder, OPERATOR_FILE, SERVER_FILE, device_file, enrolment_in};

/// How every file of this program starts: the format, its version, and a kind of the login's.
/// `None` is any byte.
const HEADER: [Option<u8>; 8] =
    [Some(b'K'), Some(b'E'), Some(b'Y'), Some(b'H'), Some(1), Some(0), None, Some(3)];

/// The half-written keys in a server's folder. The store clears its own files.
pub(crate) fn of_server(folder: &Folder) -> Result<Vec<String>> {
    half_written(folder, |meant| [OPERATOR_FILE, SERVER_FILE].contains(&meant))
}

/// The half-written files in a device's folder and, if it holds the `current` enrolment, the other
/// devices of the same server. Another server may still use its own.
pub(crate) fn of_device(folder: &Folder, current: Option<Id>) -> Result<Vec<String>> {
    let load = |name: &str| folder.load::<Device>(name).ok().flatten();
    let mut names = half_written(folder, |meant| enrolment_in(meant).is_some())?;
    if let Some(current) = current.map(device_file) {
        let others = devices(folder)?.into_iter().filter(|name| *name != current);
        let server = |name: &str| load(name).map(|device| device.setup_id());
        names.extend(
            others.filter(|name| server(name).is_some_and(|id| Some(id) == server(&current))),
        );
    }
    Ok(names)
}

/// The files in `folder` that this program wrote a device to, even if they have been damaged since.
pub(crate) fn devices(folder: &Folder) -> Result<Vec<String>> {
    folder.names(|name| enrolment_in(name).is_some() && is_ours(&folder.path().join(name)))
}

fn half_written(folder: &Folder, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    folder.names(|name| match leftover_of(name) {
        Some(meant) => wanted(meant),
        None => is_plain_temporary(name) && is_ours(&folder.path().join(name)),
    })
}

/// `.tmpXXXXXX`, as the first release named its temporary files. So do many other programs.
fn is_plain_temporary(name: &str) -> bool {
    let random = name.strip_prefix(".tmp").unwrap_or_default();
    random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Whether this is a plain file that starts as ours do, as far as it goes.
fn is_ours(path: &Path) -> bool {
    let Some(metadata) = path.symlink_metadata().ok().filter(|metadata| metadata.is_file()) else {
        return false;
    };
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
    let fits = start.iter().zip(HEADER).all(|(&found, byte)| byte.is_none_or(|byte| byte == found));
    // So short a file has only its permissions to vouch for it.
    read.is_ok() && fits && (start.len() == HEADER.len() || is_private(&metadata))
}

#[cfg(unix)]
fn is_private(metadata: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o777 == 0o600
}

#[cfg(not(unix))]
fn is_private(_: &std::fs::Metadata) -> bool {
    false
}
