//! The methods of `Client`, by task. A module uses only those in the paragraphs above its own.

mod client;

mod group_keys;
mod revisions;

mod shared;

mod view;

mod queries;
mod readings;

mod grants;

pub(crate) mod appends;
mod groups;
mod streams;

mod connect;
mod recovery;
mod uploads;

pub use self::client::Client;
pub use self::grants::Grant;
pub use self::shared::Shared;
pub use self::uploads::{OnClash, Uploaded};
pub use self::view::Source;
