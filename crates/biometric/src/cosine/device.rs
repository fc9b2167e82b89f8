//! The device's secrets, and the first step of a login: encrypting a probe and committing to it.

use std::fmt;

use fe_core::stored::{Field, Kind, Limits, Reader, Writer, stored};
use rand_core::CryptoRng;

use super::encoding::{Encoding, PROBE_BITS};
use super::error::Error;
use super::field::{self, BITS, Q};
use super::form;
use super::modality::Capture;
use super::proof::{self, Ciphertext};
use super::prover::{Committed, Prover};
use super::ring::{self, DEGREE};
use super::shape::{BLUR_BITS, DIGIT_WEIGHTS, NOISE, Shape};
use super::stream::{self, Label, Seed, Stream};
use super::vector::{self, Vector};

/// More than the body for the largest iris.
const MAX_LEN: usize = Encoding::MAX_LEN + 32 * (2 + 2 * BITS) + 4 * (3 * 32_768 + 2 * 17 * DEGREE);

/// The secrets that a device keeps after [`enrol`](super::enrol). They never change, and are wiped on
/// drop.
///
/// They say nothing about the template on their own. But anyone who has both them and the server's
/// [`Verifier`](super::Verifier) can work it out, so keep them in protected storage.
pub struct Device {
    pub(super) encoding: Encoding,
    /// It expands to the encryption key s.
    pub(super) key_seed: Seed,
    /// It goes into each login's randomness, in case the generator is weak.
    pub(super) login_seed: Seed,
    /// For each bit of α, two seeds. The server has the one that the bit names.
    pub(super) pairs: Vec<[Seed; 2]>,
    /// U, the device's share of the form that decrypts.
    pub(super) share: Vector,
    /// M = K − αU.
    pub(super) share_tags: Vector,
    /// P = L − αs.
    pub(super) key_tags: Vector,
}

/// What a login commits to.
pub(super) struct Witness {
    /// m.
    pub(super) entries: Vector,
    /// ρ.
    pub(super) blurs: Vector,
    /// The digits of each blur, and then of the slack Z − ‖m‖².
    pub(super) digits: Vector,
}

impl Device {
    /// Step 1 of a login: encrypts `probe`, a fresh capture. Send the server [`Prover::hash`] and the
    /// `counter`, and keep the [`Prover`] until the server's coin arrives.
    ///
    /// Use a higher `counter` for each login, and store it before you send anything. It goes into
    /// the login's randomness, so two logins get different masks even if `rng` repeats itself.
    ///
    /// # Errors
    ///
    /// The probe is of another kind, length, layout or version than the enrolment, or is an iris
    /// that is less than 20% valid. Nothing has changed, so it is safe to retry with a new capture.
    pub fn encrypt<R: CryptoRng + ?Sized>(
        &self,
        probe: &Capture,
        counter: u64,
        rng: &mut R,
    ) -> Result<Prover, Error> {
        let probe = self.encoding.probe(probe)?;
        Ok(self.encrypt_from(&probe, counter, &stream::random_seed(rng)))
    }

    fn encrypt_from(&self, probe: &[i64], counter: u64, fresh: &Seed) -> Prover {
        let shape = self.encoding.shape;
        let mut values = Vector::zeroed(shape.length());
        values.iter_mut().zip(probe).for_each(|(low, &value)| *low = value as u32);
        let random = &mut Stream::from_fields(Label::Login, &|fields| {
            self.login_seed.write(fields);
            fresh.write(fields);
            fields.u64(counter);
            vector::write(fields, &values);
        });
        let entries = loop {
            let entries = with_noise(probe, random);
            // This fails less than once in 10^10 logins.
            if vector::dot(&entries, &entries) <= shape.squared_norm_bound() {
                break entries;
            }
        };
        self.commit(Witness::new(shape, entries, random), random)
    }

    pub(super) fn commit(&self, witness: Witness, random: &mut Stream) -> Prover {
        let (shape, salt) = (self.encoding.shape, *random.seed());
        let a = proof::public_element(&salt);

        let mut b = ring::products(&a, &encryption_key(shape, &self.key_seed), shape.length());
        vector::add(&mut b, &witness.entries);
        let entry_tags = ring::products(&vector::scaled(Q - 1, &a), &self.key_tags, shape.length());

        let mut c = witness.blurs;
        vector::subtract(&mut c, &form::values(shape, &self.share, &a, &b));
        let blur_tags = form::values(shape, &self.share_tags, &a, &b);

        let mut f = random.uniform(shape.extra_count());
        f[..shape.digit_count()].copy_from_slice(&witness.digits);
        let (mut u, mut f_tags) = (Vector::zeroed(BITS * f.len()), Vector::zeroed(f.len()));
        for (bit, (row, pair)) in u.chunks_mut(f.len()).zip(&self.pairs).enumerate() {
            let [zero, one] = pair.each_ref().map(|seed| proof::pad(shape, seed, &salt));
            row.copy_from_slice(&f);
            vector::add(row, &zero);
            vector::subtract(row, &one);
            vector::add_scaled(&mut f_tags, 1 << bit, &zero);
        }

        Prover {
            ciphertext: Ciphertext { shape, salt, b, c, u },
            entries: Committed { values: witness.entries, tags: entry_tags },
            extras: Committed { values: f, tags: f_tags },
            blur_tags,
        }
    }
}

/// s, transformed.
pub(super) fn encryption_key(shape: Shape, seed: &Seed) -> Vector {
    Stream::new(Label::S, seed).uniform(shape.padded_length())
}

/// m: each entry of `probe` rounded at random, plus the noise that ring LWE needs.
fn with_noise(probe: &[i64], random: &mut Stream) -> Vector {
    let (mut entries, words) = (Vector::zeroed(probe.len()), random.words(probe.len()));
    for ((entry, value), word) in entries.iter_mut().zip(probe).zip(words.iter()) {
        let (fraction, rest) = ((word % (1 << PROBE_BITS)) as i64, (word >> PROBE_BITS) as i64);
        let noise = ((rest * (2 * NOISE + 1)) >> (u64::BITS - PROBE_BITS)) - NOISE;
        *entry = field::from_signed(((value + fraction) >> PROBE_BITS) + noise);
    }
    entries
}

impl Witness {
    pub(super) fn new(shape: Shape, entries: Vector, random: &mut Stream) -> Self {
        let mut blurs = Vector::zeroed(shape.shift_count());
        for (blur, word) in blurs.iter_mut().zip(random.words(shape.shift_count()).iter()) {
            *blur = (word >> (u64::BITS - BLUR_BITS)) as u32;
        }
        let slack = field::sub(shape.squared_norm_bound(), vector::dot(&entries, &entries));
        let mut digits = Vector::zeroed(shape.digit_count());
        for (digits, n) in digits.chunks_mut(DIGIT_WEIGHTS.len()).zip(blurs.iter().chain([&slack]))
        {
            digits.copy_from_slice(&[n & 3, n >> 2 & 31, n >> 7 & 31, n >> 12 & 31, n >> 17 & 31]);
        }
        Self { entries, blurs, digits }
    }
}

impl Field for Device {
    fn write(&self, body: &mut Writer<'_>) {
        self.encoding.write(body);
        let seeds = [&self.key_seed, &self.login_seed].into_iter();
        seeds.chain(self.pairs.iter().flatten()).for_each(|seed| seed.write(body));
        for part in [&self.share, &self.share_tags, &self.key_tags] {
            vector::write(body, part);
        }
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let encoding = Encoding::read(body)?;
        let (shape, key_seed, login_seed) = (encoding.shape, Seed::read(body)?, Seed::read(body)?);
        // Sized once: growing would leave copies of the seeds in freed memory.
        let mut pairs = Vec::with_capacity(BITS);
        for _ in 0..BITS {
            pairs.push([Seed::read(body)?, Seed::read(body)?]);
        }
        Ok(Self {
            encoding,
            key_seed,
            login_seed,
            pairs,
            share: vector::read(body, form::length(shape))?,
            share_tags: vector::read(body, form::length(shape))?,
            key_tags: vector::read(body, shape.padded_length())?,
        })
    }
}

stored!(Device, Kind::COSINE_DEVICE, MAX_LEN, Limits::NONE);

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("encoding", &self.encoding).finish_non_exhaustive()
    }
}
