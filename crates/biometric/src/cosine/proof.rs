//! The device's message, and what both sides derive from it and from the coin.

use std::fmt;

use fe_core::Error;
use fe_core::stored::{Field, Kind, Limits, Reader, Writer, stored};

use super::field::BITS;
use super::ring::DEGREE;
use super::shape::{DIGIT_WEIGHTS, Shape};
use super::stream::{self, Label, Stream};
use super::vector::{self, Vector};

/// The body for the largest iris.
const MAX_LEN: usize = Shape::MAX_LEN + 32 + 4 * (32_768 + 17 + BITS * 123 + 33 + 2);

/// All that the device must fix before it sees the coin.
#[derive(Clone)]
pub(super) struct Ciphertext {
    pub(super) shape: Shape,
    pub(super) salt: [u8; 32],
    /// a·s + m, which also commits to m.
    pub(super) b: Vector,
    /// For each shift, its blur less the device's share of the decryption.
    pub(super) c: Vector,
    /// For each bit of α, the commitments to f.
    pub(super) u: Vector,
}

impl Ciphertext {
    pub(super) fn hash(&self) -> [u8; 32] {
        *stream::digest(Label::Ciphertext, &|fields| self.write(fields))
    }
}

impl Field for Ciphertext {
    fn write(&self, body: &mut Writer<'_>) {
        self.shape.write(body);
        body.bytes(&self.salt);
        [&self.b, &self.c, &self.u].into_iter().for_each(|part| vector::write(body, part));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let shape = Shape::read(body)?;
        Ok(Self {
            shape,
            salt: body.array()?,
            b: vector::read(body, shape.length())?,
            c: vector::read(body, shape.shift_count())?,
            u: vector::read(body, BITS * shape.extra_count())?,
        })
    }
}

/// The device's last message in a login: an encrypted probe, and the proof that the probe's norm and
/// entries are within their bounds.
///
/// Encrypt it again for the server. Otherwise someone who records it, and later steals the device,
/// can decrypt the probe.
#[derive(Clone)]
pub struct Proof {
    pub(super) ciphertext: Ciphertext,
    /// The D low coefficients of A, which holds every claim about the probe.
    pub(super) claims: Vector,
    /// Both coefficients of C, which shows that each row of u commits to the same f.
    pub(super) consistency: Vector,
}

impl Proof {
    /// The hash of its ciphertext. A server must never judge by this one: only a hash that arrived
    /// before the coin binds the device.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn hash(&self) -> [u8; 32] {
        self.ciphertext.hash()
    }
}

impl Field for Proof {
    fn write(&self, body: &mut Writer<'_>) {
        self.ciphertext.write(body);
        vector::write(body, &self.claims);
        vector::write(body, &self.consistency);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let ciphertext = Ciphertext::read(body)?;
        let claims = vector::read(body, ciphertext.shape.degree())?;
        Ok(Self { ciphertext, claims, consistency: vector::read(body, 2)? })
    }
}

stored!(Proof, Kind::COSINE_PROOF, MAX_LEN, Limits::NONE);

impl fmt::Debug for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proof").field("shape", &self.ciphertext.shape).finish_non_exhaustive()
    }
}

/// The random weights that join many claims into one. The coin expands to them.
pub(super) struct Challenges {
    /// χ: each entry is in range.
    pub(super) entries: Vector,
    /// χ′: so is each digit.
    pub(super) digits: Vector,
    /// χ″: the norm is bounded.
    pub(super) norm: u32,
    /// χ‴: each blur is the number that its digits make.
    pub(super) blurs: Vector,
    /// ψ, and then 1 for ν.
    pub(super) consistency: Vector,
}

impl Challenges {
    pub(super) fn new(shape: Shape, coin: &[u8; 32]) -> Self {
        let mut stream = Stream::new(Label::Challenges, coin);
        let mut challenges = Self {
            entries: stream.uniform(shape.length()),
            digits: stream.uniform(shape.digit_count()),
            norm: stream.uniform(1)[0],
            blurs: stream.uniform(shape.shift_count()),
            consistency: stream.uniform(shape.extra_count()),
        };
        challenges.consistency[shape.extra_count() - 1] = 1;
        challenges
    }
}

/// The ring element a of a login.
pub(super) fn public_element(salt: &[u8; 32]) -> Vector {
    Stream::new(Label::A, salt).uniform(DEGREE)
}

/// What one seed of a pair expands to in a login.
pub(super) fn pad(shape: Shape, seed: &[u8; 32], salt: &[u8; 32]) -> Vector {
    let fields = |fields: &mut Writer<'_>| [seed, salt].iter().for_each(|part| fields.bytes(*part));
    Stream::from_fields(Label::Pad, &fields).uniform(shape.extra_count())
}

/// The values, the tags or the keys of f, by what they are for.
pub(super) struct Extras<'a> {
    pub(super) digits: &'a [u32],
    /// What each shift's digits add up to.
    pub(super) blurs: Vector,
    /// What the last digits add up to, which is Z − ‖m‖².
    pub(super) slack: u32,
    /// μ.
    pub(super) masks: &'a [u32],
}

impl<'a> Extras<'a> {
    pub(super) fn new(shape: Shape, f: &'a [u32]) -> Self {
        let (digits, masks) = f[..f.len() - 1].split_at(shape.digit_count());
        let (blur_digits, slack_digits) = digits.split_at(digits.len() - DIGIT_WEIGHTS.len());
        let mut blurs = Vector::zeroed(shape.shift_count());
        for (blur, digits) in blurs.iter_mut().zip(blur_digits.chunks(DIGIT_WEIGHTS.len())) {
            *blur = vector::dot(digits, &DIGIT_WEIGHTS);
        }
        Self { digits, blurs, slack: vector::dot(slack_digits, &DIGIT_WEIGHTS), masks }
    }
}
