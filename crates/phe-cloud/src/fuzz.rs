//! Every private layout's decoder, with no socket or database, for tests and fuzzers.

use fe_core::{Error, Stored};

use crate::client::keys::inbox::Ring;
use crate::client::keys::key_file::Keys;
use crate::client::keys::note::Note;
use crate::protocol::field::{Blob, Codec};
use crate::protocol::group_log::Entry;
use crate::protocol::identity::{Address, Listing};
use crate::protocol::messages::*;
use crate::protocol::signed::Signed;

type Recode = fn(&[u8]) -> Result<Vec<u8>, Error>;

macro_rules! layouts {
    (@name $type:ty) => { stringify!($type) };
    (@name $type:ty as $name:ident) => { stringify!($name) };
    ($($type:ty $(as $name:ident)?,)*) => {
        &[$((layouts!(@name $type $(as $name)?), |bytes| Ok(<$type>::decode(bytes)?.encode())),)*]
    };
}

/// A new one goes at the end, since `tests/layouts.hex` refers to their places and names.
pub(crate) const LAYOUTS: &[(&str, Recode)] = layouts! {
    // Requests.
    Configure, GetStream, DeleteStream, Append, Delete, Sums, Readings, CloseBuckets,
    ClosedBuckets, Offers, GetGroup, ChangeGroup,
    // Replies.
    u64, Option<StreamState>, Vec<Total>, ReadingsPage, BucketsPage, OffersPage, GroupState,
    // The database's cells, and what is signed or sealed inside those and directories.
    Settings, CloudGrant as Permit, Vec<Blob>, Signed, Entry, Address, Note, Ring, Listing,
};

/// Decodes the layout that the first byte chooses from the rest, and gives whether it is valid.
///
/// # Panics
///
/// Only on a bug, such as two strings of bytes that decode to one value.
pub fn decode(input: &[u8]) -> bool {
    let Some((&choice, bytes)) = input.split_first() else { return false };
    let (name, recode) = LAYOUTS[usize::from(choice) % LAYOUTS.len()];
    recode(bytes).inspect(|again| assert!(again == bytes, "{name} has two encodings")).is_ok()
}

/// Gives whether `stored` is a key file or a reply, in its frame.
///
/// # Panics
///
/// As [`decode`] does.
pub fn decode_framed(stored: &[u8]) -> bool {
    fn holds<T: Stored>(stored: &[u8]) -> bool {
        let again = T::from_bytes(stored).map(|object| object.to_bytes());
        again.inspect(|again| assert!(again == stored, "{} has two encodings", T::KIND)).is_ok()
    }
    holds::<Keys>(stored) || holds::<Reply>(stored)
}
