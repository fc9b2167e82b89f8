//! The third step of a login: the device answers the server's coin.

use std::fmt;

use super::field::{add, mul};
use super::proof::{Challenges, Ciphertext, Extras, Proof};
use super::range;
use super::shape::DIGIT_VALUES;
use super::vector::{self, Vector, dot};

/// Commitments: each is the polynomial tag + value·X.
pub(super) struct Committed {
    pub(super) values: Vector,
    pub(super) tags: Vector,
}

/// A login in progress on the device, which has sent its hash and waits for the server's coin.
///
/// Proofs for two coins would share their random masks, and together reveal something of the probe.
/// So this can't be cloned or stored, and proving consumes it. If the coin is lost, start a new login.
///
/// ```compile_fail,E0382
/// fn twice(prover: biometric::cosine::Prover) {
///     prover.prove(&[1; 32]);
///     prover.prove(&[2; 32]);
/// }
/// ```
pub struct Prover {
    pub(super) ciphertext: Ciphertext,
    /// m.
    pub(super) entries: Committed,
    /// f.
    pub(super) extras: Committed,
    /// The tags of ρ.
    pub(super) blur_tags: Vector,
}

impl Prover {
    /// The SHA-256 of the ciphertext. The server must hold it before it draws its coin.
    pub fn hash(&self) -> [u8; 32] {
        self.ciphertext.hash()
    }

    /// Step 3 of a login: answers the server's `coin`, which is 32 random bytes. Send the result.
    ///
    /// Check the server's signature on the coin first. The server would find a proof for any other
    /// coin invalid, and revoke the enrolment.
    pub fn prove(self, coin: &[u8; 32]) -> Proof {
        let challenges = Challenges::new(self.ciphertext.shape, coin);
        self.answer(&challenges)
    }

    pub(super) fn answer(self, challenges: &Challenges) -> Proof {
        let Self { ciphertext, entries: m, extras: f, mut blur_tags } = self;
        let (shape, degree) = (ciphertext.shape, ciphertext.shape.degree());
        let (values, tags) = (Extras::new(shape, &f.values), Extras::new(shape, &f.tags));

        // Each claim is raised to the degree D, where a true one has the coefficient zero.
        let mut claims =
            range::coefficients(&m.values, &m.tags, &challenges.entries, shape.entry_values());
        let digits =
            range::coefficients(values.digits, tags.digits, &challenges.digits, DIGIT_VALUES);
        vector::add(&mut claims[degree - digits.len()..], &digits);

        let norm = [dot(&m.tags, &m.tags), add(mul(2, dot(&m.values, &m.tags)), tags.slack)];
        vector::add_scaled(&mut claims[degree - 2..], challenges.norm, &norm);

        vector::subtract(&mut blur_tags, &tags.blurs);
        claims[degree - 1] = add(claims[degree - 1], dot(&challenges.blurs, &blur_tags));

        vector::add(&mut claims[..degree - 1], tags.masks);
        vector::add(&mut claims[1..], values.masks);

        let consistency = [&f.tags, &f.values].map(|part| dot(&challenges.consistency, part));
        Proof { ciphertext, claims, consistency: vector::copy(&consistency) }
    }
}

impl fmt::Debug for Prover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("shape", &self.ciphertext.shape).finish_non_exhaustive()
    }
}
