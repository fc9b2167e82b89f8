//! One weighted sum over the vectors of several clients, with secret weights.
//!
//! The owner makes a [`MasterKey`], and a secret [`Client`] for each sender. In each numbered
//! *round*, every client encrypts one vector xᵢ. A [`FunctionKey`] has a row of weights yᵢ for each
//! client, and reveals Σ ⟨xᵢ, yᵢ⟩ over all the clients of one round. It reveals no single client's
//! term, and no sum that mixes rounds.
//!
//! ```
//! use std::convert::Infallible;
//!
//! use fh_ipfe::multi_client::{Client, MasterKey, Params};
//! use fh_ipfe::prelude::*;
//!
//! let rng = &mut rand::rng();
//! // Two clients, each with three values within ±100, and weights within ±10.
//! let params = Params::new(2, Bounds::new(3, 100, 10)?)?;
//! let (master, mut clients) = MasterKey::generate(params, rng);
//! let key = master.key_gen(&[[1, 0, -2], [3, 3, 10]], rng)?;
//!
//! // Before its ciphertext leaves, a client saves its state in place of the old one. `ClientFile`
//! // does that on a real disk.
//! let mut disks = [Vec::new(), Vec::new()];
//! let mut save = |state: &Client| {
//!     disks[state.index()] = state.to_bytes();
//!     Ok::<(), Infallible>(())
//! };
//! for (number, vectors, sum) in [(1, [[50, 7, 5], [1, 2, -3]], 40 - 21), (2, [[1; 3]; 2], 15)] {
//!     let mut round = Vec::new();
//!     for (client, x) in clients.iter_mut().zip(vectors) {
//!         round.push(client.encrypt(number, &x, &mut save, rng)?);
//!     }
//!     assert_eq!(key.decrypt(&round)?, sum);
//! }
//! // After a restart, a client goes on from what it saved.
//! assert_eq!(Client::from_bytes(&disks[0])?.last_round(), Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Keep function keys from the clients, because a client can read its own row of weights from one.
//!
//! The construction follows Agrawal, Goyal and Tomida, "Multi-Party Functional Encryption", but
//! leaves out their padding, so their proof doesn't cover it. `docs/function-hiding.md` in the
//! repository explains it, and says what is claimed of its security.

mod ciphertext;
mod client;
#[cfg(feature = "fs")]
mod client_file;
mod error;
mod function_key;
mod master_key;
mod params;

pub use ciphertext::Ciphertext;
pub use client::Client;
#[cfg(feature = "fs")]
pub use client_file::ClientFile;
pub use error::Error;
pub use function_key::FunctionKey;
pub use master_key::MasterKey;
pub use params::Params;
