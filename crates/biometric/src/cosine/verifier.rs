//! The server's seed, and the last step of a login: checking the proof and opening the cosines.

use std::fmt;
use std::hint::black_box;

use fe_core::stored::{Kind, Limits, records, stored};
use zeroize::Zeroizing;

use super::decision::Cosines;
use super::error::Error;
use super::field::{self, BITS, add, mul, sub};
use super::modality::Modality;
use super::proof::{self, Challenges, Ciphertext, Extras, Proof};
use super::shape::{BLUR_BITS, DIGIT_VALUES, Shape};
use super::stream::{Label, Seed, Stream};
use super::vector::{self, Vector, dot};
use super::{form, range, ring};
use crate::template::fixed::Numbers;

records! {
    /// What the server keeps for one enrolment: a seed, which is independent of the template.
    ///
    /// Anyone who has both this and the [`Device`](super::Device) can work out the template, and log
    /// in with any probe. So it must never stay on the device, or go back there. It is wiped on drop.
    #[derive(Clone)]
    pub struct Verifier {
        pub(super) shape: Shape,
        pub(super) seed: Seed,
    }
}

stored!(Verifier, Kind::COSINE_VERIFIER, Shape::MAX_LEN + 32, Limits::NONE);

/// Whether a proof is valid. A valid one need not match: [`Cosines::reach`] decides that.
#[derive(Debug)]
#[must_use = "an invalid proof must end the enrolment"]
pub enum Judgement {
    /// The device cheated. **Revoke the enrolment**: a device can test one bit of the server's secret
    /// in each login, at the risk of this result, so being caught must cost more than a try.
    Invalid,
    /// The probe is well formed, and has these cosines with the template.
    Valid(Cosines),
}

/// What the server's seed expands to.
pub(super) struct Secrets {
    pub(super) alpha: Zeroizing<u32>,
    /// V, the server's share of the form that decrypts.
    pub(super) share: Vector,
    /// K, the keys of the device's share.
    pub(super) share_keys: Vector,
    /// L, the keys of the device's encryption key, transformed.
    pub(super) key_keys: Vector,
    /// One of each of the device's pairs.
    pub(super) small_seeds: Vec<Seed>,
}

/// By how much each of a proof's two equations fails, and the cosines, which count only if neither
/// does.
pub(super) struct Opening {
    pub(super) claims_error: u32,
    pub(super) consistency_error: u32,
    pub(super) cosines: Cosines,
}

impl Verifier {
    /// Step 4 of a login: checks `proof`, and decrypts its cosines. `hash` is what the device sent in
    /// step 1, and `coin` is the 32 random bytes that the server drew after that, in step 2.
    ///
    /// It keeps no state, so the caller must judge at most one proof for a coin. It does the same
    /// work whether or not the proof is valid.
    ///
    /// # Errors
    ///
    /// [`Error::OtherCiphertext`], if the proof doesn't belong to `hash`. [`Error::OtherShape`], if it
    /// is for an enrolment with another layout or length. Neither depends on a secret, so neither
    /// need count as a failure, and the device can safely start a new login.
    pub fn judge(
        &self,
        hash: &[u8; 32],
        coin: &[u8; 32],
        proof: &Proof,
    ) -> Result<Judgement, Error> {
        if proof.ciphertext.shape != self.shape {
            return Err(Error::OtherShape);
        }
        if proof.hash() != *hash {
            return Err(Error::OtherCiphertext);
        }
        let opening = self.expand().open(&Challenges::new(self.shape, coin), proof);
        // One test of both, so that its time doesn't show which failed.
        let any_error = black_box(opening.claims_error | opening.consistency_error);
        if any_error != 0 {
            return Ok(Judgement::Invalid);
        }
        Ok(Judgement::Valid(opening.cosines))
    }

    pub(super) fn expand(&self) -> Secrets {
        let (shape, stream) = (self.shape, |label| Stream::new(label, &self.seed));
        let mut small_seeds = stream(Label::SmallSeeds);
        Secrets {
            alpha: Zeroizing::new(stream(Label::Alpha).uniform(1)[0]),
            share: stream(Label::V).uniform(form::length(shape)),
            share_keys: stream(Label::K).uniform(form::length(shape)),
            key_keys: stream(Label::L).uniform(shape.padded_length()),
            small_seeds: (0..BITS).map(|_| small_seeds.seed()).collect(),
        }
    }
}

impl Modality {
    /// Whether `verifier` is for irises, or for embeddings of this length, as this modality is. The
    /// device makes the verifier, so a server must check it before storing it.
    pub fn admits(&self, verifier: &Verifier) -> bool {
        self.has_shape(verifier.shape)
    }
}

impl Secrets {
    pub(super) fn open(&self, challenges: &Challenges, proof: &Proof) -> Opening {
        let ciphertext @ &Ciphertext { shape, ref salt, ref b, ref c, .. } = &proof.ciphertext;
        let (alpha, a) = (*self.alpha, proof::public_element(salt));

        let mut entries = vector::scaled(alpha, b);
        vector::subtract(&mut entries, &ring::products(&a, &self.key_keys, b.len()));
        let mut blurs = form::values(shape, &self.share_keys, &a, b);
        vector::add_scaled(&mut blurs, alpha, c);
        let extras = self.extra_keys(ciphertext);

        let claims = claims_at(alpha, shape, challenges, &entries, blurs, &extras);
        let consistency = dot(&challenges.consistency, &extras);

        let (shares, mut values) =
            (form::values(shape, &self.share, &a, b), Numbers::zeroed(c.len()));
        for ((value, &share), &c) in values.iter_mut().zip(shares.iter()).zip(c.iter()) {
            *value = field::centred(sub(add(share, c), 1 << (BLUR_BITS - 1)));
        }
        Opening {
            claims_error: sub(claims, field::evaluate(&proof.claims, alpha)),
            consistency_error: sub(consistency, field::evaluate(&proof.consistency, alpha)),
            cosines: Cosines { shape, values },
        }
    }

    /// The keys of f. Row k of u turns the pad of either seed into the first pad plus α_k·f.
    fn extra_keys(&self, Ciphertext { shape, salt, u, .. }: &Ciphertext) -> Vector {
        let mut keys = Vector::zeroed(shape.extra_count());
        for (bit, (seed, row)) in self.small_seeds.iter().zip(u.chunks(keys.len())).enumerate() {
            vector::add_scaled(&mut keys, 1 << bit, &proof::pad(*shape, seed, salt));
            vector::add_scaled(&mut keys, *self.alpha & 1 << bit, row);
        }
        keys
    }
}

/// A at X = `alpha`, from the keys of m, ρ and f.
fn claims_at(
    alpha: u32,
    shape: Shape,
    challenges: &Challenges,
    entries: &[u32],
    mut blurs: Vector,
    extras: &[u32],
) -> u32 {
    let (extras, degree) = (Extras::new(shape, extras), shape.degree());
    let bound = mul(alpha, shape.squared_norm_bound());
    let norm = add(dot(entries, entries), mul(alpha, sub(extras.slack, bound)));
    vector::subtract(&mut blurs, &extras.blurs);

    // What each power of X multiplies.
    let mut terms = Vector::zeroed(degree);
    terms[..degree - 1].copy_from_slice(extras.masks);
    for (claim_degree, claim) in [
        (degree, range::value(entries, alpha, &challenges.entries, shape.entry_values())),
        (
            DIGIT_VALUES.count(),
            range::value(extras.digits, alpha, &challenges.digits, DIGIT_VALUES),
        ),
        (2, mul(challenges.norm, norm)),
        (1, dot(&challenges.blurs, &blurs)),
    ] {
        terms[degree - claim_degree] = add(terms[degree - claim_degree], claim);
    }
    field::evaluate(&terms, alpha)
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verifier").field("shape", &self.shape).finish_non_exhaustive()
    }
}
