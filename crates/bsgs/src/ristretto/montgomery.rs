//! Points of prime order on the Montgomery curve, and their fingerprints: the low bits of u.

use std::fmt;

use curve25519_dalek::ristretto::CompressedRistretto;

use super::field::{Element, invert_all};

/// The fingerprint of the identity.
const IDENTITY: u64 = 0;

/// An affine point. (0, 0), which has order two and so never occurs, stands for the identity.
#[derive(Clone, Copy)]
pub struct Affine {
    pub(super) u: Element,
    pub(super) v: Element,
}

impl fmt::Debug for Affine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Affine").finish_non_exhaustive()
    }
}

/// Doubles the point whose u is the fraction `top/bottom`.
fn double((top, bottom): (Element, Element)) -> (Element, Element) {
    let (sum, difference) = ((top + bottom).square(), (top - bottom).square());
    let cross = sum - difference;
    (sum * difference, cross * (difference + cross.times_121666()))
}

/// The fingerprints of four times the encoded points. They need no square root: an encoding s
/// stands for u = 1/s².
pub(super) fn fingerprints_times_four(encodings: &[CompressedRistretto]) -> Vec<u64> {
    let (tops, mut bottoms): (Vec<_>, Vec<_>) = (encodings.iter())
        .map(|encoding| Element::from_bytes(encoding.as_bytes()))
        .map(|s| double(double((Element::ONE, s.square()))))
        .unzip();
    // The identity has a zero below, and so gets u = 0.
    invert_all(&mut bottoms);
    (tops.into_iter().zip(bottoms)).map(|(top, inverse)| (top * inverse).low_bits()).collect()
}

/// See [`Group::fingerprint_run`](crate::Group::fingerprint_run). The chords to an offset and to
/// its opposite have the same denominator, so a pair costs five products and two squares.
pub(super) fn fingerprint_run(centre: &Affine, offsets: &[Affine], pairs: &mut [[u64; 2]]) -> u64 {
    if centre.u.is_zero() {
        for (pair, offset) in pairs.iter_mut().zip(offsets) {
            *pair = [offset.u.low_bits(); 2];
        }
        return IDENTITY;
    }
    let mut inverses: Vec<Element> =
        (offsets.iter()).map(|offset| (offset.u - centre.u).carry()).collect();
    let without_chord = invert_all(&mut inverses);

    let shift = (Element::A + centre.u).carry();
    for ((pair, offset), &inverse) in pairs.iter_mut().zip(offsets).zip(&inverses) {
        // The sum has u = slope² − A − u₁ − u₂.
        let rest = (shift + offset.u).carry();
        let minus = ((offset.v + centre.v) * inverse).square();
        let plus = ((offset.v - centre.v) * inverse).square();
        *pair = [(minus - rest).carry().low_bits(), (plus - rest).carry().low_bits()];
    }

    // These offsets are the centre or its opposite: one side cancels, and the other doubles.
    for k in without_chord {
        let (top, bottom) = double((centre.u, Element::ONE));
        let doubled = (top * bottom.invert()).low_bits();
        let same = (offsets[k].v - centre.v).carry().is_zero();
        if let Some(pair) = pairs.get_mut(k) {
            *pair = if same { [IDENTITY, doubled] } else { [doubled, IDENTITY] };
        }
    }
    centre.u.low_bits()
}
