//! The protocol between honest parties, and the limits on an analyst.

use ec_mife::multi_client::{Authority, LedgerStore};
use ec_mife::prelude::*;
use ec_mife::protocol::*;
use fe_core::conformance::stored;

use crate::refused;
use crate::world::{ALL, ANALYSTS, NOW, OWNER, STORAGE, STRANGER, World, key};

#[test]
fn tokens_open_each_round_that_has_enough_devices() {
    let mut world = World::new(1);
    world.report(0, &[1, 2, 3, 4, 5, 6, 7]);
    world.report(5, &[10, 20, -300, 40, 50, 60]);
    world.report(6, &[1, 1, 1, 1]);
    world.report(u64::MAX, &[1000; 5]);
    let access = world.ask(Request::access(&ALL, 0..=u64::MAX)).unwrap();
    assert_eq!(world.ledger.load().unwrap().version(), 0);
    assert!(world.fetch(&access, 1..=4).unwrap().is_empty());
    assert_eq!(world.fetch(&access, 1..=5).unwrap().len(), 1);

    let rounds = world.fetch(&access, 0..=u64::MAX).unwrap();
    let attendance: Vec<_> = rounds.iter().map(|round| (round.number(), round.missing())).collect();
    assert_eq!(attendance, [(0, &[][..]), (5, &[6]), (6, &[4, 5, 6]), (u64::MAX, &[5, 6])]);
    refused(access.decrypt(&rounds[0]), "no key or token for round 0");

    let tokens = world.ask(Request::tokens(&[-2; 7], attendance)).unwrap();
    assert_eq!([0, 1, 3].map(|i| tokens.decrypt(&rounds[i]).unwrap()[0]), [-56, 240, -10_000]);
    refused(tokens.decrypt(&rounds[2]), "in round 6 this would leave device 0 in a group of 4");
}

#[test]
fn a_standing_key_opens_only_full_rounds() {
    let (mut world, weights) = (World::new(1), [0, 3, 3, 3, 3, 3, 3]);
    world.report(0, &[1, 2, 3, 4, 5, 6, 7]);
    world.report(1, &[1, 2, 3, 4, 5, 6]);
    world.report(2, &[1]);
    let keys = world.ask(Request::standing_key(&weights, 0..=2)).unwrap();
    let rounds = world.fetch(&keys, 0..=2).unwrap();
    assert_eq!((rounds.len(), rounds[0].readings().len()), (2, 6));
    assert_eq!(keys.standing_key().unwrap().weights(), weights);
    assert_eq!(keys.decrypt(&rounds[0]).unwrap(), [81]);
    refused(keys.decrypt(&rounds[1]), "the reading of device 6 is missing");

    let tokens = world.ask(Request::tokens(&weights, [(1, rounds[1].missing())])).unwrap();
    refused(tokens.token(1), "device 6 in a group of 1");
}

#[test]
fn one_ledger_binds_all_analysts_across_a_restart() {
    let mut world = World::new(1);
    assert!(world.ask(Request::tokens(&ALL, [(3, &[6][..])])).unwrap().token(3).is_ok());

    let directory = stored(&world.directory);
    let authority = Authority::from_bytes(&world.authority).unwrap();
    world.owner =
        Owner::new(&directory, key(OWNER), authority, [key(ANALYSTS[1]).verifying_key()]).unwrap();
    refused(world.ask(Request::access(&ALL, 0..=0)), "is not a known analyst");
    world.analyst = Analyst::new(&directory, key(ANALYSTS[1]));
    refused(world.ask(Request::tokens(&ALL, [(3, &[][..])])).unwrap().token(3), "device 6");
    refused(world.ask(Request::standing_key(&ALL, 9..=9)), "in round 3");
    assert!(world.ask(Request::tokens(&ALL, [(3, &[6][..])])).unwrap().token(3).is_ok());
}

#[test]
fn storage_serves_only_what_the_owner_granted() {
    let mut world = World::new(1);
    let keys = world.ask(Request::access(&[0, 1, 1, 1, 1, 1, 1], 10..=20)).unwrap();
    refused(world.fetch(&keys, 9..=20), "doesn't cover these rounds");
    refused(world.fetch(&keys, 10..=21), "doesn't cover these rounds");
    refused(World::new(2).fetch(&keys, 10..=20), "grant belongs to another setup");

    // The first device asked for, and then the last byte of the grant's signature.
    let (m4, _) = world.m4(&keys, 10..=20);
    let change = |change: fn(&mut Vec<u8>)| crate::world::signed_again(&m4, ANALYSTS[0], change);
    refused(world.m5(&change(|body| body[36] = 0), NOW), "doesn't cover these devices");
    refused(
        world.m5(&change(|body| *body.last_mut().unwrap() ^= 1), NOW),
        "is not from this owner",
    );

    for (now, allowed) in [(NOW + 3600, true), (NOW + 3601, false)] {
        let (m4, _) = world.analyst.request_readings(&keys, 10..=20, now, &mut world.rng).unwrap();
        assert_eq!(world.m5(&m4, now).is_ok(), allowed);
    }
    world.analyst = Analyst::new(&world.directory, key(STRANGER));
    refused(world.fetch(&keys, 10..=20), "another analyst's");
}

#[test]
fn a_reply_past_the_limit_says_where_to_split() {
    /// Has a long record for every device in every round.
    struct Endless;
    impl ReadingStore for Endless {
        type Error = &'static str;
        fn get(
            &self,
            _: ec_mife::SetupId,
            _: u64,
            _: usize,
        ) -> Result<Option<Vec<u8>>, Self::Error> {
            Err("read-only")
        }
        fn insert(
            &self,
            _: ec_mife::SetupId,
            _: u64,
            _: usize,
            _: &[u8],
        ) -> Result<Option<Vec<u8>>, Self::Error> {
            Err("read-only")
        }
        fn first_from(
            &self,
            _: ec_mife::SetupId,
            round: u64,
        ) -> Result<Option<StoredRound>, Self::Error> {
            Ok(Some((round, (0..7).map(|device| (device, vec![0; 1 << 20])).collect())))
        }
    }
    let mut world = World::new(1);
    let keys = world.ask(Request::access(&ALL, 0..=u64::MAX)).unwrap();
    let (m4, _) = world.m4(&keys, 0..=u64::MAX);
    refused(world.storage.answer(&m4, NOW, &Endless), "64 MiB at round 9");
    let m1 = &world.report(0, &[1])[0];
    refused(world.storage.receive(m1, NOW, &Endless), "the store failed: read-only");
}

#[test]
fn bad_requests_and_settings_are_refused() {
    let mut world = World::new(1);
    let most = Request::max_tokens(world.directory.roster().epoch()) as u64;
    for (request, expected) in [
        (Request::access(&ALL[1..], 0..=0), "has 6 entries"),
        (Request::access(&ALL, std::ops::RangeInclusive::new(2, 1)), "the last round"),
        (Request::tokens(&ALL, []), "number of tokens"),
        (Request::tokens(&ALL, (0..=most).map(|round| (round, &[][..]))), "number of tokens"),
        (Request::tokens(&ALL, [(0, &[7][..])]), "no device 7"),
    ] {
        refused(world.analyst.request_keys(request, NOW, &mut world.rng), expected);
    }

    let (directory, public) = (&world.directory, |party| key(party).verifying_key());
    let authority = |world: &World| Authority::from_bytes(&world.authority).unwrap();
    refused(Storage::new(directory, key(OWNER)), "not the storage's");
    refused(Owner::new(directory, key(STORAGE), authority(&world), []), "not the owner's");
    refused(Owner::new(directory, key(OWNER), authority(&World::new(2)), []), "another setup");
    let with = |devices: &[u64]| {
        Directory::new(
            directory.roster().clone(),
            public(OWNER),
            public(STORAGE),
            devices.iter().copied().map(public).collect(),
        )
    };
    refused(with(&[0, 1, 2]), "has 3 entries");
    refused(with(&[0, 1, 2, 3, 4, 5, 2]), "key of device 2 is given twice");
}
