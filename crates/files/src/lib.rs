#![doc = include_str!("../README.md")]

mod decimal;
mod error;
pub mod idx;
pub mod inputs;
pub mod matrix;
mod number;
mod records;
pub mod table;
mod text;

pub use decimal::Decimal;
pub use error::{Error, Warning};
pub use number::DecimalMark;
