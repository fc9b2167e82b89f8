//! The limits that client and server agree on.

use fe_core::Error;
use fe_core::stored::Limits;

/// The bytes of a request or of a reply.
pub(crate) const MAX_MESSAGE_LEN: usize = 4 << 20;
/// The readings of one request.
pub(crate) const MAX_BATCH: usize = 1024;
/// The ranges of one request, times the stream's epochs.
pub(crate) const MAX_SPANS: usize = 4096;
/// The sums of one reply.
pub(crate) const MAX_SUMS: usize = 512;
pub(crate) const MAX_EPOCHS: usize = 256;
/// The grants of one stream.
pub(crate) const MAX_GRANTS: usize = 32;
pub(crate) const MAX_MEMBERS: usize = 256;
pub(crate) const MAX_GROUP_ENTRIES: usize = 1024;
pub(crate) const LIMITS: Limits = Limits { name_len: 255, list_len: 1 << 16 };

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    let len = name.len() as u64;
    Error::check_range("the length of a name", len, 1..=LIMITS.name_len.into())
}

pub(crate) fn at_most(name: &'static str, found: usize, limit: usize) -> Result<(), Error> {
    Error::check_range(name, found as u64, 0..=limit as u64)
}
