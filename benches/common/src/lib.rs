//! The inputs that the benchmarks share.

#![expect(clippy::unwrap_used, reason = "a benchmark stops at its first fault")]

pub mod paper_models;

use std::sync::atomic::{AtomicU64, Ordering};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Entries from −`bound` to `bound`. Each call differs, but every run makes the same ones, since the
/// time of a search depends on its result.
pub fn random_vector(length: usize, bound: u64) -> Vec<i64> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let (mut rng, bound) =
        (StdRng::seed_from_u64(CALLS.fetch_add(1, Ordering::Relaxed)), bound as i64);
    (0..length).map(|_| rng.random_range(-bound..=bound)).collect()
}
