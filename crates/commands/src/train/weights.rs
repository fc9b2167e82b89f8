//! A matrix of weights, trained by Adam and rounded to integers.

use rand::{Rng, RngExt};

/// How much of Adam's averages of the gradient, and of its square, each update keeps.
const KEPT: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
/// Each update also shrinks a weight by this share of the rate, as in AdamW.
const DECAY: f32 = 0.1;
/// Rounding clips the weights above this quantile, so that a few large ones don't coarsen the rest.
const CLIPPED_ABOVE: f64 = 0.995;

pub(crate) struct Weights {
    /// What the network computes with: `exact`, or its rounded form once rounding has started.
    pub(crate) used: Vec<f32>,
    pub(crate) gradient: Vec<f32>,
    exact: Vec<f32>,
    averages: Vec<[f32; 2]>,
    /// `KEPT` to the power of the number of updates.
    start_shares: [f32; 2],
    bound: f32,
    /// The weight that the integer 1 stands for, once rounding has started.
    unit: Option<f32>,
}

impl Weights {
    /// Random weights that will end as integers within ±`bound`.
    pub(crate) fn new(inputs: usize, outputs: usize, bound: u32, rng: &mut impl Rng) -> Self {
        let (len, spread) = (inputs * outputs, (inputs as f32).sqrt().recip());
        let exact: Vec<f32> =
            (0..len).map(|_| (2.0 * rng.random::<f32>() - 1.0) * spread).collect();
        Self {
            used: exact.clone(),
            gradient: vec![0.0; len],
            exact,
            averages: vec![[0.0; 2]; len],
            start_shares: [1.0; 2],
            bound: bound as f32,
            unit: None,
        }
    }

    /// Moves the weights against the gradient, and clears it. The gradient of a rounded weight
    /// moves the exact one, so that small updates add up.
    pub(crate) fn update(&mut self, rate: f32) {
        self.start_shares = [0, 1].map(|i| self.start_shares[i] * KEPT[i]);
        let [mean_scale, square_scale] = self.start_shares.map(|share| (1.0 - share).recip());
        let state = self.gradient.iter_mut().zip(&mut self.averages);
        for (weight, (gradient, [mean, square])) in self.exact.iter_mut().zip(state) {
            let gradient = std::mem::take(gradient);
            *mean = KEPT[0] * *mean + (1.0 - KEPT[0]) * gradient;
            *square = KEPT[1] * *square + (1.0 - KEPT[1]) * gradient * gradient;
            let direction = *mean * mean_scale / ((*square * square_scale).sqrt() + EPSILON);
            *weight -= rate * (direction + DECAY * *weight);
        }
        self.refresh();
    }

    pub(crate) fn start_rounding(&mut self) {
        let mut sizes: Vec<f32> = self.exact.iter().map(|weight| weight.abs()).collect();
        let rank = (sizes.len() as f64 * CLIPPED_ABOVE) as usize;
        let largest = *sizes.select_nth_unstable_by(rank, f32::total_cmp).1;
        self.unit = Some((largest / self.bound).max(f32::MIN_POSITIVE));
        self.refresh();
    }

    /// The weight at `index`, as the integer that it stands for.
    pub(crate) fn integer(&self, index: usize) -> i64 {
        (self.used[index] / self.unit.unwrap_or(1.0)).round() as i64
    }

    fn refresh(&mut self) {
        let Some(unit) = self.unit else {
            return self.used.copy_from_slice(&self.exact);
        };
        let limit = unit * self.bound;
        for (used, exact) in self.used.iter_mut().zip(&mut self.exact) {
            *exact = exact.clamp(-limit, limit);
            *used = (*exact / unit).round() * unit;
        }
    }
}
