//! The proof that one (σ, τ) gives both K = σA + τB and each mask W = σU + τV.
//!
//! It is Okamoto's proof of a representation, run on all the equations with one challenge, which is
//! a hash of the statement and the commitments.

use std::iter::once;

use curve25519_dalek::traits::VartimeMultiscalarMul;
use curve25519_dalek::{RistrettoPoint, Scalar};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};

use crate::group::{Bases, read_scalar};
use crate::hash::Hash;
use crate::secret::Secret;
use crate::tables::GENERATORS;

/// Shows anyone that a result is what some ciphertexts decrypt to, and shows nothing else. It
/// doesn't show that the encrypted values were within their bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proof {
    challenge: Scalar,
    responses: [Scalar; 2],
}

impl Proof {
    /// `statement` must fix K, the bases and the masks.
    pub(crate) fn new(statement: Hash, secret: &Secret, bases: &[Bases]) -> Self {
        // As in Ed25519 the nonce is a hash of the key and of all that the challenge depends on,
        // so no random generator can repeat it under another challenge.
        let statement = statement.digest();
        let [sigma, tau] = &secret.0;
        let key = Hash::new("proof nonce").bytes(sigma.as_bytes()).bytes(tau.as_bytes());
        let nonce = Secret::from_hash(&key.bytes(&statement));
        let commitments = once(nonce.public()).chain(bases.iter().map(|pair| nonce.mask(pair)));
        let challenge = challenge(&statement, commitments);
        Self { challenge, responses: [0, 1].map(|side| nonce.0[side] + challenge * secret.0[side]) }
    }

    /// Checks the proof for K = `key`, and one mask for each pair of bases.
    pub(crate) fn check(
        &self,
        statement: Hash,
        key: RistrettoPoint,
        bases: &[Bases],
        masks: &[RistrettoPoint],
        object: &'static str,
    ) -> Result<(), Error> {
        let scalars = [self.responses[0], self.responses[1], -self.challenge];
        let equations = once((&*GENERATORS, &key)).chain(bases.iter().zip(masks));
        let commitments = equations
            .map(|([u, v], w)| RistrettoPoint::vartime_multiscalar_mul(scalars, [u, v, w]));
        if bases.len() == masks.len()
            && challenge(&statement.digest(), commitments) == self.challenge
        {
            Ok(())
        } else {
            Err(Error::NotVerified { object })
        }
    }
}

fn challenge(statement: &[u8; 64], commitments: impl Iterator<Item = RistrettoPoint>) -> Scalar {
    let hash = Hash::new("proof challenge").bytes(statement);
    commitments.fold(hash, |hash, point| hash.bytes(point.compress().as_bytes())).scalar()
}

/// W = ΣyᵢEᵢ − vG: the mask that is left if `value` is the result.
pub(crate) fn mask_for(sum: &RistrettoPoint, value: i64) -> RistrettoPoint {
    sum - RistrettoPoint::mul_base(&crate::group::scalar_vartime(value))
}

impl Stored for Proof {
    const KIND: Kind = Kind::MIFE_PROOF;
    const MAX_BODY_LEN: u64 = 96;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        for scalar in once(&self.challenge).chain(&self.responses) {
            body.bytes(scalar.as_bytes());
        }
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self {
            challenge: read_scalar(body)?,
            responses: [read_scalar(body)?, read_scalar(body)?],
        })
    }
}
