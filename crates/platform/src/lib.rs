#![doc = include_str!("../README.md")]

mod backend;
mod buffer;
pub mod parallel;
mod simd;

pub use backend::{Backend, UnknownBackend};
pub use buffer::{Buffer, SecretBuffer};
pub use simd::Simd;
#[cfg(target_arch = "x86_64")]
pub use simd::{Avx2, Avx512};
