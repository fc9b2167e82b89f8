//! The rules of each request.

pub(super) mod access;
pub(super) mod appends;
pub(super) mod buckets;
pub(super) mod groups;
pub(super) mod offers;
pub(super) mod queries;
pub(super) mod streams;
