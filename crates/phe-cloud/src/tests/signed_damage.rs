//! Bytes that a user damages and then signs or seals, so that they pass those checks.

use std::marker::PhantomData;

use envelope::Id;
use fe_core::stored::{Kind, Reader, Writer};

use super::damage::damaged;
use super::world::*;
use crate::client::keys::inbox::Ring;
use crate::client::keys::note::note_context;
use crate::client::time::Interval;
use crate::protocol::field::{Blob, Codec};
use crate::protocol::group_log::{Change, Entry, GroupLog, group_id};
use crate::protocol::messages::*;
use crate::protocol::signed::now;
use crate::{Access, Admission, Client, Error, Group, Refusal};

const ID: Id = Id::new([1; 16]);

/// Any bytes, in the place of a `T`.
struct Raw<T>(Blob, PhantomData<T>);

impl<T> fe_core::stored::Field for Raw<T> {
    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(&self.0);
    }

    fn read(_: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        unreachable!("it is only sent")
    }
}

impl<R: Request> Request for Raw<R> {
    const ROUTE: &'static str = R::ROUTE;
    type Reply = R::Reply;
}

/// Alice has a stream with closed buckets, and shares it with bob's group.
struct Scene {
    world: World,
    clients: [Client; 3],
    group: Group,
    log: GroupLog,
}

impl Scene {
    fn new() -> Self {
        let world = World::new();
        let connect = |user| world.connect(user, world.servers[0].url(), &impatient()).unwrap();
        let [mut alice, mut bob, carol] = ["alice", "bob", "carol"].map(connect);
        let group = bob.create_group("g", Admission::AnyMember).unwrap();
        alice.create_stream("s", gridded()).unwrap();
        alice.append("s", "a", &series([0, 1, 2, 10, 11, 12])).unwrap();
        alice.close_buckets("s", 0..10).unwrap();
        alice.grant("s", &group, Access::Readings, ..).unwrap();
        let id = group_id(bob.file.card().id(), "g");
        let log = bob.call(&GetGroup { group: id }).unwrap().log;
        let log = GroupLog::replay(bob.transport.deployment, id, &log).unwrap();
        Self { world, clients: [alice, bob, carol], group, log }
    }
}

/// Whether a request was carried out. A panic in the server would come back as `Unavailable`.
#[track_caller]
fn accepted<T>(result: Result<T, Error>) -> bool {
    let Err(error) = result else { return true };
    let faults = [Refusal::Unavailable, Refusal::Unauthenticated, Refusal::Other];
    assert!(error.refusal().is_some_and(|refusal| !faults.contains(&refusal)), "{error}");
    false
}

/// Runs `attempt` on `honest` and on damaged copies. What it says has been accepted is undone.
fn each_damage(world: &World, honest: &[u8], places: usize, mut attempt: impl FnMut(Blob) -> bool) {
    let backup = world.database.back_up();
    assert!(attempt(honest.to_vec()));
    backup.restore();
    for bytes in damaged(honest, places, &mut seeded(1)) {
        if attempt(bytes) {
            backup.restore();
        }
    }
}

fn send<R: Request>(world: &World, client: &mut Client, request: &R, writes: bool) {
    // The fields that steer a configuration come before its long keys and notes.
    let places = if R::ROUTE == Configure::ROUTE { 104 } else { 24 };
    let mut attempt = |bytes| accepted(client.call(&Raw::<R>(bytes, PhantomData)));
    if writes {
        each_damage(world, &request.encode(), places, attempt);
    } else {
        assert!(attempt(request.encode()));
        damaged(&request.encode(), places, &mut seeded(1))
            .into_iter()
            .for_each(|it| _ = attempt(it));
    }
}

/// Bob's request to admit carol, with this `entry` and with this `ring` sealed to her.
fn admission(bob: &mut Client, carol: &Client, group: Id, entry: Blob, ring: Blob) -> ChangeGroup {
    let route = bob.route(Kind::CLOUD_GROUP_ENTRY, group);
    let entry = bob.signed(bob.file.keys.signing.sign(route, now(), entry).unwrap()).encode();
    let (card, ring) = (carol.file.card(), Raw::<Ring>(ring, PhantomData));
    let to = (card.id(), &card.address);
    let keys = bob.seal(Kind::CLOUD_GROUP_KEYS, to, group.as_bytes(), &ring).unwrap();
    ChangeGroup { group, entry, keys: vec![(card.id(), keys)] }
}

fn honest_admission(bob: &mut Client, carol: &Client, log: &GroupLog) -> (Blob, Blob) {
    let change = Change::Admit { name: "carol".into(), key: carol.file.card().verifying };
    let ring: Ring = vec![(1, bob.shared_by("alice").unwrap()[0].latest().inbox.clone())];
    (Entry { previous: log.head, change }.encode(), ring.encode())
}

#[test]
fn a_damaged_write_is_refused_or_carried_out() {
    let Scene { world, clients: [mut alice, mut bob, carol], log, .. } = Scene::new();
    let mut owned = alice.file.stream("s").unwrap().clone();
    let spans = vec![owned.indexes()[0].span(Interval { first: 10, last: 19 })];
    let (stream, buckets) = (owned.id, vec![(7, spans.clone())]);
    (owned.revision, owned.serial) = (ID, owned.serial + 1);
    let configure = alice.configuration(&owned).unwrap();
    let append = alice.encrypt("s", [ID; 2], &series([40])).unwrap();
    send(&world, &mut alice, &configure, true);
    send(&world, &mut alice, &append, true);
    send(&world, &mut alice, &Delete { stream, id: ID, spans }, true);
    send(&world, &mut alice, &CloseBuckets { stream, buckets }, true);
    send(&world, &mut alice, &DeleteStream { stream }, true);
    let (entry, ring) = honest_admission(&mut bob, &carol, &log);
    let change = admission(&mut bob, &carol, log.id, entry, ring);
    send(&world, &mut bob, &change, true);
}

#[test]
fn a_damaged_query_is_refused_or_answered() {
    let Scene { world, clients: [mut alice, mut bob, _], log, .. } = Scene::new();
    let shared = bob.shared_by("alice").unwrap().remove(0);
    let view = bob.view((&shared).into()).unwrap();
    let (target, own) = (view.target, alice.view("s".into()).unwrap().target);
    let span = view.indexes().unwrap()[0].span(Interval { first: 1, last: 2 });
    let (first, last, owner) = (i64::MIN, i64::MAX, alice.file.card().id());
    send(&world, &mut alice, &GetStream { stream: own.stream }, false);
    send(&world, &mut alice, &ClosedBuckets { target: own, first, last }, false);
    send(&world, &mut bob, &Sums { target, counts_only: false, ranges: vec![vec![span]] }, false);
    send(&world, &mut bob, &Readings { target, epoch: 0, span, from: vec![0] }, false);
    send(&world, &mut bob, &Offers { owner, from: (ID, ID) }, false);
    send(&world, &mut bob, &GetGroup { group: log.id }, false);
}

#[test]
fn a_members_damaged_entry_or_keys_never_stop_the_others() {
    let Scene { world, clients: [mut alice, mut bob, mut carol], group, log } = Scene::new();
    let (entry, ring) = honest_admission(&mut bob, &carol, &log);
    let mut admit = |entry, ring| {
        let request = admission(&mut bob, &carol, log.id, entry, ring);
        let accepted = accepted(bob.call(&request));
        if accepted {
            alice.members(&group).unwrap();
            for shared in carol.shared_by("alice").unwrap() {
                assert_eq!(found(carol.sum(&shared, 0..3)), expected(&series(0..3), ..));
            }
        }
        accepted
    };
    each_damage(&world, &entry, 48, |entry| admit(entry, ring.clone()));
    each_damage(&world, &ring, 16, |ring| admit(entry.clone(), ring));
}

#[test]
fn an_owners_damaged_note_gives_the_grantee_errors_or_answers() {
    for access in [Access::Readings, Access::Aggregates] {
        let Scene { world, clients: [mut alice, _, mut carol], .. } = Scene::new();
        alice.grant("s", "carol", access, 0..10).unwrap();
        let honest = carol.shared_by("alice").unwrap()[0].latest().note.encode();
        let (owned, card) = (alice.file.stream("s").unwrap().clone(), carol.file.card());
        let mut grant = alice.configuration(&owned).unwrap().grants.remove(1);
        let context = note_context(owned.id, grant.id, owned.revision);
        for note in damaged(&honest, 32, &mut seeded(1)) {
            let (to, note) = ((card.id(), &card.address), Raw::<()>(note, PhantomData));
            grant.note = alice.seal(Kind::CLOUD_GRANT_NOTE, to, &context, &note).unwrap();
            // The server never opens a note, so this is the row that the owner could have had it write.
            let [bytes, id] = [grant.encode(), grant.id.encode()].map(hex::encode);
            world
                .database
                .load(&format!("UPDATE permits SET permit = X'{bytes}' WHERE id = X'{id}'"));
            for shared in carol.shared_by("alice").unwrap_or_default() {
                let _ = (carol.readings(&shared, ..), carol.closed_buckets(&shared, ..));
                let _ = carol.sum(&shared, ..).map(|summary| summary.mean());
            }
        }
    }
}
