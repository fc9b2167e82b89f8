//! The login that compares iris codes by their Hamming distance.

// What both sides use.
mod blinding;
mod messages;
mod permutation;

// The device's side, which uses nothing of the servers'.
pub(crate) mod applicant;
pub(crate) mod device;

// The server's and the key server's side.
pub(crate) mod decision;
pub(crate) mod key_server;
pub(crate) mod policy;
pub(crate) mod server;
pub(crate) mod server_keys;
