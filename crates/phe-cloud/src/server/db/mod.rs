//! The cloud's tables, and all its SQL, as a named function for each statement.

pub(super) mod buckets;
pub(super) mod grants;
pub(super) mod groups;
mod locks;
pub(super) mod nodes;
pub(super) mod receipts;
mod schema;
pub(super) mod seen;
pub(super) mod streams;
pub(super) mod tree;
pub(super) mod usage;

pub(super) use self::locks::Lock;
pub(super) use self::schema::schema;
