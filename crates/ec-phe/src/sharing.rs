//! Sharing mode's groups: G1 and Gt of BLS12-381.
//!
//! The masked value stays in Gt. In G1 the cloud could test guesses of it with a pairing.

use bls_ops::{
    Element as _, Encoding, G1Affine, G1Projective, G2Affine, Gt, MillerProduct, Scalar, Secret,
    random_nonzero, read_points, read_scalar, signed_scalar, write_points,
};
use fe_core::Error;
use fe_core::stored::{Kind, Reader, Writer};
use ff::Field;
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::mode::sealed::{Element, Exponent, Groups, Keys};
use crate::{Form, Mode};

/// The mode for data that may be shared.
#[derive(Clone, Copy, Debug)]
pub enum Sharing {}

/// The form of a sharing-mode ciphertext once it is re-encrypted. Those for one recipient can be
/// added, whichever keys they came from. None can be re-encrypted again.
#[derive(Clone, Copy, Debug)]
pub enum Reencrypted {}

impl Form for Sharing {}
impl Mode for Sharing {}
impl Form for Reencrypted {}

impl Groups for Sharing {
    const CIPHERTEXT: Kind = Kind::PHE_SHARING_CIPHERTEXT;
    type Masked = Gt;
    type Hint = G1Projective;
}

impl Groups for Reencrypted {
    const CIPHERTEXT: Kind = Kind::PHE_REENCRYPTED;
    type Masked = Gt;
    type Hint = Gt;
}

pub(crate) fn pair(hint: &G1Projective, point: &G2Affine) -> Gt {
    MillerProduct::new(&[(hint.into(), *point)]).finish()
}

impl Keys for Sharing {
    const SECRET_KEY: Kind = Kind::PHE_SHARING_SECRET_KEY;
    const PUBLIC_KEY: Kind = Kind::PHE_SHARING_PUBLIC_KEY;
    const REKEY_TOKEN: Kind = Kind::PHE_SHARING_REKEY_TOKEN;
    type Scalar = Scalar;
    /// g₂^(1/a).
    type Opener = Secret<G2Affine>;

    fn masked_multiple(scalar: &Scalar) -> Gt {
        Gt::generator_pow(scalar)
    }

    fn hint_multiple(scalar: &Scalar) -> G1Projective {
        G1Affine::generator_times(scalar)
    }

    fn times(hint: &G1Projective, scalar: &Scalar) -> G1Projective {
        hint * scalar
    }

    fn opener(secret: &Scalar) -> Self::Opener {
        G2Affine::normalize(&[G2Affine::generator_times(&Zeroizing::new(secret.inverted()))]).into()
    }

    fn mask(opener: &Self::Opener, hint: &G1Projective) -> Gt {
        pair(hint, &opener[0])
    }
}

impl Element for G1Projective {
    const LEN: usize = Encoding::Compressed.point_len::<G1Affine>();

    fn identity() -> Self {
        G1Affine::empty_sum()
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    fn scaled(&self, factor: i64) -> Self {
        self * signed_scalar(factor)
    }

    fn write(&self, body: &mut Writer<'_>) {
        write_points(body, &[G1Affine::from(self)], Encoding::Compressed);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(read_points::<G1Affine>(body, 1, Encoding::Compressed)?[0].into())
    }
}

impl Element for Gt {
    const LEN: usize = Self::ENCODED_LEN;

    fn identity() -> Self {
        Self::default()
    }

    fn plus(&self, other: &Self) -> Self {
        *self * *other
    }

    fn minus(&self, other: &Self) -> Self {
        *self * other.inverse()
    }

    fn scaled(&self, factor: i64) -> Self {
        self.pow_vartime(factor)
    }

    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(&self.to_bytes());
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Self::from_bytes(&body.array()?)
    }
}

impl Exponent for Scalar {
    fn random_nonzero<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        random_nonzero(rng)
    }

    fn from_signed(value: i64) -> Self {
        signed_scalar(value)
    }

    fn inverted(&self) -> Self {
        self.invert().unwrap_or(Self::ZERO)
    }

    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(&*Zeroizing::new(self.to_bytes_le()));
    }

    fn read_nonzero(body: &mut Reader<'_>) -> Result<Self, Error> {
        Some(read_scalar(body)?)
            .filter(|scalar| !bool::from(scalar.is_zero()))
            .ok_or(Error::invalid("a scalar is zero"))
    }
}
