//! `biometric::cosine`: an enrolment and a login, on both sides.

use biometric::cosine::{Capture, Embedding, Judgement, Modality, Threshold, enrol};
use biometric::{Layout, MaskPolarity, Template};
use fe_core::rand_core::Rng as _;

use crate::flow::{Result, Rng, publish, reload, reveal, secret};

const COIN: [u8; 32] = [7; 32];

pub(crate) fn iris() -> Result {
    let (layout, mut code) = (Layout::OPEN_IRIS, [0; 2048]);
    Rng::secret().fill_bytes(&mut code);
    let eye = Template::from_bits(layout, &code, &secret(&[0x10; 2048]), MaskPolarity::OneIsNoise)?;
    both_sides(&Modality::iris(), eye.into())
}

pub(crate) fn embedding() -> Result {
    // Floats of every size and sign, with a zero and a subnormal one.
    let mut face: Vec<f32> = (0..300).map(|i| (i * i % 23 - 11) as f32).collect();
    face[..2].copy_from_slice(&[0.0, 1e-40]);
    let modality = Modality::embedding_with_mean(&[0.01; 300])?;
    both_sides(&modality, Embedding::from_f32(&secret(&face))?.into())
}

fn both_sides(modality: &Modality, capture: Capture) -> Result {
    let (rng, captures) = (&mut Rng::secret(), [capture.clone(), capture.clone()]);
    let (device, verifier) = enrol(modality, Threshold::IRIS, &captures, rng)?;
    let (device, verifier) = (reload(&device)?, reload(&verifier)?);

    let prover = device.encrypt(&capture, 1, rng)?;
    let hash = reveal(&[prover.hash()])[0];
    let proof = publish(&prover.prove(&COIN))?;

    let Judgement::Valid(cosines) = verifier.judge(&hash, &COIN, &proof)? else {
        return Err("the proof is invalid".into());
    };
    assert_eq!(reveal(&[cosines.reach(Threshold::IRIS)]), [true]);
    Ok(())
}
