//! The experimental cosine login, against the first login. Both start from a stored device.

use std::time::Duration;

use biometric::cosine::{self, Capture, Judgement, Modality, Proof, Threshold, Verifier};
use biometric::prelude::*;
use biometric::{
    Applicant, Device, Layout, MaskPolarity, MemoryStore, Operator, Policy, Server, ServerKeys,
    Template,
};
use rand::{RngExt, rng};

use crate::board::{Board, time};

const NAME: &str = "biometric/cosine-cold";

pub(crate) fn login(board: &mut Board) {
    if !board.wants(&[NAME]) {
        return;
    }
    let code: [u8; 2048] = rng().random();
    let [eye, probe] = [code, code.map(|byte| byte ^ 1 << rng().random_range(0..8))].map(|code| {
        Template::from_bits(Layout::OPEN_IRIS, &code, &[0xff; 2048], MaskPolarity::OneIsValid)
            .unwrap()
    });
    board.row(NAME, 0.06, cosine_login(&eye, &probe), first_login(&eye, &probe));
}

/// Both sides, from their stored bytes to the verdict.
fn cosine_login(eye: &Template, probe: &Template) -> impl FnMut() -> Duration + use<> {
    let (captures, probe) = ([Capture::from(eye.clone())], Capture::from(probe.clone()));
    let (device, verifier) =
        cosine::enrol(&Modality::iris(), Threshold::IRIS, &captures, &mut rng()).unwrap();
    let (device, verifier, mut counter) = (device.to_bytes(), verifier.to_bytes(), 0);
    move || {
        counter += 1;
        let login = || {
            let device = cosine::Device::from_bytes(&device).unwrap();
            let prover = device.encrypt(&probe, counter, &mut rng()).unwrap();
            let (hash, coin) = (prover.hash(), rng().random());
            let proof = Proof::from_bytes(&prover.prove(&coin).to_bytes()).unwrap();
            let judgement = Verifier::from_bytes(&verifier).unwrap().judge(&hash, &coin, &proof);
            matches!(judgement, Ok(Judgement::Valid(cosines)) if cosines.reach(Threshold::IRIS))
        };
        time(login, |accepted| assert!(accepted))
    }
}

/// Ours in `biometric/login-cold`.
fn first_login(eye: &Template, probe: &Template) -> impl FnMut() -> Duration + use<> {
    let operator = Operator::generate(&mut rng());
    let keys = ServerKeys::generate("login.example", operator.verifying_key(), &mut rng()).unwrap();
    let server = Server::new(keys, Policy::default(), MemoryStore::default());
    let applicant = Applicant::generate(server.contact().clone(), "alice", &mut rng()).unwrap();
    let consent = operator.authorise(server.contact(), &applicant.application(), None, 0).unwrap();
    let (device, enrolment) = applicant.enrol(eye, &consent, &mut rng()).unwrap();
    server.enrol(&enrolment, 0).unwrap();
    let (stored, probe, mut now) = (device.to_bytes(), probe.clone(), 0);
    move || {
        now += 1;
        let login = || {
            let device = Device::from_bytes(&stored).unwrap();
            let challenge = server.challenge("alice", now, &mut rng()).unwrap();
            let message = device.login(&probe, &challenge, b"channel", &mut rng()).unwrap();
            server.login("alice", &message, b"channel", now).unwrap().accepted()
        };
        time(login, |accepted| assert!(accepted))
    }
}
