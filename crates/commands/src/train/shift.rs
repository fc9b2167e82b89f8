//! Moving training images a little, so that the model doesn't learn their exact positions.

use std::borrow::Cow;

use rand::{Rng, RngExt};

/// In a smaller image, one pixel is too far.
const MIN_SIDE: usize = 16;

/// The image, which `percent` times in a hundred is moved by one pixel, leaving a blank edge.
pub(crate) fn sometimes<'a>(
    pixels: &'a [u8],
    width: usize,
    percent: u32,
    rng: &mut impl Rng,
) -> Cow<'a, [u8]> {
    let len = pixels.len();
    if width.min(len / width) < MIN_SIDE || rng.random_range(0..100) >= percent {
        return Cow::Borrowed(pixels);
    }
    let mut moved = vec![0; len];
    // Rows move within the image, and pixels within their row.
    let (run, step) = if rng.random() { (len, width) } else { (width, 1) };
    let (from, to) = if rng.random() { (step, 0) } else { (0, step) };
    for (new, old) in moved.chunks_mut(run).zip(pixels.chunks(run)) {
        new[to..][..run - step].copy_from_slice(&old[from..][..run - step]);
    }
    Cow::Owned(moved)
}
