//! What a dishonest member of a group can't do to the others.

use envelope::{SigningKey, VerifyingKey};
use phe_cloud::server::Server;

use super::world::*;
use crate::protocol::group_log::{Change, GroupLog, group_id};
use crate::protocol::messages::GetGroup;
use crate::{Access, Admission, Client, Error, Mode, Refusal};

/// Admits any name and key to bob's group "g", with rubbish for its sealed keys.
fn admit_by_hand(bob: &mut Client, name: &str, key: VerifyingKey) -> Result<(), Error> {
    let group = group_id(bob.file.keys.signing.verifying_key().id(), "g");
    let log = bob.call(&GetGroup { group })?.log;
    let head = GroupLog::replay(bob.transport.deployment, group, &log).unwrap().head;
    let change = Change::Admit { name: name.into(), key };
    bob.extend(group, head, change, vec![(key.id(), vec![7; 40])])
}

#[test]
fn rubbish_group_keys_hide_no_other_grant() {
    let world = World::new();
    let [mut alice, mut bob, mut carol, _] = USERS.map(|user| world.client(user));
    let group = bob.create_group("g", Admission::AnyMember).unwrap();
    admit_by_hand(&mut bob, "carol", carol.file.keys.signing.verifying_key()).unwrap();
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    alice.grant("s", &group, Access::Readings, ..).unwrap();
    alice.grant("s", "carol", Access::Readings, ..).unwrap();
    assert_eq!(carol.shared_by("alice").unwrap().len(), 1);
}

#[test]
fn an_unlisted_key_is_shown_as_such_or_refused() {
    let mut world = World::new();
    let [first, second] =
        [90, 91].map(|seed| SigningKey::generate(&mut seeded(seed)).verifying_key());
    let mut bob = world.client("bob");
    let group = bob.create_group("g", Admission::AnyMember).unwrap();
    admit_by_hand(&mut bob, "x", first).unwrap();
    assert_eq!(bob.members(&group).unwrap(), ["bob"]);
    assert_eq!(bob.unconfirmed_members(&group).unwrap(), ["x"]);
    assert!(bob.remove_member(&group, "x").unwrap());
    drop(bob);

    let config = world.config().with_directory(world.directory.clone());
    world.servers = vec![Server::start(&config).unwrap()];
    let admitted = admit_by_hand(&mut world.client("bob"), "y", second);
    refused(admitted, Refusal::Forbidden, "a member is not in");
}
