#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// `rounding` turns real numbers into the schemes' integers, `rank` counts for the budget, and
// `block` is the format of a file of ciphertexts. Each key holds an enum of the schemes' own keys.
mod block;
mod decryptor;
mod encryptor;
mod error;
mod function_keys;
#[cfg(feature = "fs")]
mod master_file;
mod master_key;
mod params;
mod public_key;
mod rank;
mod rounding;

// Setting up, and making keys.
#[cfg(feature = "fs")]
pub use master_file::MasterFile;
pub use master_key::MasterKey;
pub use params::{Options, Params, Scheme};

// Encrypting.
pub use encryptor::Encryptor;
pub use public_key::PublicKey;

// Decrypting.
pub use decryptor::{Decryptor, Results};
pub use function_keys::FunctionKeys;

// Stored forms and errors.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub use block::{Block, survey};
pub use error::{Error, ValueFault};
pub use fe_core::{Error as CoreError, FormatError, ReadError, SetupId, Stored, rand_core};
