//! One program on two schemes: `cargo run --release --example inner_product`.
//!
//! A lab encrypts five measurements. An insurer's key opens their weighted score, and nothing else.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use fe_core::FixedPoint;
use fe_core::prelude::*;
use platform::console::{self, Result, say};
use serde_json::json;
use zeroize::Zeroizing;

const MEASUREMENTS: [f64; 5] = [5.4, 1.25, -0.8, 7.05, 3.6];
const WEIGHTS: [f64; 5] = [0.5, -2.0, 1.5, 0.1, 1.2];

/// The same encrypted inner product, on lattices and on an elliptic curve.
#[derive(Parser)]
struct Cli {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

struct Tour {
    score: f64,
    /// Of the public key, the ciphertext and the function key.
    bytes: [usize; 3],
    time: Duration,
}

fn tour<Scheme: InnerProduct>() -> Result<Tour> {
    let (rng, start) = (&mut rand::rng(), Instant::now());
    // Schemes work on integers: keep two decimals of the data and one of the weights.
    let (data, weights) = (FixedPoint::new(100)?, FixedPoint::new(10)?);
    let bounds = Bounds::new(MEASUREMENTS.len(), 1_000, 20)?;

    // The authority makes the keys, and sends one to the lab and one to the insurer.
    let (public, master) = Scheme::for_bounds(bounds)?.setup(rng);
    let for_lab = public.to_bytes();
    let for_insurer = Zeroizing::new(master.key_gen(&weights.encode_all(&WEIGHTS)?)?.to_bytes());

    // The lab encrypts.
    let public = Scheme::PublicKey::from_bytes(&for_lab)?;
    let sent = public.encrypt(&data.encode_all(&MEASUREMENTS)?, rng)?.to_bytes();

    // The insurer decrypts.
    let key = Scheme::FunctionKey::from_bytes(&for_insurer)?;
    let total = key.decrypt(&Scheme::Ciphertext::from_bytes(&sent)?)?;

    Ok(Tour {
        score: data.product(weights)?.decode(total),
        bytes: [for_lab.len(), sent.len(), for_insurer.len()],
        time: start.elapsed(),
    })
}

fn main() -> ExitCode {
    console::exit(run(&Cli::parse()).map(|()| ExitCode::SUCCESS))
}

fn run(cli: &Cli) -> Result<()> {
    rlwe_ipfe::Backend::requested()?;
    let tours =
        [("rlwe-ipfe", tour::<rlwe_ipfe::Params>()?), ("ec-mife", tour::<ec_mife::Params>()?)];
    let plaintext: f64 = MEASUREMENTS.iter().zip(WEIGHTS).map(|(x, y)| x * y).sum();
    if cli.json {
        let schemes = tours.map(|(name, Tour { score, bytes, time })| {
            json!({
                "scheme": name,
                "result": score,
                "public_key_bytes": bytes[0],
                "ciphertext_bytes": bytes[1],
                "function_key_bytes": bytes[2],
                "ms": time.as_secs_f64() * 1e3,
            })
        });
        return say(
            json!({"x": MEASUREMENTS, "y": WEIGHTS, "plaintext": plaintext, "schemes": schemes}),
        );
    }
    say(format!("The lab saw its measurements:  {MEASUREMENTS:?}"))?;
    say(format!("The insurer saw its weights:   {WEIGHTS:?}, a ciphertext and the score\n"))?;
    say("            Score   Public key   Ciphertext   Function key        Time")?;
    say(format!("plaintext  {plaintext:>6.3}"))?;
    for (name, Tour { score, bytes: [public, ciphertext, key], time }) in tours {
        say(format!(
            "{name:<9}  {score:>6.3}  {public:>9} B  {ciphertext:>9} B  {key:>11} B  {time:>10.1?}"
        ))?;
    }
    Ok(())
}
