//! The experimental cosine login, on a made-up iris and a made-up face, with both sides in one process.
//!
//! It shows the mathematics alone. `keyhole-login-service` adds the signatures, the seals and the
//! account's rules, which a deployment can't do without.

use std::process::ExitCode;
use std::time::Instant;

use biometric::cosine::{self, Capture, Device, Embedding, Judgement, Proof, Threshold};
use biometric::prelude::*;
use biometric::{Layout, MaskPolarity, Template};
use platform::console::{self, Result, say};
use rand::{random, random_bool, random_range};
use zeroize::Zeroizing;

fn main() -> ExitCode {
    console::exit(run().map(|()| ExitCode::SUCCESS))
}

fn run() -> Result<()> {
    console::check_backend()?;
    say("The cosine login is experimental: it has no proof of security and no outside review.")?;

    say("\nAn iris of 16,384 bits, enrolled from three captures")?;
    let eye = random();
    let enrolled = [iris(&eye, 0)?, iris(&eye, -1)?, iris(&eye, 1)?];
    demonstrate(&enrolled, Threshold::IRIS, &iris(&eye, 2)?, &iris(&random(), 0)?)?;

    say("\nA face of 512 numbers, enrolled from one capture")?;
    let [person, stranger] = [(); 2].map(|()| std::array::from_fn(|_| random_range(-1.0..1.0)));
    demonstrate(&[face(&person)?], Threshold::new(0.4)?, &face(&person)?, &face(&stranger)?)
}

fn demonstrate(
    enrolled: &[Capture],
    threshold: Threshold,
    owner: &Capture,
    stranger: &Capture,
) -> Result<()> {
    let rng = &mut rand::rng();
    let (device, verifier) = cosine::enrol(&owner.modality(), threshold, enrolled, rng)?;
    let stored = Zeroizing::new(device.to_bytes());
    let (device_len, server_len) = (stored.len(), verifier.stored_len());
    say(format!("  The device keeps {device_len} bytes, and the server {server_len}."))?;

    for (counter, (who, capture)) in (1..).zip([("The owner", owner), ("A stranger", stranger)]) {
        let start = Instant::now();
        // 1. The device encrypts its probe, and sends the hash.
        let device = Device::from_bytes(&stored)?;
        let prover = device.encrypt(capture, counter, rng)?;
        let hash = prover.hash();
        // 2. Only then does the server toss its coin.
        let coin = random();
        // 3. The device proves that its probe is short and in range.
        let message = prover.prove(&coin).to_bytes();
        // 4. The server checks the proof, and opens the cosines.
        let cosines = match verifier.judge(&hash, &coin, &Proof::from_bytes(&message)?)? {
            Judgement::Valid(cosines) => cosines,
            Judgement::Invalid => return Err("a server would now revoke the enrolment".into()),
        };
        let verdict = if cosines.reach(threshold) { "accepted" } else { "rejected" };
        let ((shift, cosine), len, time) = (cosines.best(), message.len(), start.elapsed());
        say(format!(
            "  {who} is {verdict}: cosine {cosine:.2} at shift {shift}, threshold {threshold}. {len} bytes, {time:.1?}."
        ))?;
    }
    Ok(())
}

/// A capture of `eye`, turned by `shift` pairs of columns, with some bits wrong and some masked.
fn iris(eye: &[u8; 2048], shift: i32) -> Result<Capture> {
    let bits = |share| (0..8).fold(0, |byte, _| byte << 1 | u8::from(random_bool(share)));
    let mut code = eye.map(|byte| byte ^ bits(0.15));
    // A row is 128 bytes, of two columns each.
    code.chunks_mut(128).for_each(|row| row.rotate_right(shift.rem_euclid(128) as usize));
    let mask = eye.map(|_| bits(0.8));
    Ok(Template::from_bits(Layout::OPEN_IRIS, &code, &mask, MaskPolarity::OneIsValid)?.into())
}

fn face(person: &[f32; 512]) -> Result<Capture> {
    Ok(Embedding::from_f32(&person.map(|value| value + random_range(-0.6..0.6)))?.into())
}
