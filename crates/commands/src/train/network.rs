//! The network x → Px → square → D in floats, and its training.
//!
//! It uses only operations that IEEE 754 defines to the bit, in a fixed order, so that a seed gives
//! one model on any machine. A matrix library picks its order of summing by processor, and `exp`
//! and `cos` differ between systems.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::weights::Weights;

const EXACT_RATE: f32 = 3e-3;
const ROUNDED_RATE: f32 = 1e-3;
/// A small set gets smaller batches, so that an epoch still has about this many updates.
const UPDATES_PER_EPOCH: usize = 200;
const BATCH_LIMITS: (usize, usize) = (4, 250);

/// What to train, and for how long.
pub(crate) struct Plan {
    pub(crate) inputs: usize,
    pub(crate) hidden: usize,
    pub(crate) classes: usize,
    pub(crate) weight_bounds: [u32; 2],
    pub(crate) epochs: usize,
    pub(crate) rounded_epochs: usize,
    pub(crate) seed: u64,
}

pub(crate) struct Network {
    hidden: usize,
    /// P transposed, a row for each input, so that a blank pixel skips a whole row.
    projection: Weights,
    /// D, a row for each class.
    output: Weights,
}

impl Network {
    /// Trains on one image for each label. `input` gives an image's vector, scaled to 0…1.
    pub(crate) fn train<E>(
        plan: &Plan,
        labels: &[u8],
        input: impl Fn(usize, &mut Xoshiro256PlusPlus) -> Result<Vec<f32>, E>,
        epoch_done: impl Fn(),
    ) -> Result<Self, E> {
        // Unlike StdRng, this generator is the same in every release of rand.
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(plan.seed);
        let mut network = Self {
            hidden: plan.hidden,
            projection: Weights::new(plan.inputs, plan.hidden, plan.weight_bounds[0], rng),
            output: Weights::new(plan.hidden, plan.classes, plan.weight_bounds[1], rng),
        };
        let mut order: Vec<usize> = (0..labels.len()).collect();
        let batch_len = (labels.len() / UPDATES_PER_EPOCH).clamp(BATCH_LIMITS.0, BATCH_LIMITS.1);
        let batches = labels.len().div_ceil(batch_len);

        let mut phase = |network: &mut Self, epochs: usize, top_rate: f32| {
            for epoch in 0..epochs {
                order.shuffle(rng);
                for (number, batch) in order.chunks(batch_len).enumerate() {
                    for &image in batch {
                        network.add_gradient(&input(image, rng)?, labels[image].into());
                    }
                    let done = (epoch * batches + number) as f32 / (epochs * batches) as f32;
                    // This cubic is within 0.011 of the usual cosine schedule.
                    let rate = top_rate * (1.0 - done * done * (3.0 - 2.0 * done));
                    network.projection.update(rate);
                    network.output.update(rate);
                }
                epoch_done();
            }
            Ok(())
        };
        phase(&mut network, plan.epochs, EXACT_RATE)?;
        network.projection.start_rounding();
        network.output.start_rounding();
        phase(&mut network, plan.rounded_epochs, ROUNDED_RATE)?;
        Ok(network)
    }

    /// The rows of P and of D, as integers. Scaling either scales all scores alike.
    pub(crate) fn integers(&self) -> [Vec<Vec<i64>>; 2] {
        let Self { hidden, projection, output } = self;
        let projection_row = |k| {
            (k..projection.used.len()).step_by(*hidden).map(|i| projection.integer(i)).collect()
        };
        let output_row = |start| (start..start + hidden).map(|i| output.integer(i)).collect();
        [
            (0..*hidden).map(projection_row).collect(),
            (0..output.used.len()).step_by(*hidden).map(output_row).collect(),
        ]
    }

    /// Adds the gradient of one image's softmax loss.
    fn add_gradient(&mut self, input: &[f32], label: usize) {
        let width = self.hidden;
        let lit: Vec<(usize, f32)> =
            input.iter().copied().enumerate().filter(|&(_, x)| x != 0.0).collect();
        let mut projected = vec![0.0; width];
        for &(i, x) in &lit {
            add_multiple(&mut projected, x, &self.projection.used[i * width..]);
        }
        let squares: Vec<f32> = projected.iter().map(|h| h * h).collect();
        let score = |row: &[f32]| row.iter().zip(&squares).map(|(d, square)| d * square).sum();
        let mut errors = softmax(self.output.used.chunks(width).map(score).collect());
        errors[label] -= 1.0;

        let mut slopes = vec![0.0; width];
        for (class, &error) in errors.iter().enumerate() {
            add_multiple(&mut self.output.gradient[class * width..], error, &squares);
            add_multiple(&mut slopes, error, &self.output.used[class * width..]);
        }
        for (slope, h) in slopes.iter_mut().zip(&projected) {
            *slope *= 2.0 * h;
        }
        for &(i, x) in &lit {
            add_multiple(&mut self.projection.gradient[i * width..], x, &slopes);
        }
    }
}

/// Adds `factor` times `row` to `sum`, as far as the shorter goes.
fn add_multiple(sum: &mut [f32], factor: f32, row: &[f32]) {
    for (sum, entry) in sum.iter_mut().zip(row) {
        *sum += factor * entry;
    }
}

/// eˣ as (1 + x/n)ⁿ with n = 2²⁰, which is close enough for the small x here.
fn exp(x: f32) -> f32 {
    let base = 1.0 + f64::from(x) / f64::from(1 << 20);
    (0..20).fold(base, |power, _| power * power) as f32
}

fn softmax(scores: Vec<f32>) -> Vec<f32> {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    // The floor keeps away subnormal numbers, which some processors take far longer over.
    let shares: Vec<f32> = scores.iter().map(|score| exp((score - top).max(-30.0))).collect();
    let total: f32 = shares.iter().sum();
    shares.iter().map(|share| share / total).collect()
}
