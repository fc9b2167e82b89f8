//! Parameters, and Setup.

use std::sync::LazyLock;

use bls_ops::{Comb, CombScalar, Element, G1Affine, G2Affine, Scalar, Secret, random_nonzero};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Bounds, Error, Setup, SetupId, Stored};
use platform::parallel;
use rand_core::CryptoRng;

use crate::{MasterKey, PublicKey};

// These are built on one thread, so they can't deadlock a pool.
pub(crate) static G1: LazyLock<Comb<G1Affine>> =
    LazyLock::new(|| Comb::new(&G1Affine::generator()));
pub(crate) static G2: LazyLock<Comb<G2Affine>> =
    LazyLock::new(|| Comb::new(&G2Affine::generator()));

/// The length of x and y, and the bounds on their entries. The curve is always BLS12-381.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    bounds: Bounds,
}

impl Params {
    /// The longest vector.
    pub const MAX_LENGTH: usize = 1 << 16;

    /// Parameters for vectors with |xᵢ| ≤ `bounds.max_input()` and |yᵢ| ≤ `bounds.max_weight()`.
    pub fn new(bounds: Bounds) -> Result<Self, Error> {
        check_dimension("the length", bounds.length())?;
        Ok(Self { bounds })
    }

    /// The vectors that these parameters serve.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}

pub(crate) fn check_dimension(name: &'static str, dimension: usize) -> Result<usize, Error> {
    Error::check_range(name, dimension as u64, 1..=Params::MAX_LENGTH as u64).map(|()| dimension)
}

impl Setup for Params {
    type PublicKey = PublicKey;
    type MasterKey = MasterKey;

    fn setup<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> (PublicKey, MasterKey) {
        let (setup, length) = (SetupId::random(rng), self.bounds.length());
        let [s, t] = [(); 2]
            .map(|()| Secret::from((0..length).map(|_| random_nonzero(rng)).collect::<Vec<_>>()));
        let public = PublicKey::new(*self, setup, multiples(&G1, &s), multiples(&G2, &t));
        let reaches = vec![[self.bounds.max_input(), self.bounds.max_weight()]; length];
        (public, MasterKey::new(setup, [s, t], reaches))
    }
}

fn multiples<E: Element>(base: &Comb<E>, scalars: &[Scalar]) -> Vec<E> {
    E::normalize(&parallel::map(scalars.len(), 2, |i| {
        base.times(&CombScalar::new(&scalars[i]))
    }))
}

impl Stored for Params {
    const KIND: Kind = Kind::QFE_PARAMS;
    const MAX_BODY_LEN: u64 = 20;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.bounds.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Self::new(Bounds::read(body)?)
    }
}
