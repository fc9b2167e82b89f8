//! xG + sU + tV in constant time, with no allocator and no tables in flash.
//!
//! dalek's multiscalar multiplication allocates, and its plain one would double three times over.
//! This is Straus's method: the three terms share one chain of doublings.

use curve25519_dalek::constants::RISTRETTO_BASEPOINT_POINT;
use curve25519_dalek::traits::Identity;
use curve25519_dalek::{RistrettoPoint, Scalar};
use subtle::{Choice, ConditionallyNegatable, ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

use crate::group::{Bases, bit_length, sign_and_magnitude};

const WINDOW: usize = 4;
const DIGITS: usize = 64;
/// A signed digit's magnitude is at most this.
const MULTIPLES: usize = 1 << (WINDOW - 1);

/// Takes a time that depends only on `bound`, the largest |x|.
// Not inlined, so that its tables leave the stack before the caller saves and signs.
#[inline(never)]
pub(crate) fn encrypt(secret: &[Scalar; 2], bases: &Bases, x: i64, bound: u64) -> RistrettoPoint {
    let mut tables = [[RistrettoPoint::identity(); MULTIPLES]; 2];
    for (table, base) in tables.iter_mut().zip(bases) {
        table[0] = *base;
        for i in 1..MULTIPLES {
            table[i] = table[i - 1] + base;
        }
    }
    let digits = secret.each_ref().map(signed_digits);
    let (negative, magnitude) = sign_and_magnitude(x);
    let mut unit = Zeroizing::new(RISTRETTO_BASEPOINT_POINT);
    unit.conditional_negate(negative);

    let mut sum = RistrettoPoint::identity();
    for bit in (0..=WINDOW * (DIGITS - 1)).rev() {
        sum = sum + sum;
        if bit % WINDOW == 0 {
            for (table, digits) in tables.iter().zip(&digits) {
                sum += select(table, digits[bit / WINDOW]);
            }
        }
        if bit < bit_length(bound) {
            let set = Choice::from((magnitude >> bit) as u8 & 1);
            sum += RistrettoPoint::conditional_select(&RistrettoPoint::identity(), &unit, set);
        }
    }
    sum
}

/// Digits from −8 to 7, least significant first. A scalar is below 2^253, so the last carry is 0.
fn signed_digits(scalar: &Scalar) -> Zeroizing<[i8; DIGITS]> {
    let (mut digits, mut carry) = (Zeroizing::new([0; DIGITS]), 0i8);
    for (i, digit) in digits.iter_mut().enumerate() {
        let nibble = (scalar.as_bytes()[i / 2] >> (WINDOW * (i % 2))) & 15;
        let sum = (nibble as i8).wrapping_add(carry);
        carry = sum.wrapping_add(8) >> WINDOW;
        *digit = sum.wrapping_sub(carry << WINDOW);
    }
    digits
}

/// `digit` times the table's first entry. Every entry is read.
fn select(table: &[RistrettoPoint; MULTIPLES], digit: i8) -> RistrettoPoint {
    let (negative, magnitude) = sign_and_magnitude(digit.into());
    let mut point = RistrettoPoint::identity();
    for (multiple, entry) in (1u8..).zip(table) {
        point.conditional_assign(entry, multiple.ct_eq(&(magnitude as u8)));
    }
    point.conditional_negate(negative);
    point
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
