#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

#[cfg(feature = "std")]
mod batch;
mod ciphertext;
mod keys;
mod mode;
#[cfg(feature = "sharing")]
mod recipient;
mod rekey;
#[cfg(feature = "sharing")]
mod share_token;
#[cfg(feature = "sharing")]
mod sharing;
mod split;
mod standard;

pub use ciphertext::Ciphertext;
#[cfg(feature = "std")]
pub use fe_core::ReadError;
pub use fe_core::{Error, FormatError, SetupId, Stored, rand_core};
pub use keys::{PublicKey, SecretKey};
pub use mode::{Form, Mode};
#[cfg(feature = "sharing")]
pub use recipient::{ReceivingKey, Recipient};
pub use rekey::RekeyToken;
#[cfg(feature = "sharing")]
pub use share_token::ShareToken;
#[cfg(feature = "sharing")]
pub use sharing::{Reencrypted, Sharing};
pub use split::Split;
pub use standard::Standard;

/// The traits whose methods a program calls: `use ec_phe::prelude::*`.
pub mod prelude {
    pub use fe_core::Stored;
}

fe_core::stored::nested!(Split, SecretKey<M> where M: Mode);
#[cfg(feature = "sharing")]
fe_core::stored::nested!(ReceivingKey, Recipient);

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(
    Split,
    SecretKey<Standard>,
    PublicKey<Standard>,
    Ciphertext<Standard>,
    RekeyToken<Standard>
);
#[cfg(all(feature = "serde", feature = "sharing"))]
fe_core::serde_via_stored!(
    SecretKey<Sharing>,
    PublicKey<Sharing>,
    Ciphertext<Sharing>,
    Ciphertext<Reencrypted>,
    RekeyToken<Sharing>,
    ReceivingKey,
    Recipient,
    ShareToken,
);
