//! The field of 2^255 − 19, on fiat-crypto's verified arithmetic. dalek keeps its own private.

use std::ops::{Add, Mul, Neg, Sub};

use fiat_crypto::curve25519_64::*;

/// An element whose limbs are carried.
#[derive(Clone, Copy)]
pub(super) struct Element(fiat_25519_tight_field_element);

/// A sum or a difference. It can be multiplied as it is, but must be carried for anything else.
#[derive(Clone, Copy)]
pub(super) struct Loose(fiat_25519_loose_field_element);

impl Element {
    pub(super) const ZERO: Self = Self::from_limbs([0; 5]);
    pub(super) const ONE: Self = Self::from_limbs([1, 0, 0, 0, 0]);
    /// The A of the Montgomery curve v² = u³ + Au² + u.
    pub(super) const A: Self = Self::from_limbs([486_662, 0, 0, 0, 0]);
    /// The d of the Edwards curve, −121665/121666.
    pub(super) const D: Self = Self::from_limbs([
        0x34dca135978a3,
        0x1a8283b156ebd,
        0x5e7a26001c029,
        0x739c663a03cbb,
        0x52036cee2b6ff,
    ]);
    /// √−(A + 2), which scales v in the map between the two curves.
    pub(super) const V_SCALE: Self = Self::from_limbs([
        0x604aaff457e06,
        0x2296fa350598d,
        0x7f13dfb16874f,
        0x35de93d846e01,
        0xf26edf460a00,
    ]);
    const SQRT_MINUS_ONE: Self = Self::from_limbs([
        0x61b274a0ea0b0,
        0xd5a5fc8f189d,
        0x7ef5e9cbd0c60,
        0x78595a6804c9e,
        0x2b8324804fc1d,
    ]);

    const fn from_limbs(limbs: [u64; 5]) -> Self {
        Self(fiat_25519_tight_field_element(limbs))
    }

    /// The top bit must be clear.
    pub(super) fn from_bytes(bytes: &[u8; 32]) -> Self {
        let mut element = Self::ZERO;
        fiat_25519_from_bytes(&mut element.0, bytes);
        element
    }

    #[inline(always)]
    fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        fiat_25519_to_bytes(&mut bytes, &self.0);
        bytes
    }

    /// The low 64 bits of the canonical value.
    #[inline(always)]
    pub(super) fn low_bits(self) -> u64 {
        let bytes = self.to_bytes();
        u64::from_le_bytes(std::array::from_fn(|i| bytes[i]))
    }

    pub(super) fn is_zero(self) -> bool {
        self.to_bytes() == [0; 32]
    }

    #[inline(always)]
    pub(super) fn square(self) -> Self {
        Loose::from(self).square()
    }

    /// Whichever of `self` and `−self` is even.
    pub(super) fn abs(self) -> Self {
        if self.low_bits() & 1 == 0 { self } else { -self }
    }

    /// The power (p − 5)/8, which is 2^252 − 3.
    fn pow_p58(self) -> Self {
        // `ones_n` is the power 2^n − 1.
        let append =
            |high: Self, bits: u32, low: Self| (0..bits).fold(high, |x, _| x.square()) * low;
        let ones_2 = append(self, 1, self);
        let ones_5 = append(append(ones_2, 2, ones_2), 1, self);
        let ones_10 = append(ones_5, 5, ones_5);
        let ones_20 = append(ones_10, 10, ones_10);
        let ones_50 = append(append(ones_20, 20, ones_20), 10, ones_10);
        let ones_100 = append(ones_50, 50, ones_50);
        let ones_250 = append(append(ones_100, 100, ones_100), 50, ones_50);
        append(ones_250, 2, self)
    }

    /// The inverse, or zero for zero.
    pub(super) fn invert(self) -> Self {
        // p − 2 = 8·(p − 5)/8 + 3.
        self.pow_p58().square().square().square() * (self.square() * self)
    }

    /// One of the two values of 1/√self, for a square that isn't zero.
    pub(super) fn inverse_sqrt(self) -> Self {
        let root = self.pow_p58();
        if (root.square() * self - Self::ONE).carry().is_zero() {
            root
        } else {
            root * Self::SQRT_MINUS_ONE
        }
    }
}

/// Inverts all values with one inversion (Montgomery's trick). Zeros stay as they are, and their
/// positions are returned.
pub(super) fn invert_all(values: &mut [Element]) -> Vec<usize> {
    // Two chains of products, because one would leave the multiplier waiting for its own result.
    let mut products = [Element::ONE; 2];
    let mut before = Vec::with_capacity(values.len());
    for (i, &value) in values.iter().enumerate() {
        before.push(products[i % 2]);
        products[i % 2] = products[i % 2] * value;
    }
    let product = products[0] * products[1];
    if product.is_zero() {
        let zeros: Vec<usize> = (0..values.len()).filter(|&i| values[i].is_zero()).collect();
        zeros.iter().for_each(|&i| values[i] = Element::ONE);
        invert_all(values);
        zeros.iter().for_each(|&i| values[i] = Element::ZERO);
        return zeros;
    }
    let inverse = product.invert();
    let mut inverses = [inverse * products[1], inverse * products[0]];
    for (i, (value, before)) in values.iter_mut().zip(before).enumerate().rev() {
        let inverse = inverses[i % 2];
        inverses[i % 2] = inverse * *value;
        *value = inverse * before;
    }
    Vec::new()
}

impl Loose {
    const ZERO: Self = Self(fiat_25519_loose_field_element([0; 5]));

    #[inline(always)]
    pub(super) fn carry(self) -> Element {
        let mut carried = Element::ZERO;
        fiat_25519_carry(&mut carried.0, &self.0);
        carried
    }

    #[inline(always)]
    pub(super) fn square(self) -> Element {
        let mut square = Element::ZERO;
        fiat_25519_carry_square(&mut square.0, &self.0);
        square
    }

    /// The product with (A + 2)/4.
    pub(super) fn times_121666(self) -> Element {
        let mut product = Element::ZERO;
        fiat_25519_carry_scmul_121666(&mut product.0, &self.0);
        product
    }
}

impl From<Element> for Loose {
    #[inline(always)]
    fn from(element: Element) -> Self {
        let mut loose = Self::ZERO;
        fiat_25519_relax(&mut loose.0, &element.0);
        loose
    }
}

impl Add for Element {
    type Output = Loose;

    #[inline(always)]
    fn add(self, other: Self) -> Loose {
        let mut sum = Loose::ZERO;
        fiat_25519_add(&mut sum.0, &self.0, &other.0);
        sum
    }
}

impl Sub for Element {
    type Output = Loose;

    #[inline(always)]
    fn sub(self, other: Self) -> Loose {
        let mut difference = Loose::ZERO;
        fiat_25519_sub(&mut difference.0, &self.0, &other.0);
        difference
    }
}

impl Neg for Element {
    type Output = Self;

    fn neg(self) -> Self {
        (Self::ZERO - self).carry()
    }
}

impl<T: Into<Loose>> Mul<T> for Loose {
    type Output = Element;

    #[inline(always)]
    fn mul(self, other: T) -> Element {
        let mut product = Element::ZERO;
        fiat_25519_carry_mul(&mut product.0, &self.0, &other.into().0);
        product
    }
}

impl<T: Into<Loose>> Mul<T> for Element {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: T) -> Self {
        Loose::from(self) * other
    }
}
