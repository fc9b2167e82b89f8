//! Size limits, and what makes a type a message.

use envelope::Envelope;
use fe_core::stored::{self, Field, Kind, Limits, Reader};
use fe_core::{Error, Stored};
use zeroize::Zeroizing;

/// The longest login message that a server reads, in bytes.
pub const MAX_LOGIN_LEN: usize = 320 << 10;
/// The longest of any other message, in bytes.
pub const MAX_ENROLMENT_LEN: usize = 2 << 20;

/// More than the body of any state that holds no lattice key.
pub(crate) const MAX_STATE_LEN: u64 = 16 << 10;
/// Every list here has a fixed length, or a decoder of its own.
pub(crate) const LIMITS: Limits = Limits { name_len: 255, list_len: 0 };

/// What one party tells another, as the body of an envelope.
pub(crate) trait Message: Field {
    /// The kind in the envelope's route.
    const KIND: Kind;

    fn to_body(&self) -> Zeroizing<Vec<u8>> {
        stored::encode(|body| self.write(body))
    }

    fn from_body(bytes: &[u8]) -> Result<Self, Error> {
        Reader::parse(bytes, |body| body.within(LIMITS, Self::read))
    }
}

/// Decodes an envelope of at most `limit` bytes.
pub(crate) fn envelope(bytes: &[u8], limit: usize) -> Result<Envelope, Error> {
    Error::check_range("the message's length", bytes.len() as u64, 0..=limit as u64)?;
    Envelope::from_bytes(bytes)
}

pub(crate) fn check_name(what: &'static str, name: &str) -> Result<(), Error> {
    Error::check_range(what, name.len() as u64, 1..=LIMITS.name_len.into())
}
