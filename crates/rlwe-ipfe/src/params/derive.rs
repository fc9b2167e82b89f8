//! Parameters from bounds. Stored keys hold only the bounds and the level, so any change to what
//! this gives needs a new `Recipe`.

use std::f64::consts::{LN_2, PI, SQRT_2};

use fe_core::{Bounds, Error};
use libm::{ceil, log, log2, sqrt};
use ntt::Plan;

use super::{Numbers, Security, log_product, result_count};

/// κ, the statistical security of the proof's conditions.
const KAPPA: f64 = 128.0;
const MIN_DEGREE: usize = 1024;
/// The widest primes that get the fastest transform.
const MAX_PRIME_BITS: u32 = 30;

/// The smallest ring that reaches `security_bits`.
pub(super) fn numbers(bounds: Bounds, security_bits: u32) -> Result<Numbers, Error> {
    (MIN_DEGREE.ilog2()..=Plan::MAX_DEGREE.ilog2())
        .filter_map(|bits| with_degree(bounds, 1 << bits))
        .find(|numbers| numbers.security.classical_bits() >= security_bits)
        .ok_or(Error::UnservedBounds { reason: "no ring of degree up to 32768 is secure enough" })
}

fn with_degree(bounds: Bounds, degree: usize) -> Option<Numbers> {
    let (n, length) = (degree as f64, bounds.length() as f64);
    let (max_input, max_weight) = (bounds.max_input() as f64, bounds.max_weight() as f64);

    let sigma = 1.5 * smoothing(n + n * length, KAPPA);
    let problem_sigma = SQRT_2 * smoothing(n, KAPPA + log2(n));
    let sigma_1 = round_up((2.0 * sqrt(2.0 * length) * max_input * problem_sigma).max(33.0));
    let sigma_2 = round_up(sigma * n * sigma_1 * sqrt(2.0 * KAPPA * (length + 2.0)));
    let sigma_3 = round_up(SQRT_2 * sigma_2);

    // Sixteen deviations of every term's noise, all in one direction, take half of the margin of
    // q/2K. Rounding the ciphertext takes the other half.
    let term_noise = sqrt(2.0 * n * (sigma_1 * sigma_2) * (sigma_1 * sigma_2) + sigma_3 * sigma_3);
    let noise = length * max_weight * 16.0 * term_noise;
    let primes = primes(log2(4.0 * result_count(bounds) as f64 * noise), degree)?;

    let security = Security::estimate(degree, log_product(&primes), problem_sigma);
    Some(Numbers { bounds, degree, primes, deviations: [sigma_1, sigma_2, sigma_3], security })
}

/// η, the smoothing parameter of the integer lattice of this `dimension`, for an error of 2^−`bits`.
fn smoothing(dimension: f64, bits: f64) -> f64 {
    sqrt((log(2.0 * dimension) + bits * LN_2) / PI)
}

/// Rounds up to 20 bits, so that the last bit of a library's logarithm doesn't decide a stored key.
fn round_up(deviation: f64) -> f64 {
    f64::from_bits(deviation.to_bits().next_multiple_of(1 << 33))
}

/// The fewest primes whose product exceeds 2^`log_q`, of one width and as narrow as will do.
fn primes(log_q: f64, degree: usize) -> Option<Vec<u32>> {
    let fewest = ceil(log_q / f64::from(MAX_PRIME_BITS)) as usize;
    (fewest..=fewest + 1).find_map(|count| {
        (ceil(log_q / count as f64) as u32..=MAX_PRIME_BITS).find_map(|bits| {
            let of_this_width =
                ntt::primes_below(1 << bits, degree).take_while(|p| p >> (bits - 1) == 1);
            let primes: Vec<u32> = of_this_width.take(count).collect();
            (log_product(&primes) > log_q).then_some(primes)
        })
    })
}
