//! The operator's commands, and restores.

use rand::rng;

use super::enrolment::fault;
use super::world::*;
use crate::protocol::limits::DAY;
use crate::server::{Server, ServerOptions, back_up};
use crate::*;

#[test]
fn a_replayed_unlock_does_nothing() {
    let world = World::new();
    let mut device = world.enrol("alice");
    world.fail(&mut device, 5);
    assert!(world.account("alice").is_locked());
    let unlock = world.unlock("alice");
    world.ask(&unlock);
    world.fail(&mut device, 5);
    for client in &world.clients {
        assert_eq!(client.send(&unlock).unwrap().0, 409);
    }
    assert_eq!(world.log_in(&mut device, OWNER), "locked");

    // Once its record has been cleared away, it is too old.
    world.pass(2 * DAY);
    assert!(world.account("alice").is_locked());
    assert_eq!(world.database.rows("SELECT * FROM login_commands").len(), 1);
    assert_eq!(world.send(&unlock).0, 400);
    assert_eq!(world.log_in(&mut device, OWNER), "locked");
}

#[test]
fn a_command_works_for_120_seconds() {
    let world = World::new();
    world.pass(0);
    let (first, second) = (world.unlock("alice"), world.unlock("alice"));
    world.pass(120);
    assert_eq!(world.send(&first).0, 200);
    world.pass(1);
    assert_eq!(world.send(&second).0, 400);
}

#[test]
fn a_command_whose_effect_failed_is_not_recorded() {
    let world = World::new();
    world.fail(&mut world.enrol("alice"), 5);
    let unlock = world.unlock("alice");
    assert_eq!(world.database.while_failing(|| world.send(&unlock).0), 503);
    world.ask(&unlock);
    assert!(!world.account("alice").is_locked());
}

#[test]
fn the_operator_lists_unlocks_and_revokes() {
    let mut world = World::new();
    let (client, rng) = (&world.clients[0].clone(), &mut rng());
    let mut devices = ["alice", "alice", "alice", "bob"].map(|account| world.enrol(account));
    assert_eq!(world.log_in(&mut devices[0], OWNER), "accepted");
    world.fail(&mut devices[1], 2);
    let account = world.operator.devices("alice", client, rng).unwrap();
    let row =
        |it: &DeviceStatus| (it.name().to_owned(), it.failures(), it.last_accepted().is_some());
    let rows: Vec<_> = account.devices().iter().map(row).collect();
    let expected = [("phone", 0, true), ("phone-2", 2, false), ("phone-3", 0, false)];
    assert_eq!(rows, expected.map(|(name, failures, seen)| (name.to_owned(), failures, seen)));

    let open = world.begin(&mut devices[1], OWNER);
    let account = world.operator.revoke("alice", Some("phone-2"), client, rng).unwrap();
    assert_eq!(account.devices()[1].revoked(), Some(Revocation::ByOperator));
    assert_eq!(world.finish(&devices[1], open).unwrap().name(), "revoked");
    assert_eq!(world.operator.unlock("alice", client, rng).unwrap().failures(), 0);
    let outcomes = devices.each_mut().map(|device| world.log_in(device, OWNER));
    assert_eq!(outcomes, ["accepted", "revoked", "accepted", "accepted"]);
    world.operator.revoke("alice", None, client, rng).unwrap();
    let outcomes = devices.each_mut().map(|device| world.log_in(device, OWNER));
    assert_eq!(outcomes, ["revoked", "revoked", "revoked", "accepted"]);
    let seeds = world.database.rows("SELECT id FROM login_devices WHERE length(verifier) > 0");
    assert_eq!(seeds.len(), 1);

    assert!(
        message(world.operator.revoke("bob", Some("tv"), client, rng)).contains("named \"tv\"")
    );
    assert!(message(world.operator.unlock("carol", client, rng)).contains("has no device"));
}

#[test]
fn a_restore_repeats_revocations_and_voids_invitations() {
    let mut world = World::new();
    let (client, rng) = (&world.clients[0].clone(), &mut rng());
    let mut stolen = ["alice", "alice", "bob"].map(|account| world.enrol(account));
    let mut kept = world.enrol("carol");
    world.database.back_up();

    let spent = world.invite("dave");
    let mut later = applicant(&spent);
    let mut resent = copy(&later);
    confirm(client, &mut later).unwrap();
    for account in ["alice", "bob", "dave"] {
        world.operator.revoke(account, None, client, rng).unwrap();
    }
    let (spent_too, unspent) = (world.invite("erin"), world.invite("erin"));
    assert_eq!(fault(&world, &spent_too), None);

    world.database.restore();
    // Until the operator acts, the restore has undone all that.
    confirm(client, &mut resent).unwrap();
    assert_eq!([&mut stolen[0], &mut resent].map(|it| world.log_in(it, OWNER)), ["accepted"; 2]);

    // The revocations come from the folder, and not from memory.
    let path = world.path("operator");
    world.operator = World::new().operator;
    world.operator = OperatorFolder::open(path).unwrap();
    assert_eq!(world.operator.restore(client, rng).unwrap(), 4);
    for device in stolen.iter_mut().chain([&mut resent]) {
        assert_eq!(world.log_in(device, OWNER), "revoked");
    }
    assert_eq!(
        [spent_too, unspent].map(|it| fault(&world, &it)),
        [Some(InvitationFault::Voided); 2]
    );
    assert_eq!(fault(&world, &world.invite("erin")), None);
    assert_eq!(world.log_in(&mut kept, OWNER), "accepted");
}

#[test]
fn a_backup_of_a_running_server_serves_its_devices() {
    let world = World::new();
    let mut device = world.enrol("alice");
    let made = back_up(&world.options, world.path("copy.db"));
    if world.database.is_postgres() {
        return assert!(message(made).contains("pg_dump"));
    }
    made.unwrap();
    assert_eq!(world.log_in(&mut device, OWNER), "accepted");
    let server =
        Server::start(&ServerOptions::new(world.path("keys"), world.path("copy.db"))).unwrap();
    let client = client(server.url());
    let step = begin(&client, &mut device, &face(OWNER)).unwrap();
    assert_eq!(finish(&client, &device, step).unwrap().name(), "accepted");
}

/// The steps under "Remove an account" in `docs/login-service.md`.
#[test]
fn a_removed_account_stays_removed_and_its_name_is_free() {
    let mut world = World::new();
    let invitation = world.invite("alice");
    let (mut phone, mut bob) = (applicant(&invitation), world.enrol("bob"));
    let mut unconfirmed = copy(&phone);
    confirm(&world.clients[0], &mut phone).unwrap();
    world.fail(&mut phone, 5);
    world.operator.revoke("alice", None, &world.clients[0], &mut rng()).unwrap();
    world.pass(3601);
    let name = if world.database.is_postgres() {
        "convert_to('alice', 'UTF8')"
    } else {
        "CAST('alice' AS BLOB)"
    };
    world.database.execute(&format!("DELETE FROM login_devices WHERE account = {name}"));

    assert!(world.account("alice").devices().is_empty());
    assert!(matches!(begin(&world.clients[0], &mut phone, &face(OWNER)), Err(Error::Refused(_))));
    for device in [&mut unconfirmed, &mut applicant(&invitation)] {
        let refused = confirm(&world.clients[0], device);
        assert!(matches!(refused, Err(Error::Invitation(InvitationFault::Expired))));
    }
    assert_eq!(world.log_in(&mut bob, OWNER), "accepted");
    assert_eq!(world.log_in(&mut world.enrol("alice"), OWNER), "accepted");
}
