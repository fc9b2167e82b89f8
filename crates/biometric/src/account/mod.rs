//! What a server keeps for each user.

pub(crate) mod enrolment;
pub(crate) mod nonce;
pub(crate) mod record;
pub(crate) mod store;
