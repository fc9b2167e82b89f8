//! Fingerprints of evenly spaced elements. Baby steps and giant steps are both such walks.
//!
//! A walk is made of runs: a centre, and the same prepared offsets on each side of it.

use std::ops::ControlFlow;

use crate::Group;
use crate::multiples::Multiples;

/// Enough to hide the cost of a centre, and few enough to stay in the second-level cache.
const MAX_OFFSETS: usize = 512;
/// The most runs in one task.
const MAX_RUNS: usize = 8;

/// A task: `runs` adjacent runs of `half` steps on each side of a centre.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub(crate) half: usize,
    pub(crate) runs: usize,
}

impl Stretch {
    pub(crate) fn run_len(self) -> usize {
        2 * self.half + 1
    }

    pub(crate) fn len(self) -> usize {
        self.runs * self.run_len()
    }
}

pub(crate) struct Walk<G: Group> {
    /// The step, twice the step, and so on.
    offsets: Vec<G::Prepared>,
    /// From the centre of a full run to that of the next.
    leap: G,
}

impl<G: Group> Walk<G> {
    /// A walk in steps of `factor·base`, for a table of `baby_steps`.
    pub(crate) fn new(multiples: &Multiples<G>, factor: i128, baby_steps: usize) -> Self {
        // A small table isn't used for long enough to repay many offsets.
        let count = baby_steps.isqrt().min(MAX_OFFSETS);
        let step = multiples.times_vartime(factor);
        Self {
            offsets: G::prepare(&step, &step, count),
            leap: multiples.times_vartime(factor * (2 * count as i128 + 1)),
        }
    }

    /// The next task of a walk that has `steps` to go. It may take one step too many.
    pub(crate) fn stretch(&self, steps: usize) -> Stretch {
        let half = self.offsets.len().min(steps / 2);
        let runs = (steps / (2 * half + 1)).clamp(1, MAX_RUNS);
        Stretch { half, runs }
    }

    /// Hands `visit` the fingerprints of each run in order, with the number of steps before it.
    /// `centre` is that of the first run, `stretch.half` steps from the start.
    pub(crate) fn run(
        &self,
        centre: &G,
        stretch: Stretch,
        mut visit: impl FnMut(usize, &[u64]) -> ControlFlow<()>,
    ) {
        let half = stretch.half;
        let mut pairs = vec![[0; 2]; half];
        let mut ordered = vec![0; stretch.run_len()];
        for (run, centre) in G::prepare(centre, &self.leap, stretch.runs).iter().enumerate() {
            ordered[half] = G::fingerprint_run(centre, &self.offsets[..half], &mut pairs);
            for (k, &[before, after]) in pairs.iter().enumerate() {
                ordered[half - 1 - k] = before;
                ordered[half + 1 + k] = after;
            }
            if visit(run * stretch.run_len(), &ordered).is_break() {
                return;
            }
        }
    }
}
