#![doc = include_str!("../README.md")]

mod comb;
mod element;
mod encoding;
mod field;
mod gt;
mod logarithm;
mod pairing;
mod secret;
mod short_sums;
mod small_multiples;

pub use blstrs::{G1Affine, G1Projective, G2Affine, G2Projective, Scalar};
pub use comb::{Comb, CombScalar};
pub use element::{Element, Point};
pub use encoding::{Encoding, read_points, read_scalar, write_points};
pub use gt::Gt;
pub use pairing::MillerProduct;
pub use secret::{Secret, random_nonzero, signed_scalar};
pub use short_sums::short_sums_vartime;
pub use small_multiples::SmallMultiples;
