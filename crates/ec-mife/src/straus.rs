//! xG + sU + tV in constant time, with no allocator and no tables in flash.
//!
//! dalek's multiscalar multiplication allocates, and its plain one would double three times over.
//! This is Straus's method: the three terms share one chain of doublings. Every digit of s and t is
//! odd, so one table of eight points serves both, which is what keeps a device within 8 KB of stack.

use curve25519_dalek::constants::RISTRETTO_BASEPOINT_POINT;
use curve25519_dalek::traits::Identity;
use curve25519_dalek::{RistrettoPoint, Scalar};
use subtle::{Choice, ConditionallyNegatable, ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

use crate::group::{Bases, bit_length, sign_and_magnitude};

/// Each digit takes two bits, and a scalar is below 2^253.
const DIGITS: usize = 127;

/// aU + bV for a = 1, 3 and b = −3, −1, 1, 3. The other pairs of digits are the negatives of these.
type Table = [RistrettoPoint; 8];

/// Takes a time that depends only on `bound`, the largest |x|.
// Not inlined, so that its table leaves the stack before the caller saves and signs.
#[inline(never)]
pub(crate) fn encrypt(secret: &[Scalar; 2], bases: &Bases, x: i64, bound: u64) -> RistrettoPoint {
    let mut table = [RistrettoPoint::identity(); 8];
    fill(&mut table, bases);
    let [s, t] = &secret.each_ref().map(recode);
    let (negative, magnitude) = sign_and_magnitude(x);

    let mut sum = RistrettoPoint::identity();
    for bit in (0..=2 * (DIGITS - 1)).rev() {
        sum = sum + sum;
        if bit % 2 == 0 {
            let window = |recoded: &Scalar| (recoded.as_bytes()[bit / 8] >> (bit % 8)) & 3;
            add_entry(&mut sum, &table, window(s), window(t));
        }
        if bit < bit_length(bound) {
            add_unit(&mut sum, Choice::from((magnitude >> bit) as u8 & 1), negative);
        }
    }
    sum
}

#[inline(never)]
fn fill(table: &mut Table, [u, v]: &Bases) {
    let (twice_u, twice_v) = (u + u, v + v);
    table[0] = u - v - twice_v;
    for i in 1..8 {
        table[i] = match i {
            ..4 => table[i - 1] + twice_v,
            _ => table[i - 4] + twice_u,
        };
    }
}

/// The m whose two-bit windows wᵢ give `scalar` = Σ (2wᵢ − 3)·4ⁱ = 2m − (4^DIGITS − 1).
fn recode(scalar: &Scalar) -> Zeroizing<Scalar> {
    let mut ones = [0xff; 32];
    ones[31] >>= 256 - 2 * DIGITS;
    let twice = Zeroizing::new(scalar + Scalar::from_bytes_mod_order(ones));
    Zeroizing::new(twice.div_by_2())
}

/// Adds (2s − 3)U + (2t − 3)V. Every entry is read.
#[inline(never)]
fn add_entry(sum: &mut RistrettoPoint, table: &Table, s: u8, t: u8) {
    // Flipping a window's bits negates its digit.
    let negative = Choice::from((s >> 1) ^ 1);
    let flip = u8::conditional_select(&0, &3, negative);
    let wanted = ((s ^ flip) & 1) << 2 | (t ^ flip);
    let mut point = RistrettoPoint::identity();
    for (index, entry) in (0u8..).zip(table) {
        point.conditional_assign(entry, index.ct_eq(&wanted));
    }
    point.conditional_negate(negative);
    *sum += point;
}

/// Adds ±G if `set`, and otherwise the identity.
#[inline(never)]
fn add_unit(sum: &mut RistrettoPoint, set: Choice, negative: Choice) {
    let mut point = Zeroizing::new(RistrettoPoint::identity());
    point.conditional_assign(&RISTRETTO_BASEPOINT_POINT, set);
    point.conditional_negate(negative);
    *sum += &*point;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::Hash;
    use crate::secret::Secret;

    #[test]
    fn both_paths_match_plain_multiplication() {
        let hash = |n| Hash::new("test").number(n);
        let bases = [hash(0).point(), hash(1).point()];
        let mut scalars = vec![Scalar::ZERO, Scalar::ONE, -Scalar::ONE, hash(2).scalar()];
        scalars.extend([0x77, 0x88, 0xff].map(|byte| {
            let mut bytes = [byte; 32];
            bytes[31] &= 0x0f;
            Scalar::from_bytes_mod_order(bytes)
        }));
        for (i, &s) in scalars.iter().enumerate() {
            let t = scalars[(i + 1) % scalars.len()];
            for bound in [1, 15, 16, 1000, 1 << 32, (1 << 62) - 1] {
                for x in [0, 1, -1, bound / 3, bound, -bound] {
                    let multiple = RISTRETTO_BASEPOINT_POINT * Scalar::from(i64::unsigned_abs(x));
                    let multiple = if x < 0 { -multiple } else { multiple };
                    let expected = multiple + s * bases[0] + t * bases[1];
                    assert_eq!(encrypt(&[s, t], &bases, x, bound as u64), expected);
                    assert_eq!(Secret([s, t]).encrypt(&bases, x, bound as u64), expected);
                }
            }
        }
    }
}
