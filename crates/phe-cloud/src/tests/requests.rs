//! Requests that are forged, replayed, malformed or beyond the caller's rights.

use ec_phe::{Ciphertext, Sharing};
use envelope::Id;
use fe_core::Stored;
use fe_core::conformance::mend_checksum;

use super::world::*;
use crate::protocol::group_log::{Change, group_id};
use crate::protocol::messages::*;
use crate::protocol::signed::now;
use crate::server::Server;
use crate::{Access, Admission, Client, Refusal};

const EVERYTHING: Span = Span { first: [0; 64], last: [0xff; 64] };
const ID: Id = Id::new([1; 16]);

fn alice_with_stream(world: &World) -> (Client, Target) {
    let mut alice = world.client("alice");
    alice.create_stream("s", gridded()).unwrap();
    alice.append("s", "a", &series(0..30)).unwrap();
    let target = alice.view("s".into()).unwrap().target;
    (alice, target)
}

fn sign<R: Request>(client: &Client, request: &R, time: u64) -> Vec<u8> {
    let key = &client.file.keys.signing;
    client.transport.sign(key, request, time, &mut seeded(time)).unwrap()
}

fn sums(target: Target, ranges: Vec<Vec<Span>>) -> Sums {
    Sums { target, counts_only: false, ranges }
}

fn readings(target: Target, span: Span) -> Readings {
    Readings { target, epoch: 0, span, from: vec![0] }
}

/// The request that would make no change to the stream.
fn next_configuration(alice: &mut Client) -> Configure {
    let mut stream = alice.file.stream("s").unwrap().clone();
    (stream.revision, stream.serial) = (ID, stream.serial + 1);
    alice.configuration(&stream).unwrap()
}

#[test]
fn a_request_is_good_once_at_one_route_and_for_a_short_time() {
    let world = World::new();
    let ((mut alice, target), bob) = (alice_with_stream(&world), world.client("bob"));
    let append = alice.encrypt("s", [ID; 2], &series([40])).unwrap();
    let query = sums(target, vec![vec![EVERYTHING]]);
    let (write, read) = (sign(&alice, &append, now()), sign(&alice, &query, now()));
    alice.transport.post::<()>(Append::ROUTE, &write).unwrap();
    alice.transport.post::<Vec<Total>>(Sums::ROUTE, &read).unwrap();
    let before = world.database.dump(&[]);

    let mut forged = sign(&alice, &append, now() - 1);
    forged[200] ^= 1;
    mend_checksum(&mut forged);
    for (route, bytes, words) in [
        (Append::ROUTE, &write, "replay"),
        (Sums::ROUTE, &read, "replay"),
        (DeleteStream::ROUTE, &write, "the message is for"),
        (Append::ROUTE, &forged, "signature"),
        (Append::ROUTE, &sign(&alice, &append, now() - 200), "expired"),
        (Append::ROUTE, &sign(&alice, &append, now() + 200), "check the clocks"),
    ] {
        // Bob's connection is to the other server.
        for client in [&alice, &bob] {
            refused(client.transport.post::<()>(route, bytes), Refusal::Unauthenticated, words);
        }
    }
    assert!(world.database.dump(&[]) == before);
    let elsewhere = World::new();
    let sent = elsewhere.client("bob").transport.post::<()>(Append::ROUTE, &write);
    refused(sent, Refusal::Unauthenticated, "another deployment");
}

#[test]
fn a_grantee_or_a_stranger_can_do_nothing_as_the_owner() {
    let world = World::new();
    let (mut alice, target) = alice_with_stream(&world);
    alice.grant("s", "bob", Access::Readings, ..).unwrap();
    let (stream, configure) = (target.stream, next_configuration(&mut alice));
    let append = alice.encrypt("s", [ID; 2], &series([40])).unwrap();
    let before = world.database.dump(&[]);
    for mut other in ["bob", "carol"].map(|user| world.client(user)) {
        let (spans, buckets) = (vec![EVERYTHING], vec![(0, vec![EVERYTHING])]);
        for result in [
            other.call(&append),
            other.call(&configure),
            other.call(&GetStream { stream }).map(drop),
            other.call(&DeleteStream { stream }),
            other.call(&Delete { stream, id: ID, spans }).map(drop),
            other.call(&CloseBuckets { stream, buckets }).map(drop),
            other.call(&sums(target, vec![vec![EVERYTHING]])).map(drop),
            other.call(&readings(target, EVERYTHING)).map(drop),
            other.call(&ClosedBuckets { target, first: 0, last: 9 }).map(drop),
        ] {
            refused(result, Refusal::Forbidden, "only the stream's owner");
        }
    }
    assert!(world.database.dump(&[]) == before);
}

#[test]
fn a_grant_of_aggregates_opens_no_range_even_with_the_owners_tags() {
    let world = World::new();
    let ((mut alice, _), mut bob) = (alice_with_stream(&world), world.client("bob"));
    let grant = alice.grant("s", "carol", Access::Readings, ..).unwrap();
    alice.revoke(&grant).unwrap();
    alice.append("s", "alone in its epoch", &series([5])).unwrap();
    alice.close_buckets("s", 0..10).unwrap();
    alice.grant("s", "bob", Access::Aggregates, ..).unwrap();
    let shared = bob.shared_by("alice").unwrap().remove(0);
    let (target, own) =
        (bob.view((&shared).into()).unwrap().target, alice.view("s".into()).unwrap());
    for last in [8, 9] {
        let times = crate::client::time::Interval { first: 0, last };
        let spans: Vec<_> = own.indexes().unwrap().iter().map(|index| index.span(times)).collect();
        refused(bob.call(&readings(target, spans[0])), Refusal::Forbidden, "closed buckets only");
        refused(bob.call(&sums(target, vec![spans])), Refusal::Forbidden, "closed buckets only");
    }
    let (first, last) = (i64::MIN, i64::MAX);
    let page = bob.call(&ClosedBuckets { target, first, last }).unwrap();
    let shapes: Vec<_> =
        page.buckets.iter().map(|(_, total)| (total.count, total.sums.len())).collect();
    assert_eq!(shapes, [(11, 1)]);
}

#[test]
fn a_page_never_starts_before_the_grant() {
    let world = World::new();
    let ((mut alice, _), mut bob) = (alice_with_stream(&world), world.client("bob"));
    alice.grant("s", "bob", Access::Readings, 10..20).unwrap();
    let shared = bob.shared_by("alice").unwrap().remove(0);
    let view = bob.view((&shared).into()).unwrap();
    let span = view.indexes().unwrap()[0].span(view.times);
    assert_eq!(bob.call(&readings(view.target, span)).unwrap().rows.len(), 10);
}

#[test]
fn the_owners_own_bad_requests_change_nothing() {
    let world = World::new();
    let (mut alice, target) = alice_with_stream(&world);
    alice.grant("s", "bob", Access::Readings, ..).unwrap();
    alice.create_stream("other", gridded()).unwrap();
    let foreign = alice.encrypt("other", [ID; 2], &series([40])).unwrap().rows.remove(0).1.value;
    let other_key = alice.file.stream("other").unwrap().epochs[0].data.clone();
    let own_key = alice.file.stream("s").unwrap().epochs[0].data.clone();
    let before = world.database.dump(&[]);

    let mut append = |change: &dyn Fn(&mut Append)| {
        let mut request = alice.encrypt("s", [ID; 2], &series(40..42)).unwrap();
        change(&mut request);
        alice.call(&request)
    };
    let double = |it: &mut Append| {
        let value = Ciphertext::<Sharing>::from_bytes(&it.rows[1].1.value).unwrap();
        it.rows[1].1.value = value.checked_mul(2).unwrap().to_bytes();
    };
    let off_the_curve = |it: &mut Append| {
        it.rows[1].1.value[100] ^= 1;
        mend_checksum(&mut it.rows[1].1.value);
    };
    let row = || ([0; 64], Row { time: [0; 48], value: Vec::new() });
    refused(append(&double), Refusal::Malformed, "one fresh ciphertext");
    refused(append(&off_the_curve), Refusal::Malformed, "invalid contents");
    refused(
        append(&|it| it.rows[1].1.value.clone_from(&foreign)),
        Refusal::Malformed,
        "another setup",
    );
    refused(append(&|it| it.rows.resize_with(1025, row)), Refusal::TooLarge, "1025");

    let mut configure = |change: &dyn Fn(&mut Configure)| {
        let mut request = next_configuration(&mut alice);
        change(&mut request);
        alice.call(&request)
    };
    let swap_key = |it: &mut Configure| {
        it.keys[0] = other_key.public_key();
        it.grants.clear();
    };
    let wrong_token =
        |it: &mut Configure| it.rekeys = vec![(0, own_key.rekey_token(&other_key).unwrap())];
    refused(configure(&swap_key), Refusal::Conflict, "only by a re-key");
    refused(configure(&wrong_token), Refusal::Conflict, "doesn't lead");
    refused(
        configure(&|it| it.settings.min_count = Some(2)),
        Refusal::Conflict,
        "keeps its settings",
    );
    refused(configure(&|it| it.keys[0] = other_key.public_key()), Refusal::Malformed, "token");
    refused(configure(&|it| it.grants[0].tokens.clear()), Refusal::Malformed, "every epoch");
    refused(configure(&|it| it.keys.resize(257, Vec::new())), Refusal::TooLarge, "257");

    let ranges = |count| sums(target, vec![vec![EVERYTHING]; count]);
    refused(alice.call(&ranges(4097)), Refusal::TooLarge, "4097");
    refused(alice.call(&ranges(513)), Refusal::TooLarge, "the number of sums");
    refused(alice.call(&sums(target, vec![vec![]])), Refusal::Conflict, "1 epochs, not 0");
    let (stream, buckets) = (target.stream, vec![(0, vec![EVERYTHING]), (1, vec![EVERYTHING])]);
    refused(alice.call(&CloseBuckets { stream, buckets }), Refusal::Malformed, "overlap");
    assert!(world.database.dump(&[]) == before);
}

#[test]
fn a_configuration_that_cannot_apply_is_refused_before_its_tokens_are_checked() {
    let world = World::new();
    let ((mut alice, _), mut bob) = (alice_with_stream(&world), world.client("bob"));
    alice.grant("s", "bob", Access::Readings, ..).unwrap();
    let before = world.database.dump(&["seen"]);
    let broken = |alice: &mut Client, change: fn(&mut Configure)| {
        let mut request = next_configuration(alice);
        request.grants[0].tokens[0].clear();
        change(&mut request);
        request
    };
    let request = broken(&mut alice, |_| {});
    refused(bob.call(&request), Refusal::Forbidden, "only the stream's owner");
    let mut send = |change| {
        let request = broken(&mut alice, change);
        alice.call(&request)
    };
    refused(send(|_| {}), Refusal::Malformed, "cut short");
    refused(send(|it| it.base = Some(Id::new([2; 16]))), Refusal::Conflict, "have changed");
    refused(send(|it| it.serial -= 1), Refusal::Conflict, "have changed");
    refused(send(|it| it.serial = u64::MAX), Refusal::Malformed, "serial");
    refused(send(|it| it.rekeys = vec![(0, vec![]); 2]), Refusal::Malformed, "in order");
    refused(send(|it| it.stream = ID), Refusal::NotFound, "no such stream");
    refused(send(|it| (it.stream, it.base) = (ID, None)), Refusal::Malformed, "and no grants");
    // A repeat of the revision that the cloud holds is not looked at.
    send(|it| it.revision = it.base.unwrap()).unwrap();
    assert!(world.database.dump(&["seen"]) == before);
}

#[test]
fn a_server_whose_directory_has_expired_is_not_healthy() {
    let world = World::with_no_server();
    let mut directory = world.directory.clone();
    directory.expires = 1;
    let server = Server::start(&world.config().with_directory(directory)).unwrap();
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let health = agent.get(format!("{}/health", server.url())).call();
    assert!(matches!(health, Err(ureq::Error::StatusCode(503))));
}

#[test]
fn a_query_that_needs_too_much_work_is_refused() {
    let world = World::new();
    let mut alice = world.client("alice");
    alice.create_stream("s", options(Mode::Sharing, 64)).unwrap();
    alice.append("s", "a", &series(0..64)).unwrap();
    let view = alice.view("s".into()).unwrap();
    let span =
        view.indexes().unwrap()[0].span(crate::client::time::Interval { first: 1, last: 62 });
    refused(
        alice.call(&sums(view.target, vec![vec![span]; 500])),
        Refusal::TooLarge,
        "units of work",
    );
}

#[test]
fn nobody_outside_a_group_extends_its_log() {
    let world = World::new();
    let [mut alice, mut bob] = ["alice", "bob"].map(|user| world.client(user));
    alice.create_group("g", Admission::AnyMember).unwrap();
    let (initiator, before) = (alice.file.card().id(), world.database.dump(&[]));
    let (name, key) = ("bob".to_owned(), bob.file.card().verifying);
    let admit = || Change::Admit { name: name.clone(), key };
    let id = group_id(initiator, "g");
    refused(bob.extend(id, [0; 32], admit(), vec![]), Refusal::Forbidden, "only a member");
    refused(alice.extend(id, [0; 32], admit(), vec![]), Refusal::Outdated, "has changed");
    let found = Change::Found {
        group: "h".into(),
        initiator: "alice".into(),
        admission: Admission::AnyMember,
    };
    let squatted = bob.extend(group_id(initiator, "h"), [0; 32], found, vec![]);
    refused(squatted, Refusal::Forbidden, "only its initiator");
    assert!(world.database.dump(&[]) == before);
}

#[test]
fn with_no_epoch_left_a_revocation_still_works_and_appends_stop() {
    let world = World::new();
    let ((mut alice, _), mut bob) = (alice_with_stream(&world), world.client("bob"));
    let (mut stream, rng) = (alice.file.stream("s").unwrap().clone(), &mut seeded(9));
    (1..256).for_each(|_| stream.start_epoch(rng));
    (stream.revision, stream.serial) = (ID, stream.serial + 1);
    alice.file.put(stream).unwrap();
    let grant = alice.grant("s", "bob", Access::Readings, ..).unwrap();
    let shared = bob.shared_by("alice").unwrap().remove(0);
    assert_eq!(found(bob.sum(&shared, ..)), expected(&series(0..30), ..));
    alice.revoke(&grant).unwrap();
    refused(bob.sum(&shared, ..), Refusal::Forbidden, "no such grant");
    fails(alice.append("s", "b", &series([1])), "has used its 256 epochs");
}
