//! Tries, attempts and coins.

use std::num::NonZeroU32;

use biometric::{Layout, MaskPolarity, Template};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng, rng};

use super::world::*;
use crate::protocol::codec::Message;
use crate::protocol::limits::{DAY, HOUR};
use crate::protocol::messages::{Answer, BEGIN_ROUTE, Begin};
use crate::*;

#[test]
fn five_failures_lock_an_account_and_no_other() {
    let world = World::new();
    let (mut alice, mut bob) = (world.enrol("alice"), world.enrol("bob"));
    world.fail(&mut alice, 4);
    assert_eq!(world.log_in(&mut alice, OWNER), "accepted");
    world.fail(&mut alice, 5);
    assert_eq!(world.log_in(&mut alice, OWNER), "locked");
    assert_eq!(world.log_in(&mut bob, OWNER), "accepted");
}

#[test]
fn a_whole_iris_logs_in_within_its_sizes() {
    let iris = |seed: u64| {
        let mut rng = StdRng::seed_from_u64(seed);
        let code: Vec<u8> = (0..2048).map(|_| rng.random()).collect();
        Capture::from(
            Template::from_bits(Layout::OPEN_IRIS, &code, &[0xff; 2048], MaskPolarity::OneIsValid)
                .unwrap(),
        )
    };
    let world = World::unstarted(Modality::iris(), Threshold::IRIS).started();
    let client = &world.clients[0];
    let mut device =
        Device::enrol(&world.invite("alice"), "phone", &[iris(1)], &mut rng()).unwrap();
    assert!(device.stored_len() <= 600_000);
    confirm(client, &mut device).unwrap();
    for (seed, expected) in [(1, "accepted"), (2, "rejected")] {
        let (attempt, first) = device.begin(&iris(seed), &mut rng()).unwrap();
        let (status, coin) = world.send(&first);
        let step = device.prove(attempt, status, &coin, &mut rng()).unwrap();
        let Step::Send(proved, second) = step else { panic!("no attempt") };
        let (status, verdict) = world.send(&second);
        assert_eq!(device.finish(proved, status, &verdict).unwrap().name(), expected);
        assert!(first.body().len() + coin.len() + second.body().len() + verdict.len() <= 100_000);
    }
}

#[test]
fn dropped_messages_cost_attempts_and_no_tries() {
    let world = World::new();
    let mut device = world.enrol("alice");
    world.pass(0);
    for _ in 0..19 {
        proof_of(&world.begin(&mut device, THIEF));
    }
    assert_eq!(world.account("alice").failures(), 0);
    assert_eq!(world.log_in(&mut device, OWNER), "accepted");

    for _ in 0..20 {
        proof_of(&world.begin(&mut device, THIEF));
    }
    assert!(matches!(world.outcome(&mut device, OWNER), Outcome::Wait { seconds: HOUR }));
    world.pass(HOUR - 1);
    assert!(matches!(world.outcome(&mut device, OWNER), Outcome::Wait { seconds: 1 }));
    world.pass(1);
    proof_of(&world.begin(&mut device, OWNER));
    assert!(matches!(world.outcome(&mut device, OWNER), Outcome::Wait { seconds: HOUR }));
    world.ask(&world.unlock("alice"));
    assert_eq!(world.log_in(&mut device, OWNER), "accepted");
}

#[test]
fn a_repeated_request_gets_the_same_coin_until_it_is_answered() {
    let world = World::new();
    let mut device = world.enrol("alice");
    let (attempt, request) = device.begin(&face(OWNER), &mut rng()).unwrap();
    let [first, again] = [0, 1].map(|server| world.clients[server].send(&request).unwrap().1);
    let coins = (answer_in(&first), answer_in(&again));
    assert!(matches!(coins, (Answer::Coin { coin: a }, Answer::Coin { coin: b }) if a == b));
    let step = device.prove(attempt, 200, &first, &mut rng()).unwrap();
    assert_eq!(world.finish(&device, step).unwrap().name(), "accepted");
    assert!(matches!(world.ask(&request), Answer::Closed));
}

#[test]
fn a_second_proof_for_one_coin_is_refused() {
    let world = World::new();
    let mut device = world.enrol("alice");
    for person in [OWNER, THIEF] {
        let step = world.begin(&mut device, person);
        let proof = proof_of(&step);
        let _ = world.finish(&device, step).unwrap();
        let before = world.database.dump();
        assert!(matches!(world.ask(&proof), Answer::Closed));
        assert_eq!(world.database.dump(), before);
    }
}

#[test]
fn a_replaced_or_expired_attempt_gets_no_verdict() {
    let world = World::new();
    let mut device = world.enrol("alice");
    world.pass(0);
    let (replaced, live) = (world.begin(&mut device, OWNER), world.begin(&mut device, OWNER));
    assert!(matches!(world.finish(&device, replaced), Err(Error::AttemptClosed)));
    world.pass(119);
    assert_eq!(world.finish(&device, live).unwrap().name(), "accepted");
    let expired = world.begin(&mut device, OWNER);
    world.pass(120);
    assert!(matches!(world.finish(&device, expired), Err(Error::AttemptClosed)));
}

#[test]
fn a_proof_of_another_ciphertext_gets_no_verdict() {
    let world = World::new();
    let mut device = world.enrol("alice");
    let (other, _) = device.begin(&face(OWNER), &mut rng()).unwrap();
    let (_, request) = device.begin(&face(THIEF), &mut rng()).unwrap();
    let Answer::Coin { coin } = world.ask(&request) else { panic!("no coin") };
    let before = world.database.dump();
    let (_, proof) = device.seal_proof(coin, other.prover.prove(&coin), &mut rng()).unwrap();
    assert_eq!(world.send(&proof).0, 400);
    assert_eq!(world.database.dump(), before);
}

#[test]
fn a_verdict_that_cannot_be_stored_is_never_told() {
    let world = World::new();
    let mut devices = ["a", "b", "c"].map(|account| world.enrol(account));
    let [a, b, c] = &mut devices;
    let steps = [world.begin(a, OWNER), world.begin(b, THIEF), world.cheat(c)];
    let before = world.database.dump();
    let replies =
        world.database.while_failing(|| steps.each_ref().map(|it| world.send(&proof_of(it))));
    assert_eq!(replies[0].0, 503);
    assert!(replies.iter().all(|reply| *reply == replies[0]));
    assert_eq!(world.database.dump(), before);

    let outcomes = devices.iter().zip(steps).map(|(device, step)| world.finish(device, step));
    let names: Vec<_> = outcomes.map(|outcome| outcome.unwrap().name()).collect();
    assert_eq!(names, ["accepted", "rejected", "revoked"]);
}

#[test]
fn a_coin_that_cannot_be_stored_is_never_told() {
    let world = World::new();
    let mut device = world.enrol("alice");
    let step = world.database.while_failing(|| begin(&world.clients[0], &mut device, &face(OWNER)));
    assert!(matches!(step, Err(Error::Unreachable(_))));
}

#[test]
fn a_copied_device_is_noticed() {
    let world = World::new();
    let mut device = world.enrol("alice");
    let mut stolen = copy(&device);
    world.fail(&mut stolen, 2);
    world.enrol("alice");
    let copied = || -> Vec<Option<u64>> {
        world.account("alice").devices().iter().map(DeviceStatus::last_copied).collect()
    };
    assert_eq!(copied(), [None, None]);
    // First its counter is below the server's, and then equal to it.
    for _ in 0..2 {
        world.pass(10);
        assert_eq!(world.log_in(&mut device, OWNER), "copied");
        assert_eq!(copied(), [Some(world.now()), None]);
    }
    assert_eq!(world.account("alice").failures(), 2);

    // The device now passes its copy, but the operator can still see what happened.
    assert_eq!(world.log_in(&mut device, OWNER), "accepted");
    world.ask(&world.unlock("alice"));
    assert_eq!(copied(), [Some(world.now()), None]);
}

#[test]
fn a_counter_that_the_database_cannot_hold_is_refused() {
    let world = World::new();
    let device = world.enrol("alice");
    let send = |counter: u64| {
        let begin = Begin { counter, hash: [1; 32] }.sign(device.signer()).unwrap();
        world.send(&Request::new(BEGIN_ROUTE, &begin)).0
    };
    assert_eq!([1 << 63, u64::MAX, (1 << 63) - 1, 1].map(send), [400, 400, 200, 200]);
}

#[test]
fn logins_on_one_device_give_another_no_tries() {
    let world = World::new();
    let (mut laptop, mut phone) = (world.enrol("alice"), world.enrol("alice"));
    for _ in 0..4 {
        world.fail(&mut phone, 1);
        assert_eq!(world.log_in(&mut laptop, OWNER), "accepted");
    }
    world.fail(&mut laptop, 1);
    assert_eq!([&mut laptop, &mut phone].map(|it| world.log_in(it, OWNER)), ["locked"; 2]);
}

#[test]
fn attempts_opened_before_a_lock_get_no_verdict_after_it() {
    let world = World::new();
    let (mut laptop, mut phone) = (world.enrol("alice"), world.enrol("alice"));
    let open = world.begin(&mut laptop, OWNER);
    world.fail(&mut phone, 5);
    assert_eq!(world.finish(&laptop, open).unwrap().name(), "locked");
}

#[test]
fn a_request_refused_by_a_lock_opens_no_attempt_later() {
    let world = World::new();
    let mut device = world.enrol("alice");
    world.fail(&mut device, 5);
    let (_, request) = device.begin(&face(OWNER), &mut rng()).unwrap();
    assert!(matches!([(); 2].map(|()| world.ask(&request)), [Answer::Locked, Answer::Locked]));
    world.ask(&world.unlock("alice"));
    assert!(matches!(world.ask(&request), Answer::Closed));
}

#[test]
fn an_invalid_proof_revokes_that_device_for_good() {
    let world = World::new();
    let (mut laptop, mut phone) = (world.enrol("alice"), world.enrol("alice"));
    world.fail(&mut phone, 3);
    let cheat = world.cheat(&mut phone);
    assert_eq!(world.finish(&phone, cheat).unwrap().name(), "revoked");
    let account = world.account("alice");
    let revoked: Vec<_> = account.devices().iter().map(DeviceStatus::revoked).collect();
    assert_eq!((revoked, account.failures()), (vec![None, Some(Revocation::InvalidProof)], 3));
    world.ask(&world.unlock("alice"));
    assert_eq!(world.log_in(&mut phone, OWNER), "revoked");
    assert_eq!(world.log_in(&mut laptop, OWNER), "accepted");
}

#[test]
fn an_honest_proof_for_a_coin_that_a_restore_lost_revokes_nothing() {
    let world = World::new();
    let mut device = world.enrol("alice");
    world.database.back_up();
    let (attempt, request) = device.begin(&face(OWNER), &mut rng()).unwrap();
    let step = device.prove(attempt, 200, &world.send(&request).1, &mut rng()).unwrap();
    world.database.restore();
    assert!(matches!(world.ask(&request), Answer::Coin { .. }));
    assert!(matches!(world.finish(&device, step), Err(Error::AttemptClosed)));
    assert_eq!(world.log_in(&mut device, OWNER), "accepted");
}

#[test]
fn a_device_has_so_many_logins_a_day() {
    let mut world = World::new();
    world.options = world.options.clone().with_logins_per_day(NonZeroU32::new(3).unwrap());
    let world = world.started();
    world.pass(0);
    world.pass(DAY - world.now() % DAY + 100);
    let (mut laptop, mut phone) = (world.enrol("alice"), world.enrol("alice"));
    for _ in 0..2 {
        let day = [OWNER, THIEF, OWNER, OWNER].map(|person| world.log_in(&mut phone, person));
        assert_eq!(day, ["accepted", "rejected", "accepted", "wait"]);
        world.ask(&world.unlock("alice"));
        let wait = world.outcome(&mut phone, OWNER);
        assert!(matches!(wait, Outcome::Wait { seconds } if seconds == DAY - 100));
        assert_eq!(world.log_in(&mut laptop, OWNER), "accepted");
        world.pass(DAY);
    }
}
