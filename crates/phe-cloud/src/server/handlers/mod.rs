//! The rules of each request. The SQL is in `db`.

mod access;
pub(super) mod appends;
pub(super) mod buckets;
pub(super) mod deletions;
pub(super) mod groups;
pub(super) mod offers;
pub(super) mod queries;
pub(super) mod streams;
