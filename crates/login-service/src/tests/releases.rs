//! A database and folders that the login's first release wrote must work for ever.
//!
//! The files in `version-1` never change. To add those of a later release, run [`fill`] on SQLite, and
//! keep its folders' files in hexadecimal, and the output of `sqlite3 login.db .dump`.

use std::fs;

use rand::rng;

use super::world::*;
use crate::*;

/// Unlike [`face`], it depends on no random generator's version.
fn wave(person: f64) -> Capture {
    let values: Vec<f64> = (0..128).map(|i| (f64::from(i) * person).sin()).collect();
    Embedding::new(&values).unwrap().into()
}

fn log_in(world: &World, folder: &str, person: f64) -> &'static str {
    let mut device = DeviceFolder::open(world.path(folder)).unwrap();
    device.log_in(&wave(person), &world.clients[0], &mut rng()).unwrap().name()
}

/// Leaves a revoked tablet, and a phone that has logged in, failed twice and been taken for a copy.
fn fill(world: &mut World) {
    let client = &world.clients[0];
    for name in ["phone", "tablet"] {
        let (path, invitation) = (world.path(name), world.invite("alice"));
        DeviceFolder::enrol(path, &invitation, name, &[wave(1.0)], client, &mut rng()).unwrap();
    }
    let mut old = copy(DeviceFolder::open(world.path("phone")).unwrap().device());
    let outcomes = [1.0, 2.0, 2.0].map(|person| log_in(world, "phone", person));
    assert_eq!(outcomes, ["accepted", "rejected", "rejected"]);
    assert_eq!(world.log_in(&mut old, OWNER), "copied");
    world.operator.revoke("alice", Some("tablet"), client, &mut rng()).unwrap();
}

fn check(world: &World, operator: &mut OperatorFolder) {
    let client = &world.clients[0];
    let account = operator.devices("alice", client, &mut rng()).unwrap();
    let [phone, tablet] = account.devices() else { panic!("{account:?}") };
    assert_eq!((phone.name(), phone.failures(), phone.revoked()), ("phone", 2, None));
    assert!(Some(phone.enrolled()) <= phone.last_accepted());
    assert!(phone.last_accepted() <= phone.last_copied());
    assert_eq!((tablet.name(), tablet.revoked()), ("tablet", Some(Revocation::ByOperator)));
    assert_eq!((tablet.last_accepted(), tablet.last_copied()), (None, None));

    let outcomes = [2.0, 1.0].map(|person| log_in(world, "phone", person));
    assert_eq!(outcomes, ["rejected", "accepted"]);
    assert_eq!(log_in(world, "tablet", 1.0), "revoked");
    assert_eq!(operator.restore(client, &mut rng()).unwrap(), 1);
}

fn write(world: &World, folder: &str, name: &str, hex: &str) {
    fs::create_dir_all(world.path(folder)).unwrap();
    fs::write(world.path(folder).join(name), hex::decode(hex.trim()).unwrap()).unwrap();
}

#[test]
fn what_the_first_release_stored_still_works() {
    let world = World::unstarted(Modality::iris(), Threshold::IRIS);
    write(&world, "keys", "server-1.keys", include_str!("version-1/server.hex"));
    write(&world, "old", "operator.keys", include_str!("version-1/operator.hex"));
    write(&world, "phone", "device.keys", include_str!("version-1/phone.hex"));
    write(&world, "tablet", "device.keys", include_str!("version-1/tablet.hex"));
    world.database.load(include_str!("version-1/login.sql"));
    let world = world.started();
    check(&world, &mut OperatorFolder::open(world.path("old")).unwrap());
}

#[test]
fn todays_code_stores_the_same_facts() {
    let mut world = World::new();
    fill(&mut world);
    fs::create_dir(world.path("old")).unwrap();
    fs::copy(world.path("operator/operator.keys"), world.path("old/operator.keys")).unwrap();
    check(&world, &mut OperatorFolder::open(world.path("old")).unwrap());
}
