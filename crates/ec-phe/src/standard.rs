//! Standard mode's group: ristretto255.

use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::{RistrettoPoint, Scalar};
use fe_core::Error;
use fe_core::stored::{Kind, Reader, Writer};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::mode::sealed::{Element, Exponent, Groups, Keys};
use crate::{Form, Mode};

/// The mode for data that is never shared. It is the faster and the smaller.
#[derive(Clone, Copy, Debug)]
pub enum Standard {}

impl Form for Standard {}
impl Mode for Standard {}

impl Groups for Standard {
    const CIPHERTEXT: Kind = Kind::PHE_CIPHERTEXT;
    type Masked = RistrettoPoint;
    type Hint = RistrettoPoint;
}

impl Keys for Standard {
    const SECRET_KEY: Kind = Kind::PHE_SECRET_KEY;
    const PUBLIC_KEY: Kind = Kind::PHE_PUBLIC_KEY;
    const REKEY_TOKEN: Kind = Kind::PHE_REKEY_TOKEN;
    type Scalar = Scalar;
    type Opener = Scalar;

    fn masked_multiple(scalar: &Scalar) -> RistrettoPoint {
        RistrettoPoint::mul_base(scalar)
    }

    fn hint_multiple(scalar: &Scalar) -> RistrettoPoint {
        RistrettoPoint::mul_base(scalar)
    }

    fn times(hint: &RistrettoPoint, scalar: &Scalar) -> RistrettoPoint {
        hint * scalar
    }

    fn opener(secret: &Scalar) -> Scalar {
        secret.invert()
    }

    fn mask(opener: &Scalar, hint: &RistrettoPoint) -> RistrettoPoint {
        hint * opener
    }
}

impl Element for RistrettoPoint {
    const LEN: usize = 32;

    fn identity() -> Self {
        Self::default()
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    fn scaled(&self, factor: i64) -> Self {
        self * Scalar::from_signed(factor)
    }

    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(self.compress().as_bytes());
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        CompressedRistretto(body.array()?)
            .decompress()
            .ok_or(Error::invalid("a point is not in ristretto255"))
    }
}

impl Exponent for Scalar {
    fn random_nonzero<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let mut wide = Zeroizing::new([0; 64]);
        loop {
            rng.fill_bytes(&mut *wide);
            let scalar = Self::from_bytes_mod_order_wide(&wide);
            if scalar != Self::ZERO {
                return scalar;
            }
        }
    }

    /// Flipping the sign bit adds 2^63, with no branch on the sign.
    fn from_signed(value: i64) -> Self {
        Self::from(value as u64 ^ 1 << 63) - Self::from(1u64 << 63)
    }

    fn inverted(&self) -> Self {
        self.invert()
    }

    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(self.as_bytes());
    }

    fn read_nonzero(body: &mut Reader<'_>) -> Result<Self, Error> {
        let scalar = Self::from_canonical_bytes(*Zeroizing::new(body.array()?)).into_option();
        scalar
            .filter(|scalar| *scalar != Self::ZERO)
            .ok_or(Error::invalid("a scalar is zero or not reduced"))
    }
}
