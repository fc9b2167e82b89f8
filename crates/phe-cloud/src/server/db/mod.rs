//! The tables.

pub(super) mod tree;
