//! The encrypted verdict against the plaintext one.

use biometric::{Device, Outcome, Policy};
use rand::RngExt;

use crate::eye::{Eye, OPEN_IRIS, plaintext_verdict};
use crate::world::{ALICE, CHANNEL, NOW, SHARED, World, refused};

fn counts(outcome: &Outcome) -> Vec<[u32; 2]> {
    outcome.slots().iter().map(|slot| [slot.differing().unwrap(), slot.overlap()]).collect()
}

/// Compares `pairs` logins, each with a distance near the threshold for its overlap.
fn agree_near_the_threshold(world: &mut World, device: &Device, eye: &Eye, pairs: usize) {
    let mut accepted = 0;
    for pair in 0..pairs {
        let rng = &mut world.rng;
        let valid: f64 = rng.random_range(0.21..1.0);
        let threshold = 0.5 - 0.15 * (1024.0 / (valid * 0.85 * 2048.0)).max(1.0).sqrt();
        let noise = threshold + rng.random_range(-0.02..0.02);
        let probe = eye.capture(rng.random_range(-9..=9), noise, valid, rng);

        let message = world.message_from(device, ALICE, &probe);
        let (outcome, expected) = (world.send(&message).unwrap(), eye.counts(&probe, 8));
        assert_eq!(counts(&outcome), expected, "pair {pair}");
        assert_eq!(outcome.accepted(), plaintext_verdict(&expected), "pair {pair}");
        accepted += usize::from(outcome.accepted());
        world.server.unlock(ALICE).unwrap();
    }
    assert!((pairs / 5..pairs * 4 / 5).contains(&accepted), "{accepted} of {pairs} accepted");
}

#[test]
fn verdicts_equal_the_plaintext_matchers() {
    agree_near_the_threshold(&mut World::new(1), &SHARED.device, &SHARED.eye, 50);
}

#[test]
#[ignore = "long"]
fn verdicts_equal_the_plaintext_matchers_over_1200_pairs() {
    for (seed, shape) in (10..).zip([OPEN_IRIS, [16, 200, 4], [8, 128, 2]]) {
        let mut world = World::empty(seed);
        let eye = Eye::random(shape, 0.85, &mut world.rng);
        let (device, message) = world.device(ALICE, None, &eye);
        world.server.enrol(&message, NOW).unwrap();
        agree_near_the_threshold(&mut world, &device, &eye, 400);
    }
}

#[test]
fn the_search_finds_the_rotation_in_a_message_under_200_kb() {
    let mut world = World::new(2);
    for rotation in [-8, 0, 3, 8] {
        let probe = SHARED.eye.capture(rotation, 0.0, 0.8, &mut world.rng);
        let message = world.message(&probe);
        assert!(message.len() < 200_000);
        let outcome = world.send(&message).unwrap();
        let best = outcome.best().unwrap();
        assert_eq!(
            (outcome.accepted(), best.shift(), best.distance()),
            (true, -rotation, Some(0.0))
        );
    }
}

#[test]
fn an_empty_mask_or_a_small_overlap_is_a_rejection() {
    let mut world = World::new(3);
    let mut valid = SHARED.eye.compared();
    valid.retain(|&i| SHARED.eye.mask[i]);
    for (overlap, accepted) in [(0, false), (1, false), (399, false), (400, true)] {
        let mut probe = SHARED.eye.clone();
        probe.mask.fill(false);
        valid[..overlap].iter().for_each(|&i| probe.mask[i] = true);
        let outcome = world.login(&probe).unwrap();
        assert_eq!(counts(&outcome)[8], [0, overlap as u32]);
        assert_eq!((outcome.accepted(), outcome.best().is_some()), (accepted, overlap > 0));
    }

    let blank = Eye::random(OPEN_IRIS, 0.0, &mut world.rng);
    let (device, message) = world.device("bob", None, &blank);
    world.server.enrol(&message, NOW).unwrap();
    let probe = blank.capture(0, 0.0, 1.0, &mut world.rng);
    let message = world.message_from(&device, "bob", &probe);
    let outcome = world.server.login("bob", &message, CHANNEL, NOW).unwrap();
    assert_eq!((outcome.accepted(), outcome.best()), (false, None));
}

#[test]
fn each_setting_takes_effect() {
    let (mut world, default) = (World::new(4), Policy::default());
    let rotated = SHARED.eye.capture(15, 0.1, 0.8, &mut world.rng);
    assert!(!world.login(&rotated).unwrap().accepted());
    world.restart(default.with_max_shift(15).unwrap());
    let outcome = world.login(&rotated).unwrap();
    assert!(outcome.accepted());
    assert_eq!(counts(&outcome), SHARED.eye.counts(&rotated, 15));

    let probe = SHARED.eye.capture(0, 0.3, 0.8, &mut world.rng);
    for (policy, accepted) in [
        (default.with_max_shift(0), true),
        (default.with_threshold(0.25), false),
        (default.with_min_overlap(1600), false),
    ] {
        world.restart(policy.unwrap());
        assert_eq!(world.login(&probe).unwrap().accepted(), accepted);
    }
    world.restart(default.with_max_failures(2).unwrap().with_nonce_lifetime(5).unwrap());
    let message = world.message(&probe);
    refused(world.send(&message), "locked after 2");
    world.now += 6;
    refused(world.send(&message), "expired");
}

#[test]
fn settings_out_of_range_are_refused() {
    let policy = Policy::default();
    for threshold in [0.0, 0.5, -0.1, f64::NAN, f64::INFINITY] {
        refused(policy.with_threshold(threshold), "the threshold is");
    }
    refused(policy.with_min_overlap(0), "from 1 to 2048");
    refused(policy.with_max_shift(16), "from 0 to 15");
    refused(policy.with_max_failures(0), "from 1 to 100");
    refused(policy.with_nonce_lifetime(0), "from 1 to 3600");
}
