//! Grants of readings, revocation and re-keying.

use std::cell::RefCell;

use phe_cloud::{Access, Mode, Reading, Refusal};
use proptest::prelude::*;

use crate::streams::{ranges, runner};
use crate::world::*;

#[test]
fn owner_and_recipient_agree_on_ranges_that_span_epochs() {
    let world = World::new();
    let [mut alice, mut bob] = ["alice", "bob"].map(|user| world.client(user));
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    alice.grant("s", "bob", Access::Readings, ..).unwrap();
    let shared = bob.shared_by("alice").unwrap().remove(0);
    let mut model = Vec::new();
    // The epochs overlap in time, and one is empty.
    for (epoch, times) in [0..120, 100..160, 0..0, -20..200].into_iter().enumerate() {
        let batch = series(times.step_by(epoch + 1));
        alice.append("s", &epoch.to_string(), &batch).unwrap();
        model.extend(batch);
        let grant = alice.grant("s", "carol", Access::Readings, ..).unwrap();
        alice.revoke(&grant).unwrap();
    }
    alice.rekey("s", 1).unwrap();
    assert_eq!(alice.epochs("s").unwrap(), 5);
    assert_eq!(alice.delete("s", 105..112).unwrap(), expected(&model, 105..112).0);
    model.retain(|reading| !(105..112).contains(&reading.time()));

    model.sort_by_key(Reading::time);
    let inside = model.iter().filter(|reading| (95..125).contains(&reading.time()));
    assert_eq!(bob.readings(&shared, 95..125).unwrap(), inside.copied().collect::<Vec<_>>());
    let clients = RefCell::new((alice, bob));
    let property = |range| {
        let (alice, bob) = &mut *clients.borrow_mut();
        prop_assert_eq!(found(alice.sum("s", range)), expected(&model, range));
        prop_assert_eq!(found(bob.sum(&shared, range)), expected(&model, range));
        Ok(())
    };
    runner(50).run(&ranges(-30..210), property).unwrap();
}

#[test]
fn a_grant_opens_its_range_to_its_holder_until_it_is_revoked() {
    let (world, readings) = (World::new(), series(0..40));
    let [mut alice, mut bob, mut carol] = ["alice", "bob", "carol"].map(|user| world.client(user));
    alice.create_stream("s", options(Mode::Sharing, 32)).unwrap();
    alice.append("s", "all", &readings).unwrap();
    let grant = alice.grant("s", "bob", Access::Readings, 10..20).unwrap();
    assert_eq!(alice.grant("s", "bob", Access::Readings, 10..=19).unwrap(), grant);
    assert_eq!(alice.grants("s").unwrap(), std::slice::from_ref(&grant));

    let shared = bob.shared_by("alice").unwrap().remove(0);
    assert_eq!(
        (&*shared.stream(), shared.access(), shared.range()),
        ("s", Access::Readings, 10..=19)
    );
    assert_eq!(bob.readings(&shared, ..).unwrap(), readings[10..20]);
    assert_eq!(found(bob.sum(&shared, 12..)), expected(&readings, 12..20));
    for range in [9..20, 10..21, 30..31] {
        refused(bob.sum(&shared, range.clone()), Refusal::Forbidden, "outside the grant");
        refused(bob.count(&shared, range.clone()), Refusal::Forbidden, "outside the grant");
        refused(bob.readings(&shared, range), Refusal::Forbidden, "outside the grant");
    }
    // A stranger gets nothing, even with all that the holder knows.
    assert!(carol.shared_by("alice").unwrap().is_empty());
    refused(carol.sum(&shared, ..), Refusal::Forbidden, "no such grant");

    alice.revoke(&grant).unwrap();
    alice.revoke(&grant).unwrap();
    assert_eq!(alice.epochs("s").unwrap(), 2);
    refused(bob.sum(&shared, ..), Refusal::Forbidden, "no such grant");
    refused(bob.sum(&shared, 12..12), Refusal::Forbidden, "no such grant");
    refused(bob.readings(&shared, ..), Refusal::Forbidden, "no such grant");
    assert!(bob.shared_by("alice").unwrap().is_empty());
    assert_eq!(world.database.number("SELECT count(*) FROM permits"), 0);
}

#[test]
fn bad_grants_name_their_fault() {
    let world = World::new();
    let mut alice = world.client("alice");
    alice.create_stream("own", options(Mode::Standard, 16)).unwrap();
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    fails(alice.grant("own", "bob", Access::Readings, ..), "not in sharing mode");
    fails(alice.grant("s", "eve", Access::Readings, ..), "no user \"eve\"");
    fails(alice.grant("s", "bob", Access::Readings, 5..5), "empty");
    fails(alice.grant("s", "bob", Access::Aggregates, ..), "no grid");
    assert!(alice.grants("s").unwrap().is_empty());
}

#[test]
fn a_revocation_that_never_reached_the_cloud_is_sent_on_connecting() {
    let mut world = World::new();
    let mut alice = world.connect("alice", world.servers[1].url(), &impatient()).unwrap();
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    let grant = alice.grant("s", "bob", Access::Readings, ..).unwrap();
    world.servers.truncate(1);
    fails(alice.revoke(&grant), "can't be reached");
    drop(alice);

    let mut bob = world.client("bob");
    assert_eq!(bob.shared_by("alice").unwrap().len(), 1);
    assert_eq!(world.client("alice").epochs("s").unwrap(), 2);
    assert!(bob.shared_by("alice").unwrap().is_empty());
}

#[test]
fn a_failed_rekey_is_finished_by_the_same_call() {
    let world = World::new();
    let mut alice = world.connect("alice", world.servers[0].url(), &impatient()).unwrap();
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    alice.append("s", "a", &series(0..9)).unwrap();
    // The server fails after the readings have moved, on its way to the closed buckets.
    world.database.execute("ALTER TABLE buckets RENAME TO hidden");
    fails(alice.rekey("s", 0), "HTTP 503");
    world.database.execute("ALTER TABLE hidden RENAME TO buckets");
    world.copy("alice", "copy");
    alice.rekey("s", 0).unwrap();
    for mut client in [alice, world.client("copy")] {
        assert_eq!(client.readings("s", ..).unwrap(), series(0..9));
    }
}

#[test]
fn the_first_readings_come_in_order_from_all_epochs() {
    let world = World::new();
    let (mut alice, mut all) = (world.client("alice"), Vec::new());
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    for epoch in 0..3 {
        let readings: Vec<_> = (0..8).map(|i| Reading::new(i * (3 - epoch), epoch)).collect();
        alice.append("s", &epoch.to_string(), &readings).unwrap();
        all.extend(readings);
        alice.grant("s", "bob", Access::Readings, ..).unwrap();
        alice.grant("s", "bob", Access::Readings, 5..).unwrap();
        assert_eq!(alice.revoke_all("s", "bob").unwrap(), 2);
    }
    assert_eq!((alice.revoke_all("s", "bob").unwrap(), alice.epochs("s").unwrap()), (0, 4));
    all.sort_by_key(Reading::time);
    for limit in [1, 3, 4, 9, 24, 25] {
        let last = all[limit.min(24) - 1].time();
        let wanted: Vec<_> = all.iter().copied().filter(|it| it.time() <= last).collect();
        assert_eq!(alice.first_readings("s", .., limit).unwrap(), wanted);
    }
    fails(alice.first_readings("s", .., 0), "the limit is 0");
}

#[test]
fn the_grant_that_fits_a_range_is_found() {
    let world = World::new();
    let [mut alice, mut bob] = ["alice", "bob"].map(|user| world.client(user));
    alice.create_stream("s", gridded()).unwrap();
    for range in [0..20, 10..20, 40..60] {
        alice.grant("s", "bob", Access::Readings, range).unwrap();
    }
    let range = |found: Result<Option<phe_cloud::Shared>, _>| found.unwrap().map(|it| it.range());
    assert_eq!(range(bob.shared_stream("alice", "s", Access::Readings, ..15)), Some(0..=19));
    assert_eq!(range(bob.shared_stream("alice", "s", Access::Readings, 45..)), Some(40..=59));
    assert_eq!(range(bob.shared_stream("alice", "s", Access::Readings, 15..45)), None);
    assert_eq!(range(bob.shared_stream("alice", "s", Access::Readings, 60..)), None);
    assert_eq!(range(bob.shared_stream("alice", "s", Access::Aggregates, ..)), None);
    assert_eq!(range(bob.shared_stream("alice", "t", Access::Readings, ..)), None);
    fails(bob.shared_stream("alice", "s", Access::Readings, ..), "several ranges");
}
