//! Size limits, and helpers for the fields of messages.

use envelope::Envelope;
use fe_core::stored::{Reader, Writer};
use fe_core::{Error, Stored};
use zeroize::Zeroizing;

/// The longest login message that a server reads, in bytes.
pub const MAX_LOGIN_LEN: usize = 320 << 10;
/// The longest of any other message, in bytes.
pub const MAX_ENROLMENT_LEN: usize = 2 << 20;

const MAX_TEXT_LEN: usize = 255;
/// More than the body of any state that holds no lattice key.
pub(crate) const MAX_STATE_LEN: u64 = 16 << 10;

/// The fields that `write` writes. Sized once: growing would leave copies in freed memory.
pub(crate) fn encode(write: impl Fn(&mut Writer<'_>)) -> Zeroizing<Vec<u8>> {
    let mut len = 0;
    write(&mut Writer::new(&mut |bytes| len += bytes.len()));
    let mut body = Zeroizing::new(Vec::with_capacity(len));
    write(&mut Writer::new(&mut |bytes| body.extend_from_slice(bytes)));
    body
}

/// Decodes an envelope of at most `limit` bytes.
pub(crate) fn envelope(bytes: &[u8], limit: usize) -> Result<Envelope, Error> {
    Error::check_range("the message's length", bytes.len() as u64, 0..=limit as u64)?;
    Envelope::from_bytes(bytes)
}

pub(crate) fn check_name(what: &'static str, name: &str) -> Result<(), Error> {
    Error::check_range(what, name.len() as u64, 1..=MAX_TEXT_LEN as u64)
}

pub(crate) fn read_text(body: &mut Reader<'_>) -> Result<String, Error> {
    String::from_utf8(body.counted_bytes("a name's length", MAX_TEXT_LEN)?)
        .map_err(|_| Error::invalid("a name is not UTF-8"))
}

pub(crate) fn read_name(body: &mut Reader<'_>) -> Result<String, Error> {
    let name = read_text(body)?;
    check_name("a name's length", &name)?;
    Ok(name)
}
