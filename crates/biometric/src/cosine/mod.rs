//! An **experimental** login for whole irises and for embeddings, such as faces, on small devices.
//!
//! The device encrypts its probe under a secret ring-LWE key, and proves that the probe is short and
//! in range. The server learns the probe's cosine with the enrolled template at each rotation,
//! slightly blurred. The parts are published, but their combination has no proof of security and no
//! outside review. Read `docs/cosine-login.md` in the repository first.
//!
//! ```
//! use biometric::cosine::{Capture, Embedding, Judgement, Modality, Threshold, enrol};
//!
//! let rng = &mut rand::rng();
//! let (modality, threshold) = (Modality::embedding(512)?, Threshold::new(0.4)?);
//! let face: Vec<f64> = (0..512).map(|_| rand::random_range(-1.0..1.0)).collect();
//! let capture = Capture::from(Embedding::new(&face)?);
//!
//! // The device keeps `device`. It sends `verifier` to the server, and forgets it.
//! let (device, verifier) = enrol(&modality, threshold, &[capture.clone()], rng)?;
//!
//! let counter = 1;
//! let prover = device.encrypt(&capture, counter, rng)?; // 1. the device
//! let (hash, coin) = (prover.hash(), rand::random());                   // 2. the server
//! let proof = prover.prove(&coin);                                      // 3. the device
//! match verifier.judge(&hash, &coin, &proof)? {                         // 4. the server
//!     Judgement::Valid(cosines) => assert!(cosines.reach(threshold)),
//!     Judgement::Invalid => unreachable!("a server would now revoke the enrolment"),
//! }
//! # Ok::<(), biometric::cosine::Error>(())
//! ```
//!
//! This module is the mathematics alone. The crate `keyhole-login-service` adds the rest, which any
//! other caller must add too:
//!
//! - Sign every message. Seal the [`Verifier`] and the [`Proof`] to the server.
//! - Draw the coin afresh, after the hash has arrived, and judge at most one proof for it.
//! - Revoke the enrolment at its first [`Judgement::Invalid`], and count the other failures. Make
//!   either durable before replying.
//! - Tell the device only the verdict, and never the [`Cosines`].

// Why a step was refused.
mod error;

// Arithmetic modulo q: on numbers, on vectors and in the ring, and drawing them from seeds.
mod field;
mod ring;
mod stream;
mod vector;

// From captures to vectors, and from cosines to a verdict.
mod decision;
mod encoding;
mod low_frequencies;
mod modality;
mod shape;

// What both sides compute, and the message between them.
mod form;
mod proof;
mod range;

// The roles.
mod device;
mod enrolment;
mod prover;
mod verifier;

// The same comparison with no encryption, for measuring error rates.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub mod plain;

#[cfg(test)]
mod cheats;

// Saying what is captured.
pub use crate::template::embedding::Embedding;
pub use modality::{Capture, Modality};

// Enrolling and logging in, as a device.
pub use device::Device;
pub use encoding::MAX_CAPTURES;
pub use enrolment::enrol;
pub use proof::Proof;
pub use prover::Prover;

// Judging logins, as the server.
pub use decision::{Cosines, Threshold};
pub use verifier::{Judgement, Verifier};

pub use error::Error;
