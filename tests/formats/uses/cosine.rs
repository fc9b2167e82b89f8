use biometric::cosine::{
    Capture, Device, Embedding, Judgement, Modality, Proof, Threshold, Verifier, enrol,
};
use biometric::{Layout, MaskPolarity, Template};
use sha2::{Digest, Sha256};

use super::same;
use crate::harness::golden::{Constant, load};

const COIN: [u8; 32] = [7; 32];

/// 8 rows of 72 columns of 4 bits, which is a block and a part of one, turned by `pairs` of columns.
fn iris(pairs: usize) -> Capture {
    let mut code: Vec<u8> = (0..9u8).flat_map(|block| Sha256::digest([block])).collect();
    code.chunks_mut(36).for_each(|row| row.rotate_right(pairs));
    let layout = Layout::new(8, 72, 4).unwrap();
    let iris = Template::from_bits(layout, &code, &[0xf7; 288], MaskPolarity::OneIsValid).unwrap();
    iris.with_version("v0.1").unwrap().into()
}

fn face(offset: i32) -> Capture {
    let values: Vec<_> = (0..128).map(|i| f64::from(i * i % 23 - 11 + i % 2 * offset)).collect();
    Embedding::new(&values).unwrap().into()
}

/// The best shift, and its cosine in millionths.
fn judge(verifier: &Verifier, proof: &Proof) -> (i32, i32) {
    let Judgement::Valid(cosines) = verifier.judge(&proof.hash(), &COIN, proof).unwrap() else {
        panic!("the proof is invalid");
    };
    (cosines.best().0, (cosines.best().1 * 1e6) as i32)
}

/// Every backend must make these very bytes.
fn check(name: &str, modality: &Modality, enrolled: &[Capture], probe: &Capture) -> (i32, i32) {
    let name = |object: &str| format!("cosine/{name}_{object}");
    let (device, verifier) = enrol(modality, Threshold::IRIS, enrolled, &mut Constant).unwrap();
    same(&name("modality"), modality);
    same(&name("device"), &device);
    same(&name("verifier"), &verifier);

    let (device, verifier): (Device, Verifier) = (load(&name("device")), load(&name("verifier")));
    assert!(load::<Modality>(&name("modality")).admits(&verifier));
    let prover = device.encrypt(probe, 1, &mut Constant).unwrap();
    same(&name("proof"), &prover.prove(&COIN));
    judge(&verifier, &load(&name("proof")))
}

#[test]
fn an_iris_from_two_captures() {
    assert_eq!(check("iris", &Modality::iris(), &[iris(0), iris(1)], &iris(2)), (4, 914_674));
}

#[test]
fn a_face_less_its_mean() {
    let modality = Modality::embedding_with_mean(&[0.01; 128]).unwrap();
    assert_eq!(check("face", &modality, &[face(0)], &face(9)), (0, 601_746));
}
