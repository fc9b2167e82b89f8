//! Who may enrol with which server.

pub(crate) mod authorisation;
pub(crate) mod contact;
