//! The iris protocol of Adhikary and Karmakar, "A Fast RLWE-Based IPFE Library and its Application
//! to Privacy-Preserving Biometric Authentication": its Figure 8 as printed, on the parameters of
//! its Table 7, timed as in its Table 8.
//!
//! Don't deploy this: a dishonest client passes it with no iris. The `biometric` crate mends that.

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use platform::console::{self, Result, say};
use rand::RngExt;
use rand::rngs::ThreadRng;
use rlwe_ipfe::prelude::*;
use rlwe_ipfe::{Backend, Error, Params, Preset};
use serde_json::json;

const BITS: usize = 2048;
/// τ and η, which the paper leaves open.
const MAX_DISTANCE: f64 = 0.35;
const MIN_OVERLAP: i64 = 400;
const STEPS: [&str; 4] = ["setup", "key_gen", "encrypt", "decrypt"];

/// Runs the paper's iris protocol on a synthetic eye, and prints its Table 8.
#[derive(Parser)]
struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// A feature vector, and the mask of its valid bits.
struct Iris {
    code: Vec<bool>,
    mask: Vec<bool>,
}

struct Login {
    distance: f64,
    accepted: bool,
    /// In the order of `STEPS`.
    milliseconds: [f64; 4],
    public_key_bytes: u64,
    ciphertext_bytes: u64,
}

fn main() -> ExitCode {
    console::exit(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<ExitCode> {
    console::check_backend()?;
    let rng = &mut rand::rng();
    let enrolled = Iris { code: random_bits(0.5, rng), mask: random_bits(0.85, rng) };
    let probe =
        Iris { code: xor(&enrolled.code, &random_bits(0.2, rng)), mask: random_bits(0.85, rng) };
    let valid = and(&enrolled.mask, &probe.mask);
    let plaintext = count(&and(&xor(&enrolled.code, &probe.code), &valid)) / count(&valid);

    let mut logins = Vec::new();
    for (level, preset) in
        [("Standard", Preset::BiometricStandard), ("High", Preset::BiometricHigh)]
    {
        logins.push((level, figure_8(&Params::preset(preset), &enrolled, &probe, rng)?));
    }
    if arguments.json {
        print_json(&logins, plaintext)?;
    } else {
        print_table(&logins, plaintext)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The letters are the paper's steps.
fn figure_8(
    params: &Params,
    enrolled: &Iris,
    probe: &Iris,
    rng: &mut ThreadRng,
) -> Result<Login, Error> {
    // Enrolment: the client keeps two pads, and the server keeps S and T.
    let (code_pad, mask_pad) = (random_bits(0.5, rng), random_bits(0.5, rng));
    let (s, t) = (xor(&enrolled.code, &code_pad), xor(&enrolled.mask, &mask_pad));

    // (a) The key server makes two setups for each login.
    let ([(public_1, master_1), (public_2, master_2)], setup) =
        timed(|| [(); 2].map(|()| params.setup(rng)));

    // (b) to (d) The client gets T, and encrypts its padded code and the joint mask.
    let joint = and(&xor(&t, &mask_pad), &probe.mask);
    let x_2: Vec<i64> = joint.into_iter().map(i64::from).collect();
    let x_1: Vec<i64> =
        signs(&xor(&probe.code, &code_pad)).iter().zip(&x_2).map(|(r, m)| r * m).collect();
    let ((ct_1, ct_2), encrypt) =
        timed(|| (public_1.encrypt(&x_1, rng), public_2.encrypt(&x_2, rng)));
    let (ct_1, ct_2) = (ct_1?, ct_2?);

    // (e) and (f) The server asks for the keys of S̃ and of all ones.
    let ((key_1, key_2), key_gen) =
        timed(|| (master_1.key_gen(&signs(&s)), master_2.key_gen(&[1; BITS])));
    let (key_1, key_2) = (key_1?, key_2?);

    // (g) to (i) The server decrypts and decides.
    let ((d_1, d_2), decrypt) = timed(|| (key_1.decrypt(&ct_1), key_2.decrypt(&ct_2)));
    let (d_1, d_2) = (d_1?, d_2?);
    let distance = (d_2 - d_1) as f64 / (2 * d_2) as f64;
    Ok(Login {
        distance,
        accepted: distance < MAX_DISTANCE && d_2 > MIN_OVERLAP,
        milliseconds: [setup, key_gen, encrypt, decrypt],
        public_key_bytes: public_1.stored_len() + public_2.stored_len(),
        ciphertext_bytes: ct_1.stored_len() + ct_2.stored_len(),
    })
}

fn print_table(logins: &[(&str, Login)], plaintext: f64) -> Result<()> {
    let backend = Backend::chosen();
    say(format_args!("The paper's protocol on a synthetic eye, with the {backend} backend."))?;
    say("The server sees only padded bits, two ciphertexts and their two inner products.\n")?;
    for (level, login) in logins {
        say(format_args!(
            "{level:<9} distance {:.4} (plaintext {plaintext:.4}): {}; {} MB of public keys down, {} KB up",
            login.distance,
            if login.accepted { "accepted" } else { "rejected" },
            login.public_key_bytes / 1_000_000,
            login.ciphertext_bytes / 1000,
        ))?;
    }
    say("\nTable 8, in ms    Setup   KeyGen  Encrypt  Decrypt")?;
    for (level, login) in logins {
        let times = login.milliseconds.map(|time| format!("{time:>9.2}")).concat();
        say(format_args!("{level:<14}{times}"))?;
    }
    Ok(())
}

fn print_json(logins: &[(&str, Login)], plaintext: f64) -> Result<()> {
    let levels = logins.iter().map(|(level, login)| {
        let times = STEPS.into_iter().zip(login.milliseconds);
        json!({
            "level": level,
            "accepted": login.accepted,
            "distance": login.distance,
            "milliseconds": times.collect::<serde_json::Value>(),
            "public_key_bytes": login.public_key_bytes,
            "ciphertext_bytes": login.ciphertext_bytes,
        })
    });
    let (levels, backend) = (levels.collect::<Vec<_>>(), Backend::chosen().name());
    say(json!({"levels": levels, "plaintext_distance": plaintext, "backend": backend}))
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1000.0)
}

fn random_bits(share_of_ones: f64, rng: &mut ThreadRng) -> Vec<bool> {
    (0..BITS).map(|_| rng.random_bool(share_of_ones)).collect()
}

fn xor(a: &[bool], b: &[bool]) -> Vec<bool> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

fn and(a: &[bool], b: &[bool]) -> Vec<bool> {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

fn count(bits: &[bool]) -> f64 {
    bits.iter().map(|&bit| f64::from(bit)).sum()
}

/// The paper's tilde: 0 becomes 1, and 1 becomes −1.
fn signs(bits: &[bool]) -> Vec<i64> {
    bits.iter().map(|&bit| 1 - 2 * i64::from(bit)).collect()
}
