//! The cosine login, against arithmetic on floats that shares no code with it.

mod matching;
mod refusals;

use biometric::cosine::*;
use biometric::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn seeded(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

fn random_face(length: usize, rng: &mut StdRng) -> Vec<f64> {
    (0..length).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn face(values: &[f64]) -> Capture {
    Embedding::new(values).unwrap().into()
}

/// Both sides of an enrolment, each loaded from its bytes.
struct Enrolled {
    device: Device,
    verifier: Verifier,
}

impl Enrolled {
    fn new(modality: &Modality, captures: &[Capture], rng: &mut StdRng) -> Self {
        let (device, verifier) = enrol(modality, Threshold::IRIS, captures, rng).unwrap();
        assert!(modality.admits(&verifier));
        Self {
            device: Device::from_bytes(&device.to_bytes()).unwrap(),
            verifier: Verifier::from_bytes(&verifier.to_bytes()).unwrap(),
        }
    }

    fn encrypt(&self, capture: &Capture, counter: u64, rng: &mut StdRng) -> Prover {
        self.device.encrypt(capture, counter, rng).unwrap()
    }

    fn login(&self, capture: &Capture, rng: &mut StdRng) -> Cosines {
        let prover = self.encrypt(capture, 1, rng);
        let (hash, coin) = (prover.hash(), rng.random());
        let proof = Proof::from_bytes(&prover.prove(&coin).to_bytes()).unwrap();
        match self.verifier.judge(&hash, &coin, &proof).unwrap() {
            Judgement::Valid(cosines) => cosines,
            Judgement::Invalid => panic!("an honest proof is invalid"),
        }
    }
}
