//! Invitations, and the devices that they admit.

use biometric::cosine::Embedding;
use rand::rng;

use super::world::*;
use crate::operator::Operator;
use crate::protocol::limits::{HOUR, MAX_LIVE_DEVICES};
use crate::protocol::messages::Action;
use crate::*;

pub(super) fn fault(world: &World, invitation: &Invitation) -> Option<InvitationFault> {
    match confirm(&world.clients[1], &mut applicant(invitation)) {
        Ok(()) => None,
        Err(Error::Invitation(fault)) => Some(fault),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn an_invitation_works_once_within_an_hour() {
    let world = World::new();
    world.pass(0);
    let (first, second) = (world.invite("alice"), world.invite("alice"));
    assert_eq!((first.account(), first.expires()), ("alice", world.now() + HOUR));
    world.pass(HOUR);
    assert_eq!(fault(&world, &first), None);
    assert_eq!(fault(&world, &first), Some(InvitationFault::Used));
    world.pass(1);
    assert_eq!(fault(&world, &second), Some(InvitationFault::Expired));
    assert_eq!(world.account("alice").devices().len(), 1);
}

#[test]
fn an_enrolment_whose_reply_was_lost_is_confirmed_later() {
    let world = World::new();
    let device = applicant(&world.invite("alice"));
    world.send(&device.enrolment_request().unwrap());
    world.pass(5 * HOUR);
    let mut device = copy(&device);
    assert!(message(device.begin(&face(OWNER), &mut rng())).contains("not confirmed"));
    confirm(&world.clients[1], &mut device).unwrap();
    assert!(device.enrolment_request().is_none());
    assert_eq!(world.log_in(&mut device, OWNER), "accepted");
    assert_eq!(world.account("alice").devices().len(), 1);
}

#[test]
fn only_the_operator_can_invite() {
    let world = World::new();
    let real = world.invite("alice");
    let (mut other, _) =
        Operator::generate(real.modality.clone(), real.threshold, &mut rng()).unwrap();
    other.trust.deployment = real.trust.deployment;
    other.trust.server = real.trust.server.clone();
    let forged = other.invite("alice", world.now(), &mut rng()).unwrap();
    assert!(message(confirm(&world.clients[0], &mut applicant(&forged))).contains("HTTP 403"));
    assert!(world.account("alice").devices().is_empty());
}

#[test]
fn an_invitation_from_a_fast_clock_is_refused_until_its_time() {
    let world = World::new();
    world.pass(0);
    let early = world.operator.operator.invite("alice", world.now() + 31, &mut rng()).unwrap();
    let mut device = applicant(&early);
    let error = confirm(&world.clients[0], &mut device).unwrap_err();
    assert!(error.to_string().contains("check the clocks") && !error.ends_enrolment());
    world.pass(1);
    confirm(&world.clients[0], &mut device).unwrap();
}

#[test]
fn a_deployment_takes_one_kind_of_capture() {
    let world = World::new();
    let mut invitation = world.invite("alice");
    let longer = [Capture::from(Embedding::new(&[1.0; 256]).unwrap())];
    let enrol = |invitation: &Invitation| Device::enrol(invitation, "phone", &longer, &mut rng());
    assert!(matches!(enrol(&invitation), Err(Error::Capture(_))));
    invitation.modality = Modality::embedding(256).unwrap();
    let refusal = message(confirm(&world.clients[0], &mut enrol(&invitation).unwrap()));
    assert!(refusal.contains("embeddings of 128"), "{refusal}");

    let mut device = world.enrol("alice");
    assert!(matches!(device.begin(&longer[0], &mut rng()), Err(Error::Capture(_))));
    assert_eq!(device.counter, 0);
}

#[test]
fn an_account_has_sixteen_devices_with_names_of_their_own() {
    let world = World::new();
    let devices: Vec<Device> = (0..MAX_LIVE_DEVICES).map(|_| world.enrol("alice")).collect();
    assert_eq!([0, 1, 15].map(|i| devices[i].name()), ["phone", "phone-2", "phone-16"]);
    let invitation = world.invite("alice");
    assert_eq!(fault(&world, &invitation), Some(InvitationFault::AccountFull));
    let devices = vec![world.account("alice").devices[0].id];
    world.ask(&world.command(Action::Revoke { account: "alice".into(), devices }));
    assert_eq!(fault(&world, &invitation), None);
    assert_eq!(world.account("alice").devices()[16].name(), "phone-17");
}

#[test]
fn names_stay_text_or_are_refused() {
    let world = World::new();
    let odd = r#"Zoë "; DROP TABLE login_devices; --\","sub":"root"#;
    let longest = "é".repeat(64);
    for name in [odd, &longest, &longest] {
        let mut device =
            Device::enrol(&world.invite(name), name, &[face(OWNER)], &mut rng()).unwrap();
        confirm(&world.clients[0], &mut device).unwrap();
        let claims = world.verify(&world.token(&mut copy(&device))).unwrap();
        assert_eq!([&claims["sub"], &claims["device"]], [name, device.name()]);
    }
    for name in ["", "a\nb", "\u{1b}[2J", " alice", &"a".repeat(129)] {
        assert!(message(world.operator.invite(name, &mut rng())).contains("name of an account"));
        let device = Device::enrol(&world.invite("alice"), name, &[face(OWNER)], &mut rng());
        assert!(message(device).contains("name of a device"));
    }
}
