#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod group;
mod index;
mod multiples;
mod options;
#[cfg(feature = "ristretto255")]
mod ristretto;
mod search;
mod solver;
mod table;
mod walk;

pub use fe_core::{Error, Stored};
pub use group::Group;
pub use options::Options;
pub use solver::Solver;
pub use table::Table;
