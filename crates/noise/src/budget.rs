//! The budget of Gaussian noise over many rounds.
//!
//! Rounds are added up as zero-concentrated differential privacy: each costs some ρ, and a total of
//! ρ gives ε = ρ + 2√(ρ·ln(1/δ)).

use libm::{exp, log, sqrt};

use crate::Error;

/// The least deviation that the sampler has.
const MIN_DEVIATION: u64 = 32;
/// The most that one sample differs from its law, in statistical distance: 2^−54.
const SAMPLER_ERROR: f64 = 1.0 / (1u64 << 54) as f64;
/// Covers the rounding of a sum of as many costs as a budget has rounds.
const MARGIN: f64 = 1.0 + 1e-9;

/// A limit on the privacy that a party may lose over a number of rounds, as the ε and δ of
/// differential privacy. Smaller values mean more privacy, and more noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    epsilon: f64,
    delta: f64,
    rounds: u64,
}

/// One noisy sum of vectors.
#[derive(Clone, Copy, Debug)]
pub struct Release {
    /// The most that one party can move the sum, in Euclidean length.
    pub sensitivity: u64,
    /// How many parties are sure to add noise.
    pub honest: usize,
    /// The number of values.
    pub length: usize,
}

/// What some rounds have used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The sum of their ρ.
    pub rho: f64,
    /// The samples that their guarantee rests on.
    pub samples: u64,
    /// Their number.
    pub rounds: u64,
}

impl Budget {
    /// The most rounds that a budget can have.
    pub const MAX_ROUNDS: u64 = 1 << 20;

    /// A budget of `epsilon` and `delta` in all, to be spread evenly over `rounds`.
    ///
    /// # Errors
    ///
    /// Unless `epsilon` is positive and finite, `delta` is strictly between 0 and 1, and `rounds` is
    /// from 1 to [`Budget::MAX_ROUNDS`].
    pub fn new(epsilon: f64, delta: f64, rounds: u64) -> Result<Self, Error> {
        Error::unless(epsilon > 0.0 && epsilon.is_finite(), "ε", epsilon, "positive and finite")?;
        Error::unless(delta > 0.0 && delta < 1.0, "δ", delta, "between 0 and 1")?;
        let valid = (1..=Self::MAX_ROUNDS).contains(&rounds);
        Error::unless(valid, "the number of rounds", rounds as f64, "from 1 to 2^20")?;
        Ok(Self { epsilon, delta, rounds })
    }

    /// The ε of all rounds together.
    pub fn epsilon(&self) -> f64 {
        self.epsilon
    }

    /// The δ of all rounds together. The small error of the noise's sampler comes out of it.
    pub fn delta(&self) -> f64 {
        self.delta
    }

    /// The most rounds that it allows.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// The least deviation for each party with which every round can be like `release`.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn deviation(&self, release: Release) -> Result<u64, Error> {
        let log = self.log_of_inverse_delta(release.samples().saturating_mul(self.rounds))?;
        // √ρ, as the root of ε = ρ + 2√(ρ·log) in the form that cancels no digits.
        let root = self.epsilon / (sqrt(log + self.epsilon) + sqrt(log));
        let spread = sqrt(self.rounds as f64 / (2.0 * release.honest as f64));
        let deviation = release.sensitivity as f64 * spread / root * MARGIN;
        Ok((deviation.ceil() as u64).max(MIN_DEVIATION))
    }

    /// `spent` with one more round, if the budget allows that.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn charge(&self, spent: Cost, release: Release, deviation: u64) -> Result<Cost, Error> {
        if spent.rounds >= self.rounds {
            return Err(Error::NoRoundsLeft { rounds: self.rounds });
        }
        let ratio = release.sensitivity as f64 / deviation as f64;
        let total = Cost {
            rho: spent.rho + ratio * ratio / (2.0 * release.honest as f64),
            samples: spent.samples.saturating_add(release.samples()),
            rounds: spent.rounds + 1,
        };
        let reached = self.epsilon_of(total)?;
        if reached <= self.epsilon {
            Ok(total)
        } else {
            Err(Error::OverBudget { reached, epsilon: self.epsilon })
        }
    }

    /// The ε that `spent` amounts to, at this budget's δ.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn epsilon_of(&self, spent: Cost) -> Result<f64, Error> {
        Ok(spent.rho + 2.0 * sqrt(spent.rho * self.log_of_inverse_delta(spent.samples)?))
    }

    /// ln(1/δ), for the part of δ that the error of so many samples leaves.
    fn log_of_inverse_delta(&self, samples: u64) -> Result<f64, Error> {
        // Any ε that is capped here fails the test below, unless there are no samples.
        let needed = samples as f64 * SAMPLER_ERROR * (1.0 + exp(self.epsilon.min(600.0)));
        if needed >= self.delta {
            return Err(Error::DeltaTooSmall { needed, delta: self.delta });
        }
        Ok(-log(self.delta - needed))
    }
}

impl Release {
    fn samples(self) -> u64 {
        (self.honest as u64).saturating_mul(self.length as u64)
    }
}
