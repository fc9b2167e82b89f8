//! The golden bytes of each layout. They never change, and what they hold must go on working.

use std::collections::HashSet;
use std::fs;
use std::sync::atomic::Ordering::SeqCst;

use envelope::Envelope;
use fe_core::Kind;
use fe_core::stored::Reader;
use rand::rng;

use super::world::*;
use crate::operator::Operator;
use crate::protocol::codec::{Message, decode};
use crate::protocol::messages::*;
use crate::protocol::server_keys::ServerKeys;
use crate::*;

/// When the goldens were signed.
pub(super) const THEN: u64 = 1_800_000_000;

/// Each line is a name and the hexadecimal of its bytes.
fn lines(text: &'static str) -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let pairs = text.lines().map(|line| line.split_once(' ').unwrap());
    pairs.map(|(name, bytes)| (name, hex::decode(bytes).unwrap()))
}

/// As `fuzz::decode` takes them.
fn layouts() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    lines(include_str!("layouts.hex"))
}

fn layout(name: &str) -> Vec<u8> {
    layouts().find(|line| line.0 == name).unwrap().1.split_off(1)
}

fn object<T: Stored>(name: &str) -> T {
    Reader::parse(&layout(name), Reader::object).unwrap()
}

fn signed(name: &str) -> Envelope {
    let (_, bytes) = lines(include_str!("signed.hex")).find(|line| line.0 == name).unwrap();
    Envelope::from_bytes(&bytes).unwrap()
}

#[test]
fn every_kind_has_a_decoder_and_a_golden() {
    let named =
        (0x0a00..=0x0aff).map(Kind::from_code).filter(|kind| !kind.to_string().contains("0x"));
    let named: HashSet<Kind> = named.collect();
    assert_eq!(fuzz::LAYOUTS.iter().map(|layout| layout.0).collect::<HashSet<_>>(), named);
    let kind = |(name, bytes): (&str, Vec<u8>)| {
        assert!(fuzz::decode(&bytes), "{name}");
        Kind::from_code(0x0a00 | u16::from(bytes[0]))
    };
    assert_eq!(layouts().map(kind).collect::<HashSet<_>>(), named);
}

#[test]
fn a_list_of_devices_says_when_each_was_taken_for_a_copy() {
    let answered: Answered = decode(&layout("done")).unwrap();
    let Answer::Done { account } = answered.answer else { panic!("not a list") };
    let copied: Vec<_> = account.devices().iter().map(DeviceStatus::last_copied).collect();
    assert_eq!((copied, account.failures()), (vec![Some(THEN + 60), None, None], 6));
}

#[test]
fn damaged_layouts_are_refused_or_mean_something_else() {
    for (name, golden) in layouts() {
        assert!(!fuzz::decode(&[&golden[..], &[0]].concat()), "{name}");
        for at in (1..golden.len()).step_by(golden.len() / 97 + 1) {
            assert!(!fuzz::decode(&golden[..at]), "{name} cut at {at}");
            let mut changed = golden.clone();
            changed[at] ^= 0x81;
            // It panics if these bytes are a second encoding of something.
            fuzz::decode(&changed);
        }
    }
}

#[test]
fn old_keys_devices_and_messages_still_work() {
    let mut world = World::unstarted(Modality::iris(), Threshold::IRIS);
    let keys: ServerKeys = object("keys");
    fs::remove_file(world.path("keys/server-1.keys")).unwrap();
    fs::write(world.path("keys/server-2.keys"), keys.to_bytes()).unwrap();
    world.operator.operator = object::<Operator>("operator");
    world.options.clock.stopped_at.store(THEN, SeqCst);
    let world = world.started();

    let mut device: Device = object("device");
    let application = object::<Application>("application").to_bytes();
    assert!(device.enrolment_request().unwrap().body() == application);
    assert!(matches!(world.ask(&device.enrolment_request().unwrap()), Answer::Enrolled { .. }));
    device.confirm(200, &object::<Reply>("reply").to_bytes()).unwrap();
    confirm(&world.clients[0], &mut applicant(&object("invitation"))).unwrap();

    // The old proof answers a coin of 32 bytes of "c".
    assert!(matches!(world.ask(&Request::new(BEGIN_ROUTE, &signed("begin"))), Answer::Coin { .. }));
    let coin = if world.database.is_postgres() { "BYTEA" } else { "BLOB" };
    world
        .database
        .execute(&format!("UPDATE login_devices SET coin = CAST('{}' AS {coin})", "c".repeat(32)));
    let prove: Prove = decode(&layout("prove")).unwrap();
    let prove = prove.seal(device.signer(), &device.trust.server.sealing, &mut rng()).unwrap();
    assert!(matches!(world.ask(&Request::new(PROVE_ROUTE, &prove)), Answer::Accepted { .. }));

    device.counter = 1;
    world.fail(&mut device, 5);
    world.ask(&Request::new(COMMAND_ROUTE, &signed("unlock")));
    assert!(world.verify(&world.token(&mut device)).is_some());
    assert_eq!(world.account("alice").devices().len(), 2);
}
