//! Any file of Keyhole's stored objects, checked by its frames alone. `docs/format.md` has their
//! layout. No body is decoded or kept, so this serves every kind, at any size.

use std::io::{self, Read};
use std::path::Path;

use fe_core::stored::Reader;
use fe_core::{FormatError, Kind, SetupId};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::Error;
use crate::error::Fault;

const HEADER_LEN: usize = 32;
const CHECKSUM_LEN: usize = 16;
const VERSION: u16 = 1;

/// What the header of an object says.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The object's kind.
    pub kind: Kind,
    /// The setup that it belongs to, if any.
    pub setup: Option<SetupId>,
    body_len: u64,
}

/// Reads the first header of `input`, and nothing more.
pub fn first(path: &Path, input: &mut dyn Read) -> Result<Header, Error> {
    let header = header(input, &mut Sha256::new()).map_err(Fault::in_file);
    header.and_then(|h| h.ok_or_else(|| Fault::in_file("it is empty"))).map_err(|f| f.of(path))
}

/// Counts the objects of `input`, which must be whole and have the right checksums.
pub fn count(path: &Path, input: &mut dyn Read) -> Result<u64, Error> {
    let (mut count, mut buffer) = (0, Zeroizing::new(vec![0; 1 << 16]));
    loop {
        match object(input, &mut buffer) {
            Ok(true) => count += 1,
            Ok(false) => return Ok(count),
            Err(error) if count == 0 => return Err(Fault::in_file(error).of(path)),
            Err(error) => {
                return Err(Fault::in_file(format!("after object {count}: {error}")).of(path));
            }
        }
    }
}

fn header(input: &mut dyn Read, hash: &mut Sha256) -> io::Result<Option<Header>> {
    let mut bytes = Vec::new();
    if input.take(HEADER_LEN as u64).read_to_end(&mut bytes)? == 0 {
        return Ok(None);
    }
    if bytes.iter().zip(b"KEYH").any(|(found, expected)| found != expected) {
        return Err(io::Error::other(FormatError::NotKeyhole));
    }
    hash.update(&bytes);
    let fields = Reader::parse(&bytes, |fields| {
        let (_magic, version, kind) = (fields.u32()?, fields.u16()?, fields.u16()?);
        let setup = Some(SetupId::new(fields.array()?)).filter(|&setup| setup != SetupId::NONE);
        let header = Header { kind: Kind::from_code(kind), setup, body_len: fields.u64()? };
        Ok::<_, fe_core::Error>((version, header))
    });
    match fields {
        Ok((VERSION, header)) => Ok(Some(header)),
        Ok((found, _)) => {
            Err(io::Error::other(FormatError::UnknownVersion { found, newest: VERSION }))
        }
        Err(_) => Err(io::Error::other("it is cut short, inside a header")),
    }
}

/// Checks the next object, and says whether there was one.
fn object(input: &mut dyn Read, buffer: &mut [u8]) -> io::Result<bool> {
    let mut hash = Sha256::new();
    let Some(Header { kind, body_len: mut left, .. }) = header(input, &mut hash)? else {
        return Ok(false);
    };
    let mut fill = |bytes: &mut [u8]| match input.read_exact(bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(io::Error::other(format!("it holds {kind}, but is cut short")))
        }
        result => result,
    };
    while left > 0 {
        let len = left.min(buffer.len() as u64) as usize;
        fill(&mut buffer[..len])?;
        hash.update(&buffer[..len]);
        left -= len as u64;
    }
    let mut checksum = [0; CHECKSUM_LEN];
    fill(&mut checksum)?;
    if hash.finalize()[..CHECKSUM_LEN] != checksum {
        return Err(io::Error::other(FormatError::Damaged));
    }
    Ok(true)
}
