//! What client and server must agree on. Nothing here imports either of them.

pub(crate) mod field;
pub(crate) mod group_log;
pub(crate) mod identity;
pub(crate) mod limits;
pub(crate) mod messages;
pub(crate) mod signed;
