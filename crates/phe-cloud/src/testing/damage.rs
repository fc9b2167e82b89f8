//! Bytes that have been cut, flipped or extended.

use rand::{Rng, RngExt};

/// Damages `honest` at each of its `first` places, and at as many of the others.
pub fn damaged(honest: &[u8], first: usize, rng: &mut impl Rng) -> Vec<Vec<u8>> {
    let mut places: Vec<_> = (0..honest.len().min(first)).collect();
    if honest.len() > first {
        places.extend((0..first).map(|_| rng.random_range(first..honest.len())));
    }
    let mut all = vec![[honest, &[0]].concat(), [honest, honest].concat()];
    for place in places {
        let (before, after) = honest.split_at(place);
        let mut flipped = honest.to_vec();
        flipped[place] ^= 1 << rng.random_range(0..8);
        // Where this is a count, it becomes the largest that a list may have, or the largest of all.
        let mut inflated = honest.to_vec();
        inflated[place..].iter_mut().take(rng.random_range(2..=4)).for_each(|byte| *byte = 0xff);
        all.extend([before.to_vec(), flipped, inflated, [before, &[rng.random()], after].concat()]);
    }
    all
}
