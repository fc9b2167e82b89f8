//! Exports that repeat, grow and change, against a count of each reading in plaintext.

use std::collections::BTreeMap;

use phe_cloud::{Client, Error, Mode, OnClash, Reading};
use rand::RngExt;

use crate::world::*;

fn with_stream(world: &World) -> Client {
    let mut alice = world.client("alice");
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    alice
}

fn rows(pairs: &[(i64, i64)]) -> Vec<Reading> {
    pairs.iter().map(|&(time, value)| Reading::new(time, value)).collect()
}

fn added(client: &mut Client, export: &[Reading]) -> u64 {
    client.upload("s", export, OnClash::Refuse, |_| {}).unwrap().added()
}

fn tally(readings: &[Reading]) -> BTreeMap<(i64, i64), u64> {
    let mut tally = BTreeMap::new();
    readings.iter().for_each(|it| *tally.entry((it.time(), it.value())).or_default() += 1);
    tally
}

#[test]
fn the_stream_holds_each_reading_as_often_as_any_export_did() {
    let (world, rng) = (World::new(), &mut seeded(3));
    let (mut alice, mut model) = (with_stream(&world), BTreeMap::new());
    for _ in 0..25 {
        let (start, len) = (rng.random_range(0..30), rng.random_range(0..40));
        let reading = |_| Reading::new(start + rng.random_range(0..6), rng.random_range(0..3));
        let (export, mut new): (Vec<_>, _) = ((0..len).map(reading).collect(), 0);
        for (reading, copies) in tally(&export) {
            let held: &mut u64 = model.entry(reading).or_default();
            new += copies.saturating_sub(*held);
            *held = copies.max(*held);
        }
        assert_eq!(alice.upload("s", &export, OnClash::KeepBoth, |_| {}).unwrap().added(), new);
        assert_eq!(added(&mut alice, &export), 0);
        assert_eq!(tally(&alice.readings("s", ..).unwrap()), model);
    }
}

#[test]
fn a_clash_is_refused_whole_or_replaced() {
    let world = World::new();
    let mut alice = with_stream(&world);
    assert_eq!(added(&mut alice, &rows(&[(1, 5), (2, 6)])), 2);
    // An export that was cut between the readings of one time is no clash.
    assert_eq!(added(&mut alice, &rows(&[(1, 5), (2, 7), (2, 6), (2, 6)])), 2);
    assert_eq!(added(&mut alice, &rows(&[(2, 7)])), 0);

    // The count and the sum of time 2 stay the same.
    let corrected = rows(&[(0, 4), (1, 5), (2, 5), (2, 6), (2, 8)]);
    let before = world.database.dump(&["seen"]);
    let refused = alice.upload("s", &corrected, OnClash::Refuse, |_| {});
    assert!(matches!(refused, Err(Error::Clash { time: 2, .. })));
    let too_large = rows(&[(2, 9), (9, 1 << 20)]);
    fails(alice.upload("s", &too_large, OnClash::Replace, |_| {}), "value[1] = 1048576");
    assert!(world.database.dump(&["seen"]) == before);
    let uploaded = alice.upload("s", &corrected, OnClash::Replace, |_| {}).unwrap();
    assert_eq!((uploaded.added(), uploaded.deleted()), (4, 3));
    assert_eq!(alice.readings("s", ..).unwrap(), corrected);
}

#[test]
fn deleted_readings_can_be_uploaded_again_any_number_of_times() {
    let world = World::new();
    let mut alice = with_stream(&world);
    for _ in 0..7 {
        assert_eq!(added(&mut alice, &series(0..5)), 5);
        assert_eq!(alice.delete("s", ..).unwrap(), 5);
    }
}

#[test]
fn a_long_export_is_compared_a_window_at_a_time() {
    let world = World::new();
    let mut alice = with_stream(&world);
    // Two whole requests are alike, and the first window ends among the readings of one time.
    let export = series([0; 2048].into_iter().chain((5..6205).map(|i| i / 5)));
    assert_eq!(added(&mut alice, &export[..8240]), 8240);
    let mut steps = Vec::new();
    let uploaded = alice.upload("s", &export, OnClash::Refuse, |done| steps.push(done)).unwrap();
    assert_eq!((uploaded.added(), steps), (8, vec![8193, 8240, 8248]));
    assert_eq!(found(alice.sum("s", ..)), expected(&export, ..));
}

#[test]
fn readings_that_arrive_during_an_upload_are_not_doubled() {
    let world = World::new();
    let (mut alice, export) = (with_stream(&world), series(0..2100));
    world.copy("alice", "copy");
    let mut copy = world.client("copy");
    // The other upload comes between the comparison and the first request, and then after that request.
    for interrupted_at in [0, 1024] {
        let mut pending = true;
        let interrupt = |done| {
            if done == interrupted_at && std::mem::take(&mut pending) {
                added(&mut copy, &export);
            }
        };
        alice.upload("s", &export, OnClash::Refuse, interrupt).unwrap();
        assert!(!pending);
        assert_eq!(found(alice.sum("s", ..)), expected(&export, ..));
        alice.delete("s", ..).unwrap();
    }
}
