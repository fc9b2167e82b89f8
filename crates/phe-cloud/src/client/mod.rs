//! The client, which is the only place where keys are.
//!
//! `calls` has the methods of `Client`. They take secrets from `keys`, and reach the cloud through
//! `transport`; those two know nothing of each other or of `calls`. The other modules hold the plain
//! values that users pass and get back.

mod access;
pub(crate) mod calls;
pub(crate) mod keys;
mod results;
pub(crate) mod time;
mod transport;

pub use self::access::{Access, Grantee, Group};
pub use self::calls::{Client, Grant, OnClash, Shared, Source, Uploaded};
pub use self::keys::key_file::KeyFile;
pub use self::keys::owned::StreamOptions;
pub use self::results::{Bucket, Reading, Summary};
pub use self::time::Grid;
pub use self::transport::ClientOptions;
