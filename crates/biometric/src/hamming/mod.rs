//! The login that compares iris codes by their Hamming distance.

pub(crate) mod applicant;
pub(crate) mod blinding;
pub(crate) mod decision;
pub(crate) mod device;
pub(crate) mod key_server;
pub(crate) mod permutation;
pub(crate) mod policy;
pub(crate) mod server;
pub(crate) mod server_keys;
