//! A client that has all of a device's secrets, signs correctly, and encrypts what it likes.

use std::sync::LazyLock;

use biometric::{Contact, Id, Outcome};
use envelope::{Envelope, Route, SealingKey, SigningKey, VerifyingKey};
use fe_core::conformance::mend_checksum;
use fe_core::stored::{Kind, Reader};
use fe_core::{Error, SetupId, Stored};
use rand::Rng;
use rlwe_ipfe::{Ciphertext, MasterKey, PublicKey};

use crate::world::{ALICE, CHANNEL, SHARED, World, refused};

const SLOTS: usize = 17;

/// The fields of a stored object, without its frame.
pub(crate) fn fields(stored: &[u8]) -> &[u8] {
    &stored[32..stored.len() - 16]
}

/// Every field that the shared device stores.
pub(crate) struct Extracted {
    server: Contact,
    enrolment: Id,
    signing: SigningKey,
    pub(crate) pad: [u8; 256],
    pub(crate) places: Vec<u16>,
    public: PublicKey,
}

pub(crate) static EXTRACTED: LazyLock<Extracted> = LazyLock::new(|| {
    Reader::parse(fields(&SHARED.device.to_bytes()), |body| {
        let (server, enrolment, signing) = (body.object()?, Id::new(body.array()?), body.object()?);
        let _layout_and_version = body.array::<16>()?;
        let (pad, _mask) = (body.array()?, body.array::<256>()?);
        let places = (0..2048).map(|_| body.u16()).collect::<Result<_, _>>()?;
        assert!(body.bool()?);
        let public = body.object::<MasterKey>()?.public_key();
        Ok::<_, Error>(Extracted { server, enrolment, signing, pad, places, public })
    })
    .unwrap()
});

/// The server's verifying and sealing keys.
fn server_keys() -> (VerifyingKey, SealingKey) {
    Reader::parse(fields(&EXTRACTED.server.to_bytes()), |body| {
        body.counted_bytes("name", 255)?;
        let keys = (body.object()?, body.object()?);
        body.object::<VerifyingKey>().map(|_operator| keys)
    })
    .unwrap()
}

/// A login message, field by field.
struct Forgery {
    nonce: Vec<u8>,
    time: u64,
    ciphertext: Vec<u8>,
    overlaps: Vec<u16>,
    signing: SigningKey,
}

impl Forgery {
    /// Answers a fresh challenge with `entry(slot, position)`, which may be any integers.
    fn new(world: &mut World, overlap: u16, entry: impl Fn(usize, usize) -> i64) -> Self {
        let challenge = Envelope::from_bytes(&world.challenge(ALICE)).unwrap();
        let challenge = challenge.verify_archived(challenge.route(), &server_keys().0).unwrap();
        let zeros = vec![vec![0; 2048]; SLOTS];
        let mut ciphertext =
            EXTRACTED.public.encrypt_batch(&zeros, &mut world.rng).unwrap().to_bytes();
        // The body ends with the entries, each a fraction of 2^32 on which 1 is 1/4097.
        let end = ciphertext.len() - 16;
        let (words, _) = ciphertext[end - 4 * 2048 * SLOTS..end].as_chunks_mut::<4>();
        for (i, word) in words.iter_mut().enumerate() {
            let step = ((entry(i % SLOTS, i / SLOTS) << 32) + 2048).div_euclid(4097);
            *word = u32::from_le_bytes(*word).wrapping_add(step as u32).to_le_bytes();
        }
        Self {
            nonce: challenge.body()[..40].to_vec(),
            time: challenge.time(),
            ciphertext,
            overlaps: vec![overlap; SLOTS],
            signing: EXTRACTED.signing.clone(),
        }
    }

    fn send(mut self, world: &mut World) -> Result<Outcome, biometric::Error> {
        mend_checksum(&mut self.ciphertext);
        let setup = Ciphertext::from_bytes(&self.ciphertext).unwrap().setup_id();
        let overlaps: Vec<_> =
            self.overlaps.iter().flat_map(|overlap| overlap.to_le_bytes()).collect();
        let body =
            [&self.nonce[..], setup.as_bytes(), fields(&self.ciphertext), &overlaps].concat();
        let server = &EXTRACTED.server;
        let route =
            Route::new(Kind::IRIS_LOGIN, server.setup_id(), EXTRACTED.enrolment, server.id());
        let message =
            self.signing.seal(route, self.time, &body, &server_keys().1, CHANNEL, &mut world.rng);
        world.send(&message.unwrap().to_bytes())
    }
}

/// Step (i) of the paper's matching, on any slot: a distance below τ, and an overlap above η.
fn the_papers_rule_accepts(outcome: &Outcome) -> bool {
    outcome.slots().iter().any(|slot| {
        let (d1, d2) = (slot.inner_product() as f64, f64::from(slot.overlap()));
        (d2 - d1) / (2.0 * d2) < 0.35 && d2 > 400.0
    })
}

/// The entry that an honest device would encrypt for the enrolled eye, at each position.
fn honest_entries() -> Vec<i64> {
    let mut x = vec![0; 2048];
    for (&i, &to) in SHARED.eye.compared().iter().zip(&EXTRACTED.places) {
        let padded = SHARED.eye.code[i] ^ (EXTRACTED.pad[to as usize / 8] >> (to % 8) & 1 == 1);
        x[to as usize] = i64::from(SHARED.eye.mask[i]) * if padded { -1 } else { 1 };
    }
    x
}

/// Sends a probe that the paper's rule accepts, and checks that the guard alone stops it.
#[track_caller]
fn only_the_guard_stops(world: &mut World, overlap: u16, entry: impl Fn(usize, usize) -> i64) {
    let before = world.account().failures();
    let outcome = Forgery::new(world, overlap, entry).send(world).unwrap();
    assert!(the_papers_rule_accepts(&outcome));
    let best = outcome.best().unwrap();
    assert!(best.distance().unwrap() < 0.35 && !best.passed_guard());
    assert!(!outcome.accepted());
    assert_eq!(world.account().failures(), before + 1);
}

/// The control for the tests below: these hand-made messages are well formed.
#[test]
fn a_forged_message_with_the_real_iris_is_accepted() {
    let (world, x) = (&mut World::new(20), honest_entries());
    let overlap = x.iter().map(|entry| entry.unsigned_abs() as u16).sum();
    let outcome = Forgery::new(world, overlap, |_, i| x[i]).send(world).unwrap();
    assert!(outcome.accepted());
    assert_eq!(outcome.best().unwrap().distance(), Some(0.0));
}

#[test]
fn one_spike_is_rejected_even_with_the_right_sign() {
    let (world, x) = (&mut World::new(21), honest_entries());
    let known = x.iter().position(|&entry| entry != 0).unwrap();
    for overlap in [402, 1024, 2048] {
        only_the_guard_stops(world, overlap, |_, i| {
            if i == known { x[i] * i64::from(overlap) } else { 0 }
        });
    }
}

#[test]
fn two_spikes_are_rejected() {
    // Four slots hold the four pairs of signs.
    only_the_guard_stops(&mut World::new(22), 1024, |slot, i| match (slot, i) {
        (0..4, 0..2) => 512 - 1024 * (slot >> i & 1) as i64,
        _ => 0,
    });
}

#[test]
fn opposite_spikes_pass_the_papers_rule_and_are_rejected() {
    only_the_guard_stops(&mut World::new(23), 1024, |slot, i| match (slot, i) {
        (0, 0) => 1024,
        (1, 0) => -1024,
        _ => 0,
    });
}

#[test]
fn a_probe_scaled_three_times_is_rejected() {
    // At a distance of 3/7 it is no match, but three times its lead would be.
    let mut x = honest_entries();
    x.iter_mut()
        .filter(|entry| **entry != 0)
        .zip(0..)
        .for_each(|(entry, n)| *entry *= if n % 7 < 3 { -1 } else { 1 });
    let overlap = x.iter().map(|entry| entry.unsigned_abs() as u16).sum();
    let world = &mut World::new(24);
    let unscaled = Forgery::new(world, overlap, |_, i| x[i]).send(world).unwrap();
    assert!(!the_papers_rule_accepts(&unscaled) && unscaled.best().unwrap().passed_guard());
    only_the_guard_stops(world, overlap, |_, i| 3 * x[i]);
}

#[test]
fn random_ciphertexts_are_rejected() {
    let world = &mut World::new(25);
    for overlap in [1024, 2047, 2048, u16::MAX] {
        let mut forgery = Forgery::new(world, overlap, |_, _| 0);
        let (sizes, end) = (32 + 14, forgery.ciphertext.len() - 16);
        world.rng.fill_bytes(&mut forgery.ciphertext[sizes..end]);
        let outcome = forgery.send(world).unwrap();
        assert!(!outcome.accepted() && outcome.slots().iter().all(|slot| !slot.passed_guard()));
        assert!(overlap > 2048 || the_papers_rule_accepts(&outcome));
    }
}

#[test]
fn another_key_a_made_up_nonce_or_a_malformed_body_counts_for_nothing() {
    let world = &mut World::new(26);
    let before = world.account();
    let stranger = SigningKey::generate(&mut world.rng);
    let mut refused_with = |change: &dyn Fn(&mut Forgery), cause| {
        let mut forgery = Forgery::new(world, 1024, |_, _| 0);
        change(&mut forgery);
        refused(forgery.send(world), cause);
    };
    refused_with(
        &|forgery| forgery.signing = stranger.clone(),
        "the signature is not the sender's",
    );
    for place in [0, 8, 39] {
        refused_with(&|forgery| forgery.nonce[place] ^= 1, "nonce was not issued");
    }
    refused_with(&|forgery| forgery.time += 1, "nonce was not issued");
    refused_with(&|forgery| forgery.overlaps.truncate(16), "past the end");
    refused_with(&|forgery| forgery.overlaps.push(0), "longer than its fields");
    refused_with(
        &|forgery| forgery.ciphertext[8..24].copy_from_slice(SetupId::NONE.as_bytes()),
        "another setup",
    );
    assert_eq!(world.account(), before);
}
