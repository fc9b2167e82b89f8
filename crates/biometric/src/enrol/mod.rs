//! Who may enrol with which server, and the keys that an enrolment hands over.

pub(crate) mod application;
pub(crate) mod authorisation;
pub(crate) mod contact;
pub(crate) mod function_keys;
pub(crate) mod identity;
pub(crate) mod operator;
