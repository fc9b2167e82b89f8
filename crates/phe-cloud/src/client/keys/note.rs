//! What an owner tells a grantee, through the cloud.

use envelope::Id;

use super::index::Secret;
use crate::client::time::{Grid, Interval};
use crate::protocol::field::{Codec, choice, records};

choice! {
    pub(crate) enum Opening {
        /// Each epoch's key to its tags and times.
        Readings { indexes: Vec<Secret> } = 0,
        Aggregates { grid: Grid, label_offset: i64 } = 1,
    }
}

records! {
    /// What the owner seals to a grantee.
    pub(crate) struct Note {
        pub(crate) stream: String,
        pub(crate) decimals: u32,
        pub(crate) times: Interval,
        pub(crate) opening: Opening,
    }
}

/// Ties a note to one grant, as one revision of the stream has it.
pub(crate) fn note_context(stream: Id, grant: Id, revision: Id) -> Vec<u8> {
    (stream, (grant, revision)).encode()
}
