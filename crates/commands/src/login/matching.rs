//! One enrolment and one login, with the device and the server in one process.

use std::fmt;
use std::path::PathBuf;

use biometric::cosine::{self, Device, Judgement, Proof, Threshold, Verifier};
use biometric::prelude::*;
use platform::console::{InFile, Result};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use super::captures::{self, name_capture, read_capture, read_captures};

// Not a doc comment, which clap would take for the description of the whole command.
#[allow(missing_docs)]
#[derive(Debug, clap::Args)]
pub struct MatchArguments {
    /// One to five captures of a person: iris templates in JSON, or embeddings in .npy
    #[arg(long, value_name = "CAPTURE", num_args = 1.., required = true)]
    enrol: Vec<PathBuf>,
    /// The capture that tries to log in
    #[arg(long, value_name = "CAPTURE")]
    probe: PathBuf,
    /// The least cosine that is accepted: 0.2 for irises, and with no default for embeddings
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    threshold: Option<f64>,
    /// The mean of the model's embeddings, each scaled to length 1, in .npy
    #[arg(long, value_name = "FILE")]
    mean: Option<PathBuf>,
}

/// How a login went. It displays as text for people.
#[derive(Debug)]
pub struct Match {
    accepted: bool,
    threshold: Threshold,
    shift: i32,
    cosine: f64,
    /// The counter, the hash, the coin and the proof, with no signature or seal.
    message_bytes: usize,
    device_bytes: usize,
}

/// Enrols and logs in. Everything that passes between the two sides goes as bytes.
///
/// # Errors
///
/// Bad input. Nothing is stored, so it is safe to try again.
pub fn run_match(arguments: &MatchArguments) -> Result<Match> {
    let MatchArguments { enrol, probe, threshold, mean } = arguments;
    let (captures, capture) = (read_captures(enrol)?, read_capture(probe)?);
    let modality = captures::modality(mean.as_deref(), captures.first().unwrap_or(&capture))?;
    let threshold = (threshold.map(Threshold::new).transpose()?)
        .or(modality.default_threshold())
        .ok_or("embeddings need --threshold, which depends on their model; `keyhole login rates` helps to choose it")?;

    let rng = &mut rand::rng();
    let (device, verifier) = cosine::enrol(&modality, threshold, &captures, rng)
        .map_err(|error| name_capture(error, enrol))?;
    let stored = Zeroizing::new(device.to_bytes());
    let verifier = Verifier::from_bytes(&Zeroizing::new(verifier.to_bytes()))?;

    let (device, counter) = (Device::from_bytes(&stored)?, 1);
    let prover = device.encrypt(&capture, counter, rng).in_file(probe)?;
    let (hash, coin) = (prover.hash(), rand::random());
    let proof = prover.prove(&coin).to_bytes();
    let Judgement::Valid(cosines) = verifier.judge(&hash, &coin, &Proof::from_bytes(&proof)?)?
    else {
        return Err("the device's proof is invalid, which is a fault in Keyhole".into());
    };
    let (shift, cosine) = cosines.best();
    Ok(Match {
        accepted: cosines.reach(threshold),
        threshold,
        shift,
        cosine,
        message_bytes: size_of_val(&counter) + hash.len() + coin.len() + proof.len(),
        device_bytes: stored.len(),
    })
}

impl Match {
    /// Whether the probe reached the threshold.
    pub fn accepted(&self) -> bool {
        self.accepted
    }

    /// The result, for scripts.
    pub fn json(&self) -> Value {
        json!({
            "accepted": self.accepted,
            "cosine": self.rounded_cosine(),
            "shift": self.shift,
            "threshold": self.threshold.cosine(),
            "message_bytes": self.message_bytes,
            "device_bytes": self.device_bytes,
        })
    }

    /// Rounded down, so that a rejected cosine never prints as the threshold.
    fn rounded_cosine(&self) -> f64 {
        (self.cosine * 1e4).floor() / 1e4
    }
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { threshold, shift, message_bytes, device_bytes, .. } = self;
        let verdict = if self.accepted { "Accepted" } else { "Rejected" };
        let cosine = self.rounded_cosine();
        writeln!(
            f,
            "{verdict}: the cosine is {cosine:.4} at shift {shift}, and the threshold is {threshold}."
        )?;
        writeln!(f, "The device keeps {device_bytes} bytes, and the login sent {message_bytes}.")?;
        write!(f, "This login is experimental: it has no proof of security and no outside review.")
    }
}
