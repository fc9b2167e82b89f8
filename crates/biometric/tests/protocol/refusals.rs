//! Messages that are refused, and leave the account as it was.

use biometric::{MAX_LOGIN_LEN, Policy};
use fe_core::conformance::mend_checksum;
use rand::RngExt;

use crate::eye::Eye;
use crate::world::{ALICE, CHANNEL, NOW, SHARED, World, refused};

#[test]
fn a_replay_is_refused_even_after_a_restart() {
    let mut world = World::new(30);
    for probe in [SHARED.eye.clone(), world.impostor()] {
        let challenge = world.challenge(ALICE);
        let [first, second] = [(); 2].map(|()| {
            SHARED.device.login(&probe.template(), &challenge, CHANNEL, &mut world.rng).unwrap()
        });
        assert!(world.send(&first).is_ok());
        let before = world.account();
        world.restart(Policy::default());
        refused(world.send(&first), "replay");
        refused(world.send(&second), "replay");
        assert_eq!(world.account(), before);
    }
}

#[test]
fn an_expired_nonce_is_refused() {
    let mut world = World::new(31);
    let (before, message) = (world.account(), world.message(&SHARED.eye));
    world.now = NOW + 121;
    refused(world.send(&message), "expired");
    assert_eq!(world.account(), before);
    world.now = NOW + 120;
    assert!(world.send(&message).unwrap().accepted());
}

#[test]
fn another_enrolments_message_and_challenge_are_refused() {
    let mut world = World::new(32);
    let (bob, message) = world.device("bob", None, &SHARED.eye);
    world.server.enrol(&message, NOW).unwrap();
    let (before, message) = (world.account(), world.message_from(&bob, "bob", &SHARED.eye));
    refused(world.send(&message), "the message is from");
    refused(world.server.login("carol", &message, CHANNEL, NOW), "no such enrolment");
    let challenge = world.challenge(ALICE);
    refused(
        bob.login(&SHARED.eye.template(), &challenge, CHANNEL, &mut world.rng),
        "the message is for",
    );
    assert_eq!(world.account(), before);
    assert!(world.server.login("bob", &message, CHANNEL, NOW).unwrap().accepted());
}

#[test]
fn an_intercepted_message_is_useless_on_another_connection() {
    let mut world = World::new(33);
    let message = world.message(&SHARED.eye);
    refused(world.server.login(ALICE, &message, b"another", NOW), "not sealed for");
    assert!(world.send(&message).unwrap().accepted());
}

/// Changes the byte at each of `places`, with and without mending the checksum.
fn changed_bytes_are_refused(seed: u64, places: impl FnOnce(usize, &mut World) -> Vec<usize>) {
    let mut world = World::new(seed);
    let (before, message) = (world.account(), world.message(&SHARED.eye));
    for place in places(message.len(), &mut world) {
        let mut changed = message.clone();
        changed[place] ^= 1 << world.rng.random_range(0..8);
        assert!(world.send(&changed).is_err(), "byte {place}");
        mend_checksum(&mut changed);
        assert!(changed == message || world.send(&changed).is_err(), "byte {place}");
    }
    assert_eq!(world.account(), before);
    assert!(world.send(&message).unwrap().accepted());
}

#[test]
fn a_changed_byte_is_refused() {
    changed_bytes_are_refused(34, |len, world| {
        let sample = (0..200).map(|_| world.rng.random_range(0..len));
        (0..128).chain(len - 160..len).chain(sample).collect()
    });
}

#[test]
#[ignore = "long"]
fn a_changed_byte_is_refused_in_every_16_byte_block() {
    changed_bytes_are_refused(35, |len, _| (0..len).step_by(15).collect());
}

#[test]
fn cut_oversized_and_mistaken_messages_are_refused() {
    let mut world = World::new(36);
    let (before, message) = (world.account(), world.message(&SHARED.eye));
    refused(world.send(&[]), "cut short");
    refused(world.send(&message[..1000]), "cut short");
    refused(world.send(&vec![0; MAX_LOGIN_LEN + 1]), "the message's length is 327681");
    let challenge = world.challenge(ALICE);
    refused(world.send(&challenge), "holds an iris login challenge");
    world.restart(Policy::default().with_max_shift(2).unwrap());
    refused(world.send(&message), "another largest shift");
    refused(world.send(&message), "shifts has 17 entries, but must have 5");
    assert_eq!(world.account(), before);
}

#[test]
fn the_device_refuses_a_changed_challenge_and_an_unsuitable_probe() {
    let mut world = World::new(37);
    let (challenge, probe) = (world.challenge(ALICE), SHARED.eye.template());
    let rng = &mut world.rng;
    for place in 0..challenge.len() - 16 {
        let mut changed = challenge.clone();
        changed[place] ^= 1;
        mend_checksum(&mut changed);
        assert!(SHARED.device.login(&probe, &changed, CHANNEL, rng).is_err(), "byte {place}");
    }
    let narrow = Eye::random([16, 200, 4], 0.8, rng).template();
    refused(SHARED.device.login(&narrow, &challenge, CHANNEL, rng), "200 columns");
    let newer = probe.with_version("v2").unwrap();
    refused(SHARED.device.login(&newer, &challenge, CHANNEL, rng), "version \"v2\"");
}

#[test]
fn a_flood_of_challenges_stores_nothing_and_cancels_nothing() {
    let mut world = World::new(38);
    let message = world.message(&SHARED.eye);
    world.disk.fail_after(0);
    let challenges: std::collections::HashSet<_> =
        (0..2000).map(|_| world.challenge(ALICE)).collect();
    assert_eq!(challenges.len(), 2000);
    world.disk.mend();
    assert!(world.send(&message).unwrap().accepted());
}
