//! Enrolment, in which the device deals both sides' secrets.

use rand_core::CryptoRng;

use super::decision::Threshold;
use super::device::{self, Device};
use super::encoding::{self, Encoding};
use super::error::Error;
use super::modality::{Capture, Modality};
use super::shape::{COSINE_ONE, Shape};
use super::stream::{self, Label, Seed, Stream};
use super::vector::{self, Vector};
use super::verifier::{Secrets, Verifier};
use super::{field, form};
use crate::template::fixed::{UNIT_BITS, negative};

/// Enrols a person from one to five captures. It runs on the device. More captures give fewer false
/// rejections. Each must match the first at `threshold`, so pass the one that the server will use.
///
/// Store the [`Device`]. Send the [`Verifier`] to the server, signed and encrypted, and then drop it.
///
/// In a program that goes on running, take `rng` straight from the operating system. A generator such
/// as `rand::rng()` keeps its key in memory for a while, and whoever read that key could make the
/// `Verifier` again.
///
/// # Errors
///
/// - [`Error::Core`], if there are no captures or more than [`MAX_CAPTURES`](super::MAX_CAPTURES).
/// - [`Error::Capture`], which names a capture that doesn't suit `modality`, differs from the first
///   in layout or version, is less than 20% valid, has too little detail, or doesn't match the first.
///
/// Nothing has been made, so it is safe to retry with new captures.
pub fn enrol<R: CryptoRng + ?Sized>(
    modality: &Modality,
    threshold: Threshold,
    captures: &[Capture],
    rng: &mut R,
) -> Result<(Device, Verifier), Error> {
    deal(modality, threshold, captures, stream::random_seed(rng), &stream::random_seed(rng))
}

fn deal(
    modality: &Modality,
    threshold: Threshold,
    captures: &[Capture],
    server_seed: Seed,
    dealer_seed: &Seed,
) -> Result<(Device, Verifier), Error> {
    let first = encoding::first_of(captures)?;
    let encoding = Encoding::new(modality, first).map_err(|error| error.in_capture(0))?;
    let shape = encoding.shape;
    let y = weights(shape, &encoding.template(captures, Some(threshold))?);

    let verifier = Verifier { shape, seed: server_seed };
    let Secrets {
        alpha,
        mut share,
        share_keys: mut share_tags,
        key_keys: mut key_tags,
        small_seeds,
    } = verifier.expand();
    // The device must not keep this seed: it would show which seed of each pair is the fresh one.
    let mut dealer = Stream::new(Label::Dealer, dealer_seed);
    let (key_seed, login_seed) = (dealer.seed(), dealer.seed());
    let (s, minus_alpha) = (device::encryption_key(shape, &key_seed), field::sub(0, *alpha));

    vector::subtract(&mut share, &form::decrypting(shape, &y, &s));
    vector::add_scaled(&mut share_tags, minus_alpha, &share);
    vector::add_scaled(&mut key_tags, minus_alpha, &s);
    let pairs = (small_seeds.iter().enumerate())
        .map(|(bit, known)| swapped_if(*alpha >> bit & 1, [known.clone(), dealer.seed()]))
        .collect();
    Ok((Device { encoding, key_seed, login_seed, pairs, share, share_tags, key_tags }, verifier))
}

/// y: the unit vector `template`, scaled to the norm F/√T.
pub(super) fn weights(shape: Shape, template: &[i64]) -> Vector {
    const FRACTION_BITS: u32 = 8;
    const DROPPED_BITS: u32 = UNIT_BITS + FRACTION_BITS;
    let norm = (COSINE_ONE << (FRACTION_BITS + 20)) / shape.norm(20);
    let mut y = Vector::zeroed(template.len());
    for (y, value) in y.iter_mut().zip(template) {
        *y = field::from_signed((value * norm + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS);
    }
    y
}

fn swapped_if(bit: u32, [mut first, mut second]: [Seed; 2]) -> [Seed; 2] {
    let mask = negative(-i64::from(bit)) as u8;
    for (first, second) in first.iter_mut().zip(second.iter_mut()) {
        let difference = (*first ^ *second) & mask;
        *first ^= difference;
        *second ^= difference;
    }
    [first, second]
}
