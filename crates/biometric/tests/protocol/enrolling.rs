//! Who may enrol, replacing and revoking, and the key server as a third party.

use biometric::{
    Applicant, Device, KeyServer, MemoryStore, Operator, Policy, Server, ServerKeys, Store,
};
use envelope::MemoryReplayStore;
use fe_core::Stored;
use fe_core::conformance::{mend_checksum, stored};

use crate::world::{ALICE, NOW, SHARED, World, refused};

const USED: &str = "the authorisation has been used";

#[test]
fn a_device_cannot_replace_its_own_enrolment() {
    let mut world = World::new(50);
    let (before, thief) = (world.account(), world.impostor().template());
    let (_, message) =
        SHARED.applicant.enrol(&thief, &SHARED.authorisation, &mut world.rng).unwrap();
    refused(world.server.enrol(&message, NOW), USED);

    // An authorisation of its own making satisfies neither its own code nor the server.
    let own = Operator::generate(&mut world.rng);
    let replaces = Some(before.enrolment_id());
    let forged = own
        .authorise(world.server.contact(), &SHARED.applicant.application(), replaces, NOW)
        .unwrap();
    refused(SHARED.applicant.enrol(&thief, &forged, &mut world.rng), "another server's operator");
    let (_, genuine) = world.apply(ALICE, replaces);
    let (_, mut message) = world.device(ALICE, replaces, &SHARED.eye);
    for (authorisation, cause) in
        [(&forged, "authorisation is not valid"), (&genuine, "the message is from")]
    {
        // The message starts with the authorisation's fields, behind their setup id.
        let fields = crate::dishonest::fields(authorisation);
        message[48..48 + fields.len()].copy_from_slice(fields);
        mend_checksum(&mut message);
        refused(world.server.enrol(&message, NOW), cause);
    }
    refused(SHARED.applicant.enrol(&thief, &genuine, &mut world.rng), "for another device");
    assert_eq!(world.account(), before);
}

#[test]
fn an_authorisation_is_for_one_server_and_one_hour() {
    let mut world = World::empty(51);
    refused(world.server.enrol(&SHARED.message, NOW + 3601), "expired");
    let keys =
        ServerKeys::generate("login.example", SHARED.operator.verifying_key(), &mut world.rng)
            .unwrap();
    let other = Server::new(keys.clone(), Policy::default(), MemoryStore::default());
    assert_eq!(keys.contact(), other.contact());
    refused(
        other.enrol(&SHARED.message, NOW),
        "another deployment: it was made for another server",
    );
    let rekeyed = Server::new(keys, Policy::default(), World::new(51).disk);
    let challenge = rekeyed.challenge(ALICE, NOW, &mut world.rng).unwrap();
    let elsewhere = SHARED.device.login(&SHARED.eye.template(), &challenge, b"", &mut world.rng);
    refused(elsewhere, "the keys or the contact of different servers");
    refused(
        SHARED.operator.authorise(other.contact(), &SHARED.applicant.application(), None, NOW),
        "another setup",
    );
    refused(
        Applicant::generate(other.contact().clone(), "", &mut world.rng),
        "account's name is 0",
    );
    assert_eq!(world.server.account(ALICE).unwrap(), None);
}

#[test]
fn sending_the_enrolment_again_resets_nothing() {
    let mut world = World::new(52);
    let impostor = world.impostor();
    assert!(!world.login(&impostor).unwrap().accepted());
    let before = world.account();
    for now in [NOW, NOW + 3601] {
        assert_eq!(world.server.enrol(&SHARED.message, now).unwrap(), ALICE);
        assert_eq!(world.account(), before);
    }
}

#[test]
fn a_replacement_survives_a_crash_at_each_write_and_ends_the_old_device() {
    let mut world = World::new(53);
    let (old, eye) = (SHARED.device.enrolment_id(), world.impostor());
    let (device, message) = world.device(ALICE, Some(old), &eye);
    let (_, rival) = world.device(ALICE, Some(old), &eye);
    let held = world.message(&SHARED.eye);
    for (writes, live) in [(0, old), (1, old), (2, device.enrolment_id())] {
        world.disk.fail_after(writes);
        refused(world.server.enrol(&message, NOW), "the disk is full");
        assert_eq!(world.account().enrolment_id(), live);
        assert!(world.disk.enrolment(live).unwrap().is_some());
    }
    world.disk.mend();
    world.server.enrol(&message, NOW + 3601).unwrap();
    assert!(world.disk.enrolment(old).unwrap().is_none());

    refused(world.send(&held), "the message is from");
    refused(world.send(&held), "enrolment has been replaced");
    let (challenge, probe) = (world.challenge(ALICE), SHARED.eye.template());
    refused(SHARED.device.login(&probe, &challenge, b"", &mut world.rng), "has been replaced");
    refused(world.server.enrol(&SHARED.message, NOW), USED);
    refused(world.server.enrol(&rival, NOW), USED);
    let message = world.message_from(&device, ALICE, &eye);
    assert!(world.send(&message).unwrap().accepted());
}

#[test]
fn a_revoked_device_stays_out() {
    let mut world = World::new(54);
    let (old, message) = (SHARED.device.enrolment_id(), world.message(&SHARED.eye));
    world.server.revoke(ALICE).unwrap();
    assert!(world.disk.enrolment(old).unwrap().is_none());
    refused(world.send(&message), "no such enrolment");
    refused(world.server.unlock(ALICE), "no such enrolment");
    refused(world.server.enrol(&SHARED.message, NOW), USED);
    let (_, message) = world.device(ALICE, Some(old), &SHARED.eye);
    world.server.enrol(&message, NOW).unwrap();
    assert!(!world.account().is_revoked());
}

#[test]
fn a_third_party_can_be_the_key_server() {
    let mut world = World::empty(55);
    let (applicant, authorisation) = world.apply(ALICE, None);
    let (rng, template) = (&mut world.rng, SHARED.eye.template());
    let key_server =
        stored(&KeyServer::generate("keys.example", world.server.contact().clone(), rng).unwrap());
    let (waiting, request) =
        applicant.request_keys(&template, &authorisation, key_server.contact(), rng).unwrap();
    let (other, other_request) =
        applicant.request_keys(&template, &authorisation, key_server.contact(), rng).unwrap();
    let (waiting, seen) = (stored(&waiting), &mut MemoryReplayStore::new(8));

    refused(key_server.answer(&request, NOW + 3601, seen, rng), "expired");
    refused(key_server.answer(&SHARED.message, NOW, seen, rng), "holds an iris enrolment message");
    let (reply, public) = key_server.answer(&request, NOW, seen, rng).unwrap();
    refused(key_server.answer(&request, NOW, seen, rng), "replay");
    refused(other.finish(&reply, public.clone(), rng), "not sealed for");
    let (_, other_public) = key_server.answer(&other_request, NOW, seen, rng).unwrap();
    refused(waiting.finish(&reply, other_public, rng), "not the one that the key server sent");

    let (device, message) = waiting.finish(&reply, public, rng).unwrap();
    let device = Device::from_bytes(&device.to_bytes()).unwrap();
    world.server.enrol(&message, NOW).unwrap();
    for (probe, accepted) in [(world.impostor(), false), (SHARED.eye.clone(), true)] {
        let message = world.message_from(&device, ALICE, &probe);
        assert_eq!(world.send(&message).unwrap().accepted(), accepted);
    }
}
