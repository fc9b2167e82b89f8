//! Captures of an iris, and the files that hold them.

pub(crate) mod capture;
mod json;
pub(crate) mod layout;
