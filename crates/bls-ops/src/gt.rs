//! The pairing's target group.

#![allow(unsafe_code)]

use std::fmt;
use std::mem::MaybeUninit;
use std::ops::{Mul, MulAssign};
use std::sync::LazyLock;

use blst::*;
use blstrs::{G1Affine, G2Affine, Scalar};
use fe_core::Error;
use subtle::Choice;

use crate::field::{Coordinate, returning};
use crate::{Comb, CombScalar, Element, MillerProduct};

const FP_LEN: usize = 48;

/// An element of Gt, written multiplicatively. Unlike blstrs's, every value of this type is in the
/// group: the default is the identity, and decoding checks membership.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Gt(pub(crate) blst_fp12);

/// a₀ + a₁w becomes a₀ − a₁w. In Gt that is the inverse.
pub(crate) fn conjugated_if(mut value: blst_fp12, conjugate: bool) -> blst_fp12 {
    value.fp6[1].fp2 = value.fp6[1].fp2.map(|coefficient| coefficient.negated_if(conjugate));
    value
}

impl Gt {
    /// The length of the encoding, which is half that of an Fp12.
    pub const ENCODED_LEN: usize = 6 * FP_LEN;

    /// 1.
    pub fn identity() -> Self {
        Self(blst_fp12::default())
    }

    /// e(g₁, g₂).
    pub fn generator() -> Self {
        static GENERATOR: LazyLock<Gt> = LazyLock::new(|| {
            MillerProduct::new(&[(G1Affine::generator(), G2Affine::generator())]).finish()
        });
        *GENERATOR
    }

    /// 1 over this, which costs almost nothing.
    #[must_use]
    pub fn inverse(&self) -> Self {
        Self(conjugated_if(self.0, true))
    }

    /// This squared, at half the cost of a product.
    #[must_use]
    pub fn square(&self) -> Self {
        Self(returning!(blst_fp12_cyclotomic_sqr(&self.0)))
    }

    /// This to a secret power, in constant time.
    #[must_use]
    pub fn pow(&self, exponent: &Scalar) -> Self {
        Comb::new(self).times(&CombScalar::new(exponent))
    }

    /// The generator to a secret power, in constant time, from a table.
    pub fn generator_pow(exponent: &Scalar) -> Self {
        static COMB: LazyLock<Comb<Gt>> = LazyLock::new(|| Comb::new(&Gt::generator()));
        COMB.times(&CombScalar::new(exponent))
    }

    /// This to a public power.
    #[must_use]
    pub fn pow_vartime(&self, exponent: i64) -> Self {
        Self(product_of_powers([(&self.0, exponent)], |value| Self(*value).square().0))
    }

    /// The generator to a public power, from a table: one product for each hexadecimal digit.
    pub fn generator_pow_vartime(exponent: i64) -> Self {
        static POWERS: LazyLock<Vec<[Gt; 15]>> = LazyLock::new(|| {
            let mut power = Gt::generator();
            let place = |_| {
                let unit = power;
                [(); 15].map(|()| {
                    let next = power * unit;
                    std::mem::replace(&mut power, next)
                })
            };
            (0..16).map(place).collect()
        });
        let digits = POWERS.iter().zip((0..64).step_by(4)).filter_map(|(powers, shift)| {
            Some(powers[(exponent.unsigned_abs() >> shift & 15).checked_sub(1)? as usize])
        });
        Self(conjugated_if(digits.reduce(Mul::mul).unwrap_or_default().0, exponent < 0))
    }

    /// Encodes g as the c in Fp6 with g = (c + w)/(c − w). The identity has no such c, and takes
    /// zero, which would stand for −1, not in Gt.
    pub fn to_bytes(&self) -> [u8; Self::ENCODED_LEN] {
        // With g = a₀ + a₁w, c = (1 + a₀)/a₁. blst inverts zero to zero.
        let [mut numerator, denominator] = self.0.fp6;
        numerator.fp2[0] = numerator.fp2[0].add(&one());
        let [numerator, denominator] =
            [numerator, denominator].map(|half| blst_fp12 { fp6: [half, blst_fp6::default()] });
        let c = (numerator * returning!(blst_fp12_inverse(&denominator))).fp6[0];

        let mut bytes = [0; Self::ENCODED_LEN];
        for (bytes, value) in
            bytes.as_chunks_mut().0.iter_mut().zip(c.fp2.iter().flat_map(|pair| &pair.fp))
        {
            *bytes = encode_fp(value);
        }
        bytes
    }

    /// Decodes what [`Gt::to_bytes`] gave, and checks that it is in the group.
    pub fn from_bytes(bytes: &[u8; Self::ENCODED_LEN]) -> Result<Self, Error> {
        if *bytes == [0; Self::ENCODED_LEN] {
            return Ok(Self::identity());
        }
        let mut sum = blst_fp12 { fp6: [blst_fp6::default(); 2] };
        for (value, bytes) in sum.fp6[0]
            .fp2
            .iter_mut()
            .flat_map(|pair| &mut pair.fp)
            .zip(bytes.as_chunks::<FP_LEN>().0)
        {
            *value = returning!(blst_fp_from_bendian(bytes.as_ptr()));
            if encode_fp(value) != *bytes {
                return Err(Error::invalid("a coefficient of a Gt element is not reduced"));
            }
        }
        sum.fp6[1].fp2[0] = one();
        let element = sum * returning!(blst_fp12_inverse(&conjugated_if(sum, true)));
        if element.in_group() {
            Ok(Self(element))
        } else {
            Err(Error::invalid("an element is outside Gt"))
        }
    }
}

fn one() -> blst_fp2 {
    blst_fp12::default().fp6[0].fp2[0]
}

fn encode_fp(value: &blst_fp) -> [u8; FP_LEN] {
    let mut bytes = [0; FP_LEN];
    // SAFETY: the function writes 48 bytes.
    unsafe { blst_bendian_from_fp(bytes.as_mut_ptr(), value) };
    bytes
}

/// Π baseᵉ with shared squarings, by signed binary digits. It inverts by conjugating.
pub(crate) fn product_of_powers<'a>(
    terms: impl IntoIterator<Item = (&'a blst_fp12, i64)>,
    square: impl Fn(&blst_fp12) -> blst_fp12,
) -> blst_fp12 {
    // The non-adjacent form of e has digit i = (bit i + 1 of 3e) − (bit i + 1 of e).
    let digits = |(base, exponent): (_, i64)| {
        let (single, triple) = (i128::from(exponent) >> 1, (3 * i128::from(exponent)) >> 1);
        (base, (single ^ triple) as u64, single as u64)
    };
    let terms: Vec<(&blst_fp12, u64, u64)> = terms.into_iter().map(digits).collect();
    let mut product = None;
    for bit in (0..u64::BITS).rev() {
        product = product.as_ref().map(&square);
        for &(base, nonzero, negative) in &terms {
            if nonzero >> bit & 1 == 1 {
                let factor =
                    if negative >> bit & 1 == 1 { conjugated_if(*base, true) } else { *base };
                product = Some(product.map_or(factor, |product| product * factor));
            }
        }
    }
    product.unwrap_or_default()
}

impl Element for Gt {
    type Sum = Self;

    fn generator() -> Self {
        Self::generator()
    }

    fn generator_times(scalar: &Scalar) -> Self {
        Self::generator_pow(scalar)
    }

    fn empty_sum() -> Self {
        Self::identity()
    }

    fn add_to(&self, sum: &mut Self) {
        *sum *= *self;
    }

    fn double(sum: &mut Self) {
        *sum = sum.square();
    }

    fn negated_if(&self, negate: Choice) -> Self {
        Self(conjugated_if(self.0, negate.into()))
    }

    fn times(&self, scalar: &Scalar) -> Self {
        self.pow(scalar)
    }

    fn normalize(sums: &[Self]) -> Vec<Self> {
        sums.to_vec()
    }
}

impl Default for Gt {
    fn default() -> Self {
        Self::identity()
    }
}

impl Mul for Gt {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }
}

impl MulAssign for Gt {
    #[inline]
    fn mul_assign(&mut self, other: Self) {
        self.0 *= other.0;
    }
}

impl fmt::Debug for Gt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gt({:016x}…)", self.0.fp6[0].fp2[0].fp[0].l[0])
    }
}
