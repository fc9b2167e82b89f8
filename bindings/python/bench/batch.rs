//! The Rust side of `batch.py`: the same calls, from floats in memory to results in memory.
//!
//! It takes the scheme and the number of rows, and prints the seconds of Encrypt and of Decrypt.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rand::RngExt;
use vectors::{MasterKey, Options, Scheme};

const LENGTH: usize = 384;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, scheme, rows] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: batch lattice|curve|hiding ROWS".into());
    };
    let schemes = [Scheme::Lattice, Scheme::Curve, Scheme::Hiding];
    let scheme =
        schemes.into_iter().find(|it| it.to_string() == *scheme).ok_or("no such scheme")?;
    let rng = &mut rand::rng();
    let data: Vec<f64> =
        (0..rows.parse::<usize>()? * LENGTH).map(|_| rng.random_range(-0.1..0.1)).collect();
    let mut master =
        MasterKey::new(Options::new(LENGTH, 1.0, 1.0).with_decimals(3).with_scheme(scheme), rng)?;
    let (public, key) = (master.public_key().ok(), master.key_gen(&[&data[..LENGTH]], rng)?);

    // The first pass builds tables, as it does in Python.
    for _ in 0..2 {
        let (start, mut bytes) = (Instant::now(), Vec::new());
        let mut encryptor = match &public {
            Some(public) => public.encryptor(&mut bytes, rng),
            None => master.encryptor(&mut bytes, rng)?,
        };
        data.chunks(LENGTH).try_for_each(|row| encryptor.push(row))?;
        encryptor.finish()?;
        let (encrypt, start, mut results) = (start.elapsed(), Instant::now(), Vec::new());
        for block in key.decrypt(&bytes[..]) {
            results.extend(block?.to_floats());
        }
        black_box(results);
        println!("{} {}", encrypt.as_secs_f64(), start.elapsed().as_secs_f64());
    }
    Ok(())
}
