//! The key for one round's sum with noise: σU + τV − zG.
//!
//! The owner adds the noise, since it holds every secret anyway. The idea is that of Zalonis,
//! Armknecht and Scheu-Hachtel, "Differentially Private Functional Encryption".

use std::fmt;

use curve25519_dalek::RistrettoPoint;
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Bounds, Error, SetupId, Stored};
use noise::Epsilon;
use noise::geometric::Geometric;
use zeroize::Zeroizing;

use super::roster::RosterName;
use super::round::Gathered;
use super::{Epoch, Reading, Round, StandingKey};
use crate::group::read_point;
use crate::seed::Seed;
use crate::tables::half_of_multiple;
use crate::{Solver, weights};

const TOO_WIDE: Error =
    Error::CouldOverflow { reason: "the noise is too wide; raise ε, or lower the bounds" };

/// Opens one weighted sum in one round, with noise that makes it differentially private.
///
/// Unlike a [`Token`](super::Token) it has no proof, with which its holder could test guesses of the
/// noise. So nothing shows that the owner made it honestly.
#[derive(Clone)]
pub struct NoisyToken {
    roster: RosterName,
    query: Query,
    /// For each component, the exact mask less zG.
    masks: Zeroizing<Vec<RistrettoPoint>>,
}

/// What a noisy token is for. Equal queries get equal noise, so that repeats can't be averaged.
#[derive(Clone)]
pub(crate) struct Query {
    pub(super) round: u64,
    pub(super) weights: Vec<i64>,
    pub(super) epsilon: Epsilon,
    /// Δ = 2X·max|yᵢ|, the most that one reading can move a sum. It is never 0.
    sensitivity: u64,
    /// How far beyond the exact sums a search must look.
    reach: u64,
}

impl Query {
    pub(crate) fn new(
        bounds: Bounds,
        round: u64,
        weights: Vec<i64>,
        epsilon: Epsilon,
    ) -> Result<Self, Error> {
        bounds.check_weights(&weights)?;
        let sensitivity = 2 * bounds.max_input() * largest(&weights);
        let room = Bounds::MAX_RESULT - weights::max_result(bounds, &weights);
        let reach = Geometric::reach(epsilon, sensitivity).filter(|&reach| reach <= room);
        Ok(Self { round, weights, epsilon, sensitivity, reach: reach.ok_or(TOO_WIDE)? })
    }

    /// Each device's charge for one component, in millionths: ε·|yᵢ|/max|y|, rounded up.
    pub(super) fn charges(&self) -> impl Iterator<Item = u64> {
        let (epsilon, largest) = (u128::from(self.epsilon.millionths()), largest(&self.weights));
        self.weights.iter().map(move |weight| match weight.unsigned_abs() {
            0 => 0,
            size if size == largest => epsilon as u64,
            size => (epsilon * u128::from(size)).div_ceil(largest.into()) as u64,
        })
    }

    pub(super) fn digest(&self, roster: &RosterName) -> [u8; 32] {
        let hash = roster.statement("noisy token", self.round, &self.weights);
        hash.number(self.epsilon.millionths()).digest()
    }
}

fn largest(weights: &[i64]) -> u64 {
    weights.iter().map(|weight| weight.unsigned_abs()).fold(1, u64::max)
}

pub(crate) fn read_epsilon(body: &mut Reader<'_>) -> Result<Epsilon, Error> {
    Epsilon::from_millionths(body.u64()?).map_err(|_| Error::invalid("an ε is out of range"))
}

impl NoisyToken {
    /// `key` is for the query's weights, and `seed` is the master key's.
    pub(super) fn new(key: &StandingKey, seed: &Seed, query: &Query) -> Result<Self, Error> {
        let sampler = Geometric::new(query.epsilon, query.sensitivity).ok_or(TOO_WIDE)?;
        let keyed = seed.hash("noise").bytes(&query.digest(&key.roster));
        let mut masks = Zeroizing::new(key.masks(&Round::new(&key.roster.epoch, query.round)));
        for (mask, component) in masks.iter_mut().zip(0..) {
            let noise = sampler.sample(&Zeroizing::new(keyed.clone().number(component).digest()));
            let half = half_of_multiple(noise, sampler.max_magnitude());
            *mask -= half + half;
        }
        Ok(Self { roster: key.roster, query: query.clone(), masks })
    }

    /// The round that it opens.
    pub fn round(&self) -> u64 {
        self.query.round
    }

    /// The weight of each device.
    pub fn weights(&self) -> &[i64] {
        &self.query.weights
    }

    /// The ε that each component of the sum costs the devices with the largest weight. A device with
    /// a smaller weight pays less, in proportion.
    pub fn epsilon(&self) -> Epsilon {
        self.query.epsilon
    }

    /// The standard deviation of the noise in each sum: about 1.41Δ/ε, where Δ is twice the bound on
    /// readings times the largest weight.
    pub fn noise_deviation(&self) -> f64 {
        let rate = self.query.epsilon.value() / self.query.sensitivity as f64;
        std::f64::consts::FRAC_1_SQRT_2 / (rate / 2.0).sinh()
    }

    /// The noisy weighted sum of each component. The readings may be in any order.
    ///
    /// # Errors
    ///
    /// If the reading of a device whose weight is not 0 is missing, repeated or from another round,
    /// or if the search for a sum fails. Retrying is safe.
    pub fn decrypt(&self, readings: &[Reading]) -> Result<Vec<i64>, Error> {
        self.decrypt_using(readings, Solver::shared())
    }

    /// [`NoisyToken::decrypt`], with a solver that has its own table or limits.
    ///
    /// # Errors
    ///
    /// Those of [`NoisyToken::decrypt`]. Retrying is safe.
    pub fn decrypt_using(&self, readings: &[Reading], solver: &Solver) -> Result<Vec<i64>, Error> {
        Gathered::new(&self.roster.epoch, self.query.round, &self.query.weights, readings)?
            .widened(self.query.reach)
            .open(&self.masks, solver)
    }

    /// Writes what whoever asked for the token doesn't know already.
    pub(crate) fn write_answer(&self, body: &mut Writer<'_>) {
        (self.masks.iter()).for_each(|mask| body.bytes(mask.compress().as_bytes()));
    }

    pub(crate) fn read_answer(
        roster: RosterName,
        query: Query,
        body: &mut Reader<'_>,
    ) -> Result<Self, Error> {
        let mut masks = Zeroizing::new(Vec::with_capacity(roster.epoch.components()));
        for _ in 0..roster.epoch.components() {
            masks.push(read_point(body)?);
        }
        Ok(Self { roster, query, masks })
    }
}

impl Stored for NoisyToken {
    const KIND: Kind = Kind::MIFE_NOISY_TOKEN;
    const MAX_BODY_LEN: u64 =
        RosterName::LEN + (16 + 8 * Epoch::MAX_DEVICES + 32 * Epoch::MAX_COMPONENTS) as u64;

    fn setup_id(&self) -> SetupId {
        self.roster.epoch.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.roster.write(body);
        body.u64(self.query.round);
        body.u64(self.query.epsilon.millionths());
        weights::write(&self.query.weights, body);
        self.write_answer(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let (roster, round, epsilon) = (RosterName::read(body)?, body.u64()?, read_epsilon(body)?);
        let bounds = roster.epoch.bounds();
        let query = Query::new(bounds, round, weights::read(bounds, body)?, epsilon)?;
        Self::read_answer(roster, query, body)
    }
}

impl fmt::Debug for NoisyToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NoisyToken")
            .field("round", &self.query.round)
            .field("epsilon", &self.query.epsilon)
            .finish_non_exhaustive()
    }
}
