//! The single-use value that a server sends in a challenge, and a device sends back.

use fe_core::stored::records;

records! {
    pub(crate) struct Nonce {
        /// The account's count of unlocks when this was issued.
        pub(super) epoch: u64,
        pub(super) random: [u8; 16],
        /// Shows that the server issued it.
        pub(super) tag: [u8; 16],
    }
}
