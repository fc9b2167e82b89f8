#![cfg_attr(feature = "std", doc = include_str!("../README.md"))]
#![cfg_attr(
    not(feature = "std"),
    doc = "The device's side of functional encryption for sums, with no allocator."
)]
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod group;
mod hash;
pub mod multi_client;
#[cfg(feature = "protocol")]
pub mod protocol;
mod secret;
#[cfg(any(test, not(feature = "std")))]
mod straus;

#[cfg(feature = "std")]
mod batch;
#[cfg(feature = "std")]
mod points;
#[cfg(feature = "std")]
mod proof;
#[cfg(feature = "std")]
mod seed;
#[cfg(feature = "std")]
mod single;
#[cfg(feature = "std")]
mod tables;
#[cfg(feature = "std")]
mod weights;

#[cfg(feature = "std")]
pub use fe_core::ReadError;
pub use fe_core::{
    Bounds, Error, FixedPoint, FormatError, SetupId, StoreError, Stored, prelude, rand_core,
};
#[cfg(feature = "std")]
pub use {
    proof::Proof,
    single::{Ciphertext, FunctionKey, MasterKey, Mode, Params, PublicKey},
};

/// The limits of a [`Solver`].
#[cfg(feature = "std")]
pub use bsgs::Options as SolverOptions;

#[cfg(feature = "std")]
bsgs::scheme_solver!(curve25519_dalek::RistrettoPoint);

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(
    Params,
    PublicKey,
    MasterKey,
    FunctionKey,
    Ciphertext,
    Proof,
    SolverTable
);
