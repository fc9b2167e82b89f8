//! The header and the checksum around a body.

use sha2::{Digest, Sha256};

use super::{Kind, Reader, SetupId, Stored, Writer};
use crate::{Error, FormatError};

/// The format version that this build writes.
const FORMAT_VERSION: u16 = 1;
/// The bytes that the header and the checksum add to a body.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub const FRAME_LEN: usize = HEADER_LEN + CHECKSUM_LEN;

pub(super) const HEADER_LEN: usize = 32;
pub(super) const CHECKSUM_LEN: usize = 16;
const MAGIC: &[u8; 4] = b"KEYH";

pub(super) struct Header {
    pub(super) kind: Kind,
    pub(super) setup: SetupId,
    pub(super) body_len: u64,
}

impl Header {
    /// Parses the start of `bytes`.
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.iter().zip(MAGIC).any(|(found, expected)| found != expected) {
            return Err(FormatError::NotKeyhole.into());
        }
        let Some(fields) = bytes.get(MAGIC.len()..HEADER_LEN) else {
            let (expected, found) = (FRAME_LEN as u64, bytes.len() as u64);
            return Err(FormatError::Truncated { expected, found }.into());
        };
        Reader::parse(fields, |fields| {
            let found = fields.u16()?;
            if !(1..=FORMAT_VERSION).contains(&found) {
                return Err(FormatError::UnknownVersion { found, newest: FORMAT_VERSION }.into());
            }
            let (kind, setup) = (Kind(fields.u16()?), SetupId(fields.array()?));
            Ok(Self { kind, setup, body_len: fields.u64()? })
        })
    }

    /// Checks that this is the header of a `T`, and gives the length of the whole frame.
    pub(super) fn check<T: Stored>(&self) -> Result<u64, FormatError> {
        if self.kind != T::KIND {
            return Err(FormatError::WrongKind { expected: T::KIND, found: self.kind });
        }
        if self.body_len > T::MAX_BODY_LEN {
            let (found, limit) = (self.body_len, T::MAX_BODY_LEN);
            return Err(FormatError::TooLarge { kind: T::KIND, found, limit });
        }
        Ok(self.body_len.saturating_add(FRAME_LEN as u64))
    }

    pub(super) fn read_body<T: Stored>(&self, mut body: Reader<'_>) -> Result<T, Error> {
        let object = body.object_of(self.setup)?;
        body.finish()?;
        Ok(object)
    }
}

pub(super) fn check_sum(hash: Sha256, stored: &[u8]) -> Result<(), FormatError> {
    if hash.finalize()[..CHECKSUM_LEN] == *stored { Ok(()) } else { Err(FormatError::Damaged) }
}

pub(super) fn write<T: Stored>(object: &T, body_len: u64, output: &mut dyn FnMut(&[u8])) {
    let mut hash = Sha256::new();
    let mut hashed = |bytes: &[u8]| {
        hash.update(bytes);
        output(bytes);
    };
    let mut frame = Writer::new(&mut hashed);
    frame.bytes(MAGIC);
    frame.u16(FORMAT_VERSION);
    frame.u16(T::KIND.code());
    frame.bytes(object.setup_id().as_bytes());
    frame.u64(body_len);
    object.write_body(&mut frame);
    output(&hash.finalize()[..CHECKSUM_LEN]);
}

pub(super) fn read<T: Stored>(bytes: &[u8]) -> Result<T, Error> {
    let header = Header::parse(bytes)?;
    let (expected, found) = (header.check::<T>()?, bytes.len() as u64);
    if found < expected {
        return Err(FormatError::Truncated { expected, found }.into());
    }
    if found > expected {
        return Err(FormatError::TrailingBytes { extra: found - expected }.into());
    }
    let (summed, checksum) = bytes.split_at(bytes.len() - CHECKSUM_LEN);
    check_sum(Sha256::new_with_prefix(summed), checksum)?;
    header.read_body(Reader::new(&summed[HEADER_LEN..]))
}
