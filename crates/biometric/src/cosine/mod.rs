//! An **experimental** login for whole irises and for embeddings, such as faces, on small devices.
//!
//! A *capture* is one reading of a person: an iris code, or the vector that a model makes of a face.
//! Enrolment turns a few captures into a *template*, and splits its secret between the device and
//! the server. At a login, the device encrypts a fresh capture, the *probe*, and proves that it is a
//! well-formed vector. The server learns only the probe's cosine with the template, slightly blurred.
//!
//! The parts are published, but their combination has no proof of security and no outside review.
//! Read `docs/cosine-login.md` in the repository first.
//!
//! **Most programs should use the crate `keyhole-login-service`,** which is a whole server and device
//! built on this module. This module is the mathematics alone:
//!
//! ```
//! use biometric::cosine::{
//!     Capture, Embedding, Judgement, Modality, Proof, Threshold, Verifier, enrol,
//! };
//! use biometric::prelude::*; // `to_bytes` and `from_bytes`
//! use biometric::rand_core::UnwrapErr;
//!
//! // Both sides know the kind of capture, and the least cosine that matches.
//! let (modality, threshold) = (Modality::embedding(512)?, Threshold::new(0.4)?);
//! let face: Vec<f32> = (0..512).map(|_| rand::random_range(-1.0..1.0)).collect();
//! let capture = Capture::from(Embedding::from_f32(&face)?);
//!
//! // The device enrols. It stores `device`, and sends the verifier without keeping a copy.
//! let rng = &mut UnwrapErr(rand::rngs::SysRng); // the operating system's generator
//! let (device, verifier) = enrol(&modality, threshold, &[capture.clone()], rng)?;
//! let message = verifier.to_bytes();
//!
//! // The server checks the verifier, and stores it.
//! let verifier = Verifier::from_bytes(&message)?;
//! assert!(modality.admits(&verifier));
//!
//! // 1. The device encrypts a probe, and sends the ciphertext's hash.
//! let counter = 1; // higher at each login
//! let prover = device.encrypt(&capture, counter, rng)?;
//! let hash = prover.hash();
//! // 2. The server stores the hash, and answers with 32 random bytes, the coin.
//! let coin: [u8; 32] = rand::random();
//! // 3. The device sends the ciphertext and its proof.
//! let message = prover.prove(&coin).to_bytes();
//! // 4. The server checks the proof, and compares the cosine with the threshold.
//! match verifier.judge(&hash, &coin, &Proof::from_bytes(&message)?)? {
//!     Judgement::Valid(cosines) => assert!(cosines.reach(threshold)),
//!     Judgement::Invalid => unreachable!("a server would now revoke the enrolment"),
//! }
//! # Ok::<(), biometric::cosine::Error>(())
//! ```
//!
//! For irises, use [`Modality::iris`] and [`Threshold::IRIS`], and make each [`Capture`] from a
//! [`Template`](crate::Template).
//!
//! A program that calls this module must keep these rules itself. The manual gives their reasons.
//!
//! - Sign every message. Encrypt the [`Verifier`] and the [`Proof`] so that only the server can read them.
//! - Draw a new coin after the hash has arrived, and judge at most one proof for it.
//! - Revoke the enrolment at its first [`Judgement::Invalid`]. Limit the logins that don't match, and
//!   the logins in a day. Store each failure or revocation durably before you reply.
//! - Tell the device only whether it matched, and never the [`Cosines`].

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
