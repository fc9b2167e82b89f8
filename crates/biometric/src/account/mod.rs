//! What a server keeps for each user, and where.

pub(crate) mod enrolment;
#[cfg(feature = "fs")]
pub(crate) mod file_store;
pub(crate) mod nonce;
pub(crate) mod nonce_key;
pub(crate) mod record;
pub(crate) mod store;
