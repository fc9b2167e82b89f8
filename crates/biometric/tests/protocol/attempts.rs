//! The attempt limit, under restarts, crashes and races.

use std::sync::Barrier;

use biometric::{Error, Outcome, Policy};

use crate::world::{ALICE, CHANNEL, NOW, SHARED, World, refused};

fn fail(world: &mut World, times: usize) {
    for _ in 0..times {
        let impostor = world.impostor();
        assert!(!world.login(&impostor).unwrap().accepted());
        world.restart(Policy::default());
    }
}

/// Sends every account's message at the same moment, to one server.
fn race(world: &World, messages: &[(&str, Vec<u8>)]) -> Vec<Result<Outcome, Error>> {
    let start = &Barrier::new(messages.len());
    std::thread::scope(|scope| {
        let threads: Vec<_> = messages
            .iter()
            .map(|(name, message)| {
                scope.spawn(move || {
                    start.wait();
                    world.server.login(name, message, CHANNEL, NOW)
                })
            })
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn five_failures_lock_across_restarts_until_an_unlock() {
    let mut world = World::new(40);
    fail(&mut world, 5);
    world.now += 1_000_000;
    let message = world.message(&SHARED.eye);
    assert!(matches!(world.send(&message), Err(Error::Locked { failures: 5, .. })));
    world.server.unlock(ALICE).unwrap();
    refused(world.send(&message), "cancelled");
    assert!(world.login(&SHARED.eye).unwrap().accepted());
}

#[test]
fn a_success_resets_the_count_even_as_the_fifth_attempt() {
    let mut world = World::new(41);
    for _ in 0..2 {
        fail(&mut world, 4);
        assert_eq!(world.account().failures(), 4);
        assert!(world.login(&SHARED.eye).unwrap().accepted());
        assert_eq!(world.account().failures(), 0);
    }
}

#[test]
fn there_is_no_verdict_unless_the_attempt_is_stored() {
    let mut world = World::new(42);
    let impostor = world.impostor();
    world.disk.fail_after(0);
    refused(world.login(&impostor), "the disk is full");
    refused(world.login(&SHARED.eye), "the disk is full");
    assert_eq!(world.account().failures(), 0);

    // A crash after the first write leaves the attempt counted and its nonce used.
    world.disk.fail_after(1);
    let message = world.message(&SHARED.eye);
    refused(world.send(&message), "the disk is full");
    world.disk.mend();
    refused(world.send(&message), "replay");
    assert_eq!(world.account().failures(), 1);
}

#[test]
fn racing_logins_get_five_tries_for_each_account() {
    let mut world = World::new(43);
    let (bob, message) = world.device("bob", None, &SHARED.eye);
    world.server.enrol(&message, NOW).unwrap();
    let mut messages = Vec::new();
    for _ in 0..8 {
        let impostor = world.impostor();
        messages.push((ALICE, world.message(&impostor)));
        messages.push(("bob", world.message_from(&bob, "bob", &impostor)));
    }
    let results = race(&world, &messages);
    for account in 0..2 {
        let results = || results.iter().skip(account).step_by(2);
        assert_eq!(results().filter(|result| result.is_ok()).count(), 5);
        assert_eq!(
            results().filter(|result| matches!(result, Err(Error::Locked { .. }))).count(),
            3
        );
    }
}

#[test]
fn racing_copies_of_one_message_get_one_verdict() {
    let mut world = World::new(44);
    let messages = vec![(ALICE, world.message(&SHARED.eye)); 8];
    let verdicts: Vec<_> =
        race(&world, &messages).into_iter().flatten().map(|outcome| outcome.accepted()).collect();
    assert_eq!((verdicts, world.account().failures()), (vec![true], 0));
}

#[test]
fn a_device_can_count_the_valid_bits_without_a_try() {
    let mut world = World::new(45);
    let (before, challenge) = (world.account(), world.challenge(ALICE));
    let blink = SHARED.eye.capture(3, 0.1, 0.2, &mut world.rng);
    let expected: Vec<_> = SHARED.eye.counts(&blink, 8).iter().map(|counts| counts[1]).collect();
    assert_eq!(SHARED.device.overlaps(&blink.template(), &challenge).unwrap(), expected);
    assert_eq!(world.account(), before);
}
