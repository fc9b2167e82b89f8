//! Parameters, and Setup.

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Bounds, Error, InnerProduct, Setup, SetupId, Stored};
use rand_core::CryptoRng;

use super::{Ciphertext, FunctionKey, MasterKey, PublicKey};
use crate::seed::Seed;

/// Which scheme a single encryptor uses. Both rest on the decisional Diffie-Hellman assumption.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The scheme of Agrawal, Libert and Stehlé, which is proved secure even for data chosen after
    /// the keys are seen.
    #[default]
    Adaptive,
    /// The scheme of Abdalla, Bourse, De Caro and Pointcheval, which is proved secure only for data
    /// chosen before the setup. Setup does half the work, and a ciphertext is 32 bytes shorter.
    Selective,
}

impl Mode {
    /// How many of A and B it uses.
    pub(super) fn sides(self) -> usize {
        match self {
            Self::Adaptive => 2,
            Self::Selective => 1,
        }
    }
}

/// The bounds and the mode of a setup in which one party encrypts whole vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    bounds: Bounds,
    mode: Mode,
}

impl Params {
    /// The longest vector.
    pub const MAX_LENGTH: usize = 1 << 20;

    /// Parameters of the adaptive mode.
    pub fn new(bounds: Bounds) -> Result<Self, Error> {
        Self::with_mode(bounds, Mode::default())
    }

    /// Parameters of any mode.
    pub fn with_mode(bounds: Bounds, mode: Mode) -> Result<Self, Error> {
        Error::check_range("the length", bounds.length() as u64, 1..=Self::MAX_LENGTH as u64)?;
        Ok(Self { bounds, mode })
    }

    /// The vectors that these parameters serve.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The scheme.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// A master key alone, from which [`MasterKey::public_key`] derives the public key.
    pub fn master_key<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> MasterKey {
        MasterKey { params: *self, setup: SetupId::random(rng), seed: Seed::random(rng) }
    }
}

impl Setup for Params {
    type PublicKey = PublicKey;
    type MasterKey = MasterKey;

    fn setup<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> (PublicKey, MasterKey) {
        let master = self.master_key(rng);
        (master.public_key(), master)
    }
}

impl InnerProduct for Params {
    type Ciphertext = Ciphertext;
    type FunctionKey = FunctionKey;

    fn for_bounds(bounds: Bounds) -> Result<Self, Error> {
        Self::new(bounds)
    }
}

impl Stored for Params {
    const KIND: Kind = Kind::MIFE_PARAMS;
    const MAX_BODY_LEN: u64 = 21;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.bounds.write(body);
        body.u8(self.mode.sides() as u8);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let bounds = Bounds::read(body)?;
        match body.u8()? {
            1 => Self::with_mode(bounds, Mode::Selective),
            2 => Self::with_mode(bounds, Mode::Adaptive),
            _ => Err(Error::invalid("the mode is unknown")),
        }
    }
}
