//! The keys that commands read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use fe_core::stored::{FRAME_LEN, read_header};
use fe_core::{Error, FormatError, Kind, Stored};
use platform::console::{InFile, Result};
use zeroize::Zeroizing;

/// A file up to this size is read in one call. A larger one is streamed, so it is in memory once.
const SMALL: usize = 16 << 20;

/// Reads the one object in a file or a pipe. A file of another kind is refused by that kind's name.
pub(crate) fn load<T: Stored>(path: &Path) -> Result<T> {
    KeyFile::open(path)?.load()
}

/// A file or a pipe that has been read at least as far as its object's kind.
pub(crate) struct KeyFile<'a> {
    path: &'a Path,
    start: Zeroizing<Vec<u8>>,
    /// With no buffer, which would keep a copy of a secret. A small file has no rest.
    rest: Option<File>,
}

impl<'a> KeyFile<'a> {
    pub(crate) fn open(path: &'a Path) -> Result<Self> {
        Self::read_start(path).in_file(path)
    }

    fn read_start(path: &'a Path) -> io::Result<Self> {
        let found = fs::metadata(path)?;
        if found.is_file() && found.len() <= SMALL as u64 {
            return Ok(Self { path, start: platform::fs::read(path, SMALL)?, rest: None });
        }
        let (file, mut start) = (File::open(path)?, Zeroizing::new(Vec::with_capacity(FRAME_LEN)));
        // No object is shorter than its frame.
        (&file).take(FRAME_LEN as u64).read_to_end(&mut start)?;
        Ok(Self { path, start, rest: Some(file) })
    }

    /// `None` if it has no valid header. Loading it says why.
    pub(crate) fn kind(&self) -> Option<Kind> {
        read_header(&mut &self.start[..]).ok().map(|(kind, _)| kind)
    }

    pub(crate) fn load<T: Stored>(self) -> Result<T> {
        match &self.rest {
            None => T::from_bytes(&self.start).in_file(self.path),
            Some(rest) => whole_stream(self.start.as_slice().chain(rest)).in_file(self.path),
        }
    }
}

fn whole_stream<T: Stored>(mut input: impl Read) -> Result<T> {
    let object = T::read_from(&mut input)?;
    match io::copy(&mut input, &mut io::sink())? {
        0 => Ok(object),
        extra => Err(Error::from(FormatError::TrailingBytes { extra }).into()),
    }
}
