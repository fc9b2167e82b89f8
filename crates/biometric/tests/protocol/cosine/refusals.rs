//! What the cosine login refuses, and how it says so.

use std::fmt::Display;

use biometric::{Layout, MaskPolarity, Template};
use fe_core::conformance::stored;
use fe_core::stored::{Field, Reader, encode};

use super::*;
use crate::eye::{Eye, OPEN_IRIS};

#[track_caller]
fn refused<T, E: Display>(result: Result<T, E>, words: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn bad_embeddings_means_and_thresholds() {
    for length in [0, 127, 4097] {
        refused(Embedding::new(&vec![1.0; length]), &format!("has {length} numbers"));
        refused(Modality::embedding(length), "from 128 to 4096");
        refused(Modality::embedding_with_mean(&vec![0.0; length]), "from 128 to 4096");
    }
    refused(Embedding::new(&[-0.0; 128]), "all zeros");
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut values = [0.01; 128];
        values[127] = bad;
        refused(Embedding::new(&values), "NaN or an infinity");
        refused(Modality::embedding_with_mean(&values), "finite and shorter than 1");
    }
    refused(Modality::embedding_with_mean(&[1.0 / 16.0; 256]), "scale each embedding");
    for bad in [f64::NAN, f64::INFINITY, -0.2, 0.0, 0.0099, 0.9901, 20.0] {
        refused(Threshold::new(bad), "from 0.01 to 0.99");
    }
    assert_eq!(Threshold::new(0.2).unwrap(), Threshold::IRIS);
    assert_eq!(Threshold::new(0.35).unwrap().to_string(), "0.35");
    let read = |bytes: &[u8]| Reader::parse(bytes, Threshold::read);
    assert_eq!(read(&encode(|body| Threshold::IRIS.write(body))), Ok(Threshold::IRIS));
    refused(read(&[0; 4]), "the threshold");
}

#[test]
fn an_enrolment_names_the_capture_at_fault() {
    let rng = &mut seeded(1);
    let eye = Eye::random(OPEN_IRIS, 0.8, rng);
    let enrolling = |eyes: &[&Eye]| {
        let captures: Vec<_> = eyes.iter().map(|eye| eye.template().into()).collect();
        enrol(&Modality::iris(), Threshold::IRIS, &captures, &mut seeded(0))
    };
    refused(enrolling(&[]), "captures is 0");
    refused(enrolling(&[&eye; 6]), "captures is 6, but must be from 1 to 5");
    refused(
        enrolling(&[&eye, &eye, &Eye::random(OPEN_IRIS, 0.8, rng)]),
        "capture 3: it doesn't match",
    );
    refused(enrolling(&[&eye, &eye.capture(9, 0.0, 0.8, rng)]), "capture 2: it doesn't match");
    refused(enrolling(&[&eye, &eye.capture(0, 0.0, 0.18, rng)]), "capture 2: less than 20%");
    refused(enrolling(&[&eye, &Eye::random([16, 200, 4], 0.8, rng)]), "200 columns");
    refused(enrolling(&[&Eye::random([16, 1024, 4], 0.8, rng)]), "bits in the iris code is 65536");
    refused(enrolling(&[&Eye::random([64, 16, 4], 0.8, rng)]), "columns in the iris code is 16");
    let mut blank = Eye::random(OPEN_IRIS, 1.0, rng);
    blank.code.fill(true);
    refused(enrolling(&[&blank]), "capture 1: it has too little detail");

    // A login clips this entry to 59, which leaves the cosine 59/(18·√128), or 0.2897.
    let spike = [face(&[&[1.0], &[0.0; 127][..]].concat())];
    let mut at = |least| enrol(&spike[0].modality(), Threshold::new(least).unwrap(), &spike, rng);
    assert!(at(0.289).is_ok());
    refused(at(0.29), "capture 1: it has too little detail");

    let faces = [(); 2].map(|()| face(&random_face(512, rng)));
    refused(
        enrol(&Modality::iris(), Threshold::IRIS, &faces, rng),
        "takes irises, and not embeddings",
    );
    refused(
        enrol(&faces[0].modality(), Threshold::IRIS, &faces, rng),
        "capture 2: it doesn't match",
    );
}

#[test]
fn a_probe_must_suit_its_enrolment() {
    let rng = &mut seeded(2);
    let mut eye = Eye::random([10, 128, 2], 1.0, rng);
    let versioned = |eye: &Eye| Capture::from(eye.template().with_version("v1").unwrap());
    let irises = Enrolled::new(&Modality::iris(), &[versioned(&eye)], rng);
    let encrypt = |to: &Enrolled, probe| to.device.encrypt(&probe, 1, &mut seeded(0));
    refused(encrypt(&irises, eye.template().into()), "no iris code version");
    refused(encrypt(&irises, versioned(&Eye::random([20, 64, 2], 1.0, rng))), "20 rows");
    refused(encrypt(&irises, face(&[1.0; 2560])), "takes irises");
    eye.mask[512..].fill(false);
    irises.login(&versioned(&eye), rng);
    eye.mask[0] = false;
    refused(encrypt(&irises, versioned(&eye)), "less than 20%");

    let capture = [face(&[1.0; 2560])];
    let faces = Enrolled::new(&capture[0].modality(), &capture, rng);
    refused(
        encrypt(&faces, face(&[1.0; 512])),
        "embeddings of 2560 numbers, and not embeddings of 512",
    );
    refused(encrypt(&faces, versioned(&eye)), "not irises");
    let proof = faces.encrypt(&capture[0], 1, rng).prove(&[0; 32]);
    assert!(matches!(
        irises.verifier.judge(&proof.hash(), &[0; 32], &proof),
        Err(Error::OtherShape)
    ));
    assert!(!Modality::iris().admits(&faces.verifier));
    assert!(!Modality::embedding(2560).unwrap().admits(&irises.verifier));
    assert!(!Modality::embedding(512).unwrap().admits(&faces.verifier));
}

#[test]
fn a_proof_serves_one_enrolment_one_ciphertext_and_one_coin() {
    let (rng, coin) = (&mut seeded(3), [1; 32]);
    let capture = [face(&random_face(128, rng))];
    let [ours, other] = [(); 2].map(|()| Enrolled::new(&capture[0].modality(), &capture, rng));
    let proof = ours.encrypt(&capture[0], 1, rng).prove(&coin);
    let hash = proof.hash();
    assert!(matches!(ours.verifier.judge(&hash, &coin, &proof), Ok(Judgement::Valid(_))));
    assert!(matches!(ours.verifier.judge(&hash, &[2; 32], &proof), Ok(Judgement::Invalid)));
    assert!(matches!(other.verifier.judge(&hash, &coin, &proof), Ok(Judgement::Invalid)));

    // The body is the shape, the salt, b, c, u, and last the 127 + 2 numbers of A and C.
    let body = encode(|body| proof.write(body));
    let (b, proved) = (5 + 32, body.len() - 4 * 129);
    let changed = |place: usize, change: fn(u32) -> u32| {
        let mut body = body.to_vec();
        let number = body[place..].first_chunk_mut().unwrap();
        *number = change(u32::from_le_bytes(*number)).to_le_bytes();
        Reader::parse(&body, Proof::read)
    };
    for place in [5, b, b + 4 * 128, b + 4 * 129, proved - 4] {
        let judgement = ours.verifier.judge(&hash, &coin, &changed(place, |n| n ^ 1).unwrap());
        assert!(matches!(judgement, Err(Error::OtherCiphertext)), "{place}");
    }
    for place in (proved..body.len()).step_by(4) {
        let judgement = ours.verifier.judge(&hash, &coin, &changed(place, |n| n ^ 1).unwrap());
        assert!(matches!(judgement, Ok(Judgement::Invalid)), "{place}");
    }
    for place in [b, b + 4 * 128, proved - 4, proved, body.len() - 4] {
        assert!(changed(place, |_| 1_073_692_672).is_ok());
        refused(changed(place, |_| 1_073_692_673), "not below the modulus");
        refused(changed(place, |_| u32::MAX), "not below the modulus");
    }
}

#[test]
fn the_largest_objects_are_stored_and_print_no_secret() {
    let rng = &mut seeded(4);
    let code: Vec<u8> = (0..4096).map(|_| rng.random()).collect();
    let layout = Layout::new(16, 512, 4).unwrap();
    let iris = Template::from_bits(layout, &code, &[0; 4096], MaskPolarity::OneIsNoise).unwrap();
    let iris = iris.with_version(&"v".repeat(255)).unwrap().into();
    let faces = Modality::embedding_with_mean(&[0.001; 4096]).unwrap();
    for (modality, capture) in [(Modality::iris(), iris), (faces, face(&random_face(4096, rng)))] {
        assert_eq!(stored(&modality), modality);
        let enrolled = Enrolled::new(&modality, std::slice::from_ref(&capture), rng);
        let (prover, cosines) = (enrolled.encrypt(&capture, 1, rng), enrolled.login(&capture, rng));
        let Enrolled { device, verifier } = &enrolled;
        let printed = format!("{device:?} {verifier:?} {capture:?} {prover:?} {cosines:?}");
        assert!(!printed.contains('['), "{printed}");
        stored(device);
        stored(verifier);
        stored(&prover.prove(&[0; 32]));
    }
}
