//! Listing grants, when there are many of them or of the groups that await a key.

use envelope::Id;

use super::world::*;
use crate::protocol::group_log::{Change, group_id};
use crate::protocol::messages::Offers;
use crate::{Access, Admission, Mode};

const START: (Id, Id) = (Id::new([0; 16]), Id::new([0; 16]));

#[test]
fn grants_come_in_pages() {
    let world = World::new();
    let [mut alice, mut bob] = ["alice", "bob"].map(|user| world.client(user));
    let mut all = Vec::new();
    for name in ["a", "b", "c", "d", "e"] {
        alice.create_stream(name, options(Mode::Sharing, 16)).unwrap();
        alice.grant(name, "bob", Access::Readings, 0..=0).unwrap();
        // One revision for them all, since each call of `grant` seals every note again.
        let mut stream = alice.file.stream(name).unwrap().clone();
        for last in 1..26 {
            let mut grant = stream.grants[0].clone();
            (grant.id, grant.times.last) = (Id::new([last; 16]), last.into());
            stream.grants.push(grant);
        }
        (stream.revision, stream.serial) = (Id::from_name(name), stream.serial + 1);
        alice.file.put(stream).unwrap();
        alice.append(name, "a", &series(0..3)).unwrap();
        all.extend((0..26).map(|last| (name.to_owned(), 0..=last)));
    }
    let page = bob.call(&Offers { owner: alice.file.card().id(), from: START }).unwrap();
    assert_eq!((page.offers.len(), page.next.is_some()), (128, true));
    let shared = bob.shared_by("alice").unwrap();
    assert_eq!(shared.iter().map(|it| (it.stream(), it.range())).collect::<Vec<_>>(), all);

    // A grant past the first page is found again after its stream has changed.
    let late = shared.iter().find(|it| Some((it.latest().stream, it.latest().grant)) == page.next);
    let late = late.unwrap();
    alice.rekey(&late.stream(), 0).unwrap();
    assert_eq!(found(bob.sum(late, ..)), expected(&series(0..3), late.range()));
}

#[test]
fn one_listing_makes_keys_for_only_a_few_groups() {
    let world = World::new();
    let mut bob = world.client("bob");
    let owner = bob.file.card().id();
    for name in ["a", "b", "c", "d", "e", "f"] {
        let (group, initiator, admission) = (name.into(), "bob".into(), Admission::AnyMember);
        let found = Change::Found { group, initiator, admission };
        bob.extend(group_id(owner, name), [0; 32], found, vec![]).unwrap();
    }
    assert_eq!(bob.call(&Offers { owner, from: START }).unwrap().keyless_groups.len(), 4);
    for keyless in [2, 0] {
        assert!(bob.shared_by("alice").unwrap().is_empty());
        assert_eq!(
            world.database.number("SELECT count(*) FROM rosters WHERE keyless = 1"),
            keyless
        );
    }
}
