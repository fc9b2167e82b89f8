//! The classifier's three parties, each of which works alone and passes files on.
//!
//! The authority calls [`setup`]. A sender writes a [`Batch`] with the public file, and a service
//! reads it with [`Scores`].

mod batch;
mod numbers;
mod scores;
mod setup;

pub use batch::Batch;
pub use numbers::Numbers;
pub use scores::{Scored, Scores};
pub use setup::{ModelArguments, setup};
