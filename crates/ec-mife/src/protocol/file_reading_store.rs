//! The m1s as files in a tree of folders.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use fe_core::SetupId;
use platform::fs::{self, NewFile, about};

use super::reading_store::{ReadingStore, StoredRound};
use super::report::Reporter;

/// A round's folder is this deep in its epoch's, with a level for each byte of its number. So finding
/// the next round lists a few small folders, however many rounds there are and however far apart.
const LEVELS: usize = size_of::<u64>();

/// A [`ReadingStore`] in a folder on a local disk, which any number of threads and processes can
/// share.
///
/// Each m1 is a file of its own, which appears whole and never changes, so no lock is needed and a
/// copy of the folder is a backup. Each takes a block of the disk, often 4 KiB, and there is no limit
/// on their number. A killed process can leave a file whose name starts with a dot, which is ignored.
#[derive(Clone, Debug)]
pub struct FileReadingStore {
    folder: PathBuf,
}

impl FileReadingStore {
    /// The store in `folder`, which is made if it isn't there.
    ///
    /// # Errors
    ///
    /// If the folder can't be made. Retrying is safe.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder.as_ref();
        // Absolute, so that a change of the working directory can't lead to another store.
        let absolute = fs::create_secret_folder(folder).and_then(|()| folder.canonicalize());
        Ok(Self { folder: absolute.map_err(about(folder))? })
    }

    fn epoch_folder(&self, epoch: SetupId) -> PathBuf {
        self.folder.join(epoch.to_string())
    }

    fn round_folder(&self, epoch: SetupId, round: u64) -> PathBuf {
        let mut folder = self.epoch_folder(epoch);
        folder.extend(round.to_be_bytes().map(|byte| byte.to_string()));
        folder
    }

    /// Makes the way to a round's files durable, even if another process made it and was then killed.
    fn sync(&self, round_folder: &Path) -> io::Result<()> {
        // Windows can't open a folder to do so.
        if cfg!(unix) {
            for folder in round_folder.ancestors().take_while(|path| path.starts_with(&self.folder))
            {
                File::open(folder).and_then(|file| file.sync_all()).map_err(about(folder))?;
            }
        }
        Ok(())
    }
}

impl ReadingStore for FileReadingStore {
    type Error = io::Error;

    fn get(&self, epoch: SetupId, round: u64, device: usize) -> io::Result<Option<Vec<u8>>> {
        let folder = self.round_folder(epoch, round);
        match read(&folder, device) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // On this answer a device stops sending the reading.
            m1 => m1.and_then(|m1| self.sync(&folder).map(|()| Some(m1))),
        }
    }

    fn insert(
        &self,
        epoch: SetupId,
        round: u64,
        device: usize,
        m1: &[u8],
    ) -> io::Result<Option<Vec<u8>>> {
        if m1.len() > Reporter::MAX_MESSAGE_LEN {
            let cause = format!("an m1 has at most {} bytes", Reporter::MAX_MESSAGE_LEN);
            return Err(io::Error::new(ErrorKind::InvalidInput, cause));
        }
        let folder = self.round_folder(epoch, round);
        fs::create_secret_folder(&folder).map_err(about(&folder))?;
        let path = folder.join(device.to_string());
        let mut file = NewFile::secret(&path).map_err(about(&path))?;
        let earlier = match file.write_all(m1).and_then(|()| file.create()) {
            Ok(()) => None,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Some(read(&folder, device)?),
            Err(error) => return Err(about(&path)(error)),
        };
        self.sync(&folder).map(|()| earlier)
    }

    fn first_from(&self, epoch: SetupId, round: u64) -> io::Result<Option<StoredRound>> {
        first_under(&self.epoch_folder(epoch), 0, LEVELS, round)
    }
}

/// The first round from `from` on in `folder`, whose rounds start with the bytes of `prefix` and have
/// `levels` more.
fn first_under(
    folder: &Path,
    prefix: u64,
    levels: usize,
    from: u64,
) -> io::Result<Option<StoredRound>> {
    let numbers = numbers_in(folder)?;
    let Some(below) = levels.checked_sub(1) else {
        let reports = numbers.into_iter().map(|device| Ok((device, read(folder, device)?)));
        let reports: BTreeMap<_, _> = reports.collect::<io::Result<_>>()?;
        // A killed writer can leave a round's folder empty.
        return Ok((!reports.is_empty()).then_some((prefix, reports)));
    };
    for byte in numbers.into_iter().filter_map(|number| u8::try_from(number).ok()) {
        let prefix = prefix << 8 | u64::from(byte);
        if prefix >= from >> (8 * below)
            && let Some(round) = first_under(&folder.join(byte.to_string()), prefix, below, from)?
        {
            return Ok(Some(round));
        }
    }
    Ok(None)
}

/// The names in `folder` that are plain numbers, in order. A missing folder has none.
fn numbers_in(folder: &Path) -> io::Result<Vec<usize>> {
    let entries = match std::fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(about(folder))?,
    };
    let mut numbers = Vec::new();
    for entry in entries {
        let name = entry.map_err(about(folder))?.file_name();
        let number = name.to_str().and_then(|name| name.parse::<usize>().ok());
        numbers.extend(number.filter(|number| name == *number.to_string()));
    }
    numbers.sort_unstable();
    Ok(numbers)
}

fn read(round_folder: &Path, device: usize) -> io::Result<Vec<u8>> {
    let path = round_folder.join(device.to_string());
    fs::read(&path, Reporter::MAX_MESSAGE_LEN).map(|m1| m1.to_vec()).map_err(about(&path))
}
