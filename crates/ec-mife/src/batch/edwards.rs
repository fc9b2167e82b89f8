//! Points of ristretto255 in lanes, on its Edwards curve. The formulas are those of Hisil, Wong,
//! Carter and Dawson, "Twisted Edwards Curves Revisited", which are right for every pair of points.

use std::hint::black_box;

use platform::Simd;

use super::field::{Elements, LANES, LIMBS, Words, invert_all, masks};

/// The curve's d, which is −121665/121666.
const D: Elements = Elements::constant([
    0x75eb4dca135978a3,
    0x00700a4d4141d8ab,
    0x8cc740797779e898,
    0x52036cee2b6ffe73,
]);
/// √−1.
const I: Elements = Elements::constant([
    0xc4ee1b274a0ea0b0,
    0x2f431806ad2fe478,
    0x2b4d00993dfbd7a7,
    0x2b8324804fc1df0b,
]);
/// 1/√(−1 − d).
const SCALE: Elements = Elements::constant([
    0x99c8fdaa805d40ea,
    0x9d2f16175a4172be,
    0x16c27b91fe01d840,
    0x786c8905cfaffca2,
]);

/// The points (e/f, g/h), as a sum or a doubling leaves them. h has size 5, and the others size 3.
#[derive(Clone, Copy)]
pub(super) struct Points {
    e: Elements,
    f: Elements,
    g: Elements,
    h: Elements,
}

/// y + x, y − x and 2dxy: the form in which points are added to others. Each has size 3.
#[derive(Clone, Copy)]
pub(super) struct Addend([Elements; 3]);

/// An [`Addend`] with two limbs to a word, which halves the time of reading a whole table.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Entry([Words; 3 * LIMBS / 2]);

impl Points {
    pub(super) const IDENTITY: Self =
        Self { e: Elements::ZERO, f: Elements::ONE, g: Elements::ONE, h: Elements::ONE };

    /// The decoding of RFC 9496, section 4.3.1, for encodings that are known to be valid.
    pub(super) fn decode(encodings: &[[u8; 32]; LANES]) -> Self {
        let s = Elements::from_bytes(encodings);
        let square = s.mul(&s);
        let (g, h) = (Elements::ONE.sub(&square), Elements::ONE.add(&square));
        // x is 2s/√v.
        let v = D.mul(&g.mul(&g)).add(&h.mul(&h)).reduced().neg();
        let cube = v.mul(&v).mul(&v);
        let root = cube.mul(&cube).mul(&v).pow_p58().mul(&cube);
        let right = root.mul(&root).mul(&v).sub(&Elements::ONE).is_zero();
        let root = root.mul(&I).or_where(&right, &root);
        Self { e: s.add(&s).mul(&root).abs(), f: Elements::ONE, g, h }
    }

    /// X, Y and Z, for x = X/Z and y = Y/Z.
    #[inline(always)]
    fn projective(&self) -> [Elements; 3] {
        [self.h.mul(&self.e), self.g.mul(&self.f), self.h.mul(&self.f)]
    }

    pub(super) fn double(&mut self) {
        Simd::chosen().run(
            #[inline(always)]
            || {
                let [x, y, z] = &self.projective();
                let (xx, yy, zz) = (x.mul(x), y.mul(y), z.mul(z));
                self.e = x.add(x).mul(y);
                self.f = yy.sub(&xx);
                self.g = yy.add(&xx);
                self.h = zz.add(&zz).add(&xx).sub(&yy);
            },
        );
    }

    pub(super) fn add(&mut self, Addend([sum, difference, product]): &Addend) {
        Simd::chosen().run(
            #[inline(always)]
            || {
                let [x, y, z] = &self.projective();
                let (a, b) = (y.sub(x).mul(difference), y.add(x).mul(sum));
                let (c, d) = (self.e.mul(&self.g).mul(product), z.add(z));
                self.e = b.sub(&a);
                self.f = d.add(&c);
                self.g = b.add(&a);
                self.h = d.sub(&c);
            },
        );
    }
}

impl Addend {
    /// Negates the lanes whose mask is set. It must come from an [`Entry`].
    #[inline(always)]
    pub(super) fn negated_where(&self, masks: &Words) -> Self {
        let [sum, difference, product] = &self.0;
        Self([
            sum.or_where(masks, difference),
            difference.or_where(masks, sum),
            product.or_where(masks, &product.neg()),
        ])
    }
}

impl Entry {
    /// Makes each point affine, with one inversion for them all.
    pub(super) fn table(points: &[Points]) -> Vec<Self> {
        let mut inverses: Vec<_> = points.iter().map(|point| point.h.mul(&point.f)).collect();
        invert_all(&mut inverses);
        let entry = |(Points { e, f, g, h }, inverse): (&Points, &Elements)| {
            let (x, y) = (h.mul(e).mul(inverse), g.mul(f).mul(inverse));
            let parts = [y.add(&x), y.sub(&x), x.add(&x).mul(&y).mul(&D)];
            let mut words = [[0; LANES]; 3 * LIMBS / 2];
            for (at, limb) in parts.iter().flat_map(|part| &part.0).enumerate() {
                (0..LANES).for_each(|lane| words[at / 2][lane] |= limb[lane] << (at % 2 * 32));
            }
            Self(words)
        };
        points.iter().zip(&inverses).map(entry).collect()
    }

    #[inline(always)]
    pub(super) fn addend(&self) -> Addend {
        let mut parts = [Elements::ZERO; 3];
        for (part, words) in parts.iter_mut().zip(self.0.as_chunks::<{ LIMBS / 2 }>().0) {
            for ([low, high], words) in part.0.as_chunks_mut().0.iter_mut().zip(words) {
                for lane in 0..LANES {
                    (low[lane], high[lane]) = (words[lane] & 0xffff_ffff, words[lane] >> 32);
                }
            }
        }
        Addend(parts)
    }
}

/// For each lane, the entry at a secret index, negated if its bit in `negate` is 1. Every entry is read.
pub(super) fn select(table: &[Entry; 16], indices: &Words, negate: &Words) -> Addend {
    Simd::chosen().run(
        #[inline(always)]
        || {
            let mut hits = [[0; LANES]; 16];
            for (place, hits) in (0..).zip(&mut hits) {
                *hits = masks(indices.map(|index| (index ^ place).wrapping_sub(1) >> 63));
            }
            let mut chosen = Entry([[0; LANES]; 3 * LIMBS / 2]);
            for (at, chosen) in chosen.0.iter_mut().enumerate() {
                for (entry, hits) in table.iter().zip(&hits) {
                    for lane in 0..LANES {
                        chosen[lane] |= entry.0[at][lane] & hits[lane];
                    }
                    // Without this, for AVX-512 the compiler gathers across the entries, which is slow.
                    black_box(());
                }
            }
            chosen.addend().negated_where(&masks(*negate))
        },
    )
}

/// The encodings of the points, each of which must have just been doubled.
///
/// It is the encoding of RFC 9496, section 4.3.2. For a double, the square root in that is a fraction
/// of e, f, g and h, so the points can share one inversion.
pub(super) fn encode_doubles(doubles: &[Points]) -> Vec<[[u8; 32]; LANES]> {
    let t_and_z: Vec<_> = doubles.iter().map(|p| (p.e.mul(&p.g), p.h.mul(&p.f))).collect();
    let mut inverses: Vec<_> = t_and_z.iter().map(|(t, z)| t.mul(z)).collect();
    invert_all(&mut inverses);
    let encode = |(at, Points { e, f, g, h }): (usize, &Points)| {
        let (t, z) = &t_and_z[at];
        let (over_z, over_t) = (t.mul(&inverses[at]), z.mul(&inverses[at]));
        // Of the four points that stand for an element, take the one whose xy and x are not negative.
        let turn = t.mul(&over_z).is_negative();
        let h = h.or_where(&turn, &f.mul(&I));
        let (e, g) = (e.or_where(&turn, g), g.or_where(&turn, &e.neg()).reduced());
        let flip = h.mul(&e).mul(&over_z).is_negative();
        let gap = h.sub(&g).or_where(&flip, &h.add(&g));
        gap.mul(&SCALE.or_where(&turn, &I)).mul(&g).mul(&over_t).abs().to_bytes()
    };
    doubles.iter().enumerate().map(encode).collect()
}
