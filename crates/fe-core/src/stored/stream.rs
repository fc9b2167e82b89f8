//! Frames through `Read` and `Write`.

use std::io::{self, Read, Write};

use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::frame::{self, CHECKSUM_LEN, FRAME_LEN, HEADER_LEN, Header};
use super::{Kind, Reader, SetupId, Stored};
use crate::{Error, FormatError};

/// Why an object couldn't be read from a stream.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The stream failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The stream's bytes are not a valid object.
    #[error(transparent)]
    Invalid(#[from] Error),
}

pub(super) fn write<T: Stored>(object: &T, output: &mut dyn Write) -> io::Result<()> {
    let mut result = Ok(());
    frame::write(object, object.body_len(), &mut |bytes| {
        if result.is_ok() {
            result = output.write_all(bytes);
        }
    });
    // A `BufWriter` passed by value would otherwise lose its last error when dropped.
    result.and_then(|()| output.flush())
}

pub(super) fn read<T: Stored>(input: &mut dyn Read) -> Result<T, ReadError> {
    let (header, mut frame) = Incoming::start(input)?;
    header.check::<T>().map_err(Error::from)?;

    let mut failure = None;
    let mut fill = |bytes: &mut [u8]| {
        frame.fill(bytes).map_err(|error| {
            failure = Some(error);
            Error::invalid("the stream failed")
        })
    };
    let object = header.read_body(Reader::streaming(&mut fill, header.body_len));
    if let Some(error) = failure {
        return Err(error);
    }
    // Damage is the likelier cause of a bad field, so the checksum speaks first.
    frame.check_rest()?;
    Ok(object?)
}

/// Reads the header of an object of any kind, and nothing more.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub fn read_header(input: &mut dyn Read) -> Result<(Kind, SetupId), ReadError> {
    Incoming::start(input).map(|(header, _)| (header.kind, header.setup))
}

/// Reads past an object of any kind and size. It checks the checksum, and decodes nothing.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub fn skip_object(input: &mut dyn Read) -> Result<(), ReadError> {
    Incoming::start(input)?.1.check_rest()
}

/// A frame whose header has been read.
struct Incoming<'a> {
    input: &'a mut dyn Read,
    hash: Sha256,
    found: u64,
    expected: u64,
}

impl<'a> Incoming<'a> {
    fn start(input: &'a mut dyn Read) -> Result<(Header, Self), ReadError> {
        let mut start = [0; HEADER_LEN];
        let found = read_up_to(input, &mut start)?;
        let header = Header::parse(&start[..found])?;
        let expected = header.body_len.saturating_add(FRAME_LEN as u64);
        let hash = Sha256::new_with_prefix(start);
        Ok((header, Self { input, hash, found: found as u64, expected }))
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<(), ReadError> {
        let len = read_up_to(self.input, bytes)?;
        self.found += len as u64;
        if len < bytes.len() {
            let cut = FormatError::Truncated { expected: self.expected, found: self.found };
            return Err(Error::from(cut).into());
        }
        self.hash.update(bytes);
        Ok(())
    }

    /// Reads what is left of the body, and compares the checksum.
    fn check_rest(mut self) -> Result<(), ReadError> {
        let body_end = self.expected - CHECKSUM_LEN as u64;
        while self.found < body_end {
            let mut skipped = Zeroizing::new([0; 4096]);
            let len = (body_end - self.found).min(skipped.len() as u64);
            self.fill(&mut skipped[..len as usize])?;
        }
        let hash = self.hash.clone();
        let mut checksum = [0; CHECKSUM_LEN];
        self.fill(&mut checksum)?;
        Ok(frame::check_sum(hash, &checksum).map_err(Error::from)?)
    }
}

/// Like `read_exact`, but says how far it got when the stream ends.
fn read_up_to(input: &mut dyn Read, bytes: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < bytes.len() {
        match input.read(&mut bytes[filled..]) {
            Ok(0) => break,
            Ok(len) => filled += len,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
