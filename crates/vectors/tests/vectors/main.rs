//! The library, against plaintext arithmetic. `crates/cli` tests the master file with processes.

#![cfg(test)]

mod budget;
mod hiding;
#[cfg(feature = "fs")]
mod master_file;
mod numbers;
mod streams;

use rand::SeedableRng;
use rand::rngs::StdRng;
use vectors::{Error, FunctionKeys, MasterKey, Options, PublicKey, Scheme};

const SCHEMES: [Scheme; 2] = [Scheme::Lattice, Scheme::Curve];

fn rng(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

fn setup(options: Options, rng: &mut StdRng) -> (PublicKey, MasterKey) {
    let master = MasterKey::new(options, rng).unwrap();
    (master.public_key().unwrap(), master)
}

fn encrypt(
    public: &PublicKey,
    rows: &[impl AsRef<[f64]>],
    rng: &mut StdRng,
) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    let mut encryptor = public.encryptor(&mut file, rng);
    rows.iter().try_for_each(|row| encryptor.push(row.as_ref()))?;
    assert_eq!(encryptor.finish()?, rows.len() as u64);
    Ok(file)
}

fn decrypt(keys: &FunctionKeys, file: &[u8]) -> Result<Vec<i64>, Error> {
    let results = keys.decrypt_all(file)?;
    assert_eq!(results.columns(), keys.count());
    Ok(results.units().to_vec())
}
