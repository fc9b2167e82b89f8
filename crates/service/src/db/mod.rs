//! The little that a service needs from a database.
//!
//! Statements are written once, in the SQL that SQLite and PostgreSQL share, with `$1` for a
//! parameter. Every column is a 64-bit integer or a string of bytes, and is never null.

mod backend;
mod options;
mod pool;
mod postgres;
mod row;
mod schema;
mod sqlite;
mod store;
#[cfg(test)]
mod tests;
mod transaction;

pub use self::backend::Lock;
pub use self::options::StoreOptions;
pub use self::row::{Cell, FromRow, Param};
pub use self::schema::Schema;
pub use self::store::{Store, back_up};
pub use self::transaction::{Db, Rows};
