use vectors::{Error, FunctionKeys, MasterKey, PublicKey};

use super::same;
use crate::harness::golden::{bytes, load};

fn decrypt(keys: &FunctionKeys, file: &[u8]) -> Vec<i64> {
    keys.decrypt(file).flat_map(|results| results.unwrap().units().to_vec()).collect()
}

/// Each golden is of two rows of data and of one of weights, which has used the budget.
fn check(scheme: &str, data: [f64; 2], weights: [f64; 2], results: [i64; 2]) {
    let (name, rng) = (|object: &str| format!("vectors/{scheme}_{object}"), &mut rand::rng());
    let (mut master, keys): (MasterKey, FunctionKeys) =
        (load(&name("master_key")), load(&name("function_keys")));
    assert_eq!(decrypt(&keys, &bytes(&name("ciphertexts"))), results);

    same(&name("public_key"), &master.public_key().unwrap());
    same(&name("function_keys"), &master.key_gen(&[weights], rng).unwrap());
    same(&name("master_key"), &master);
    let refused = master.key_gen(&[[0.0, 1.0]], rng);
    assert!(matches!(refused, Err(Error::OverBudget { used: 1, max_keys: 1, .. })));

    let (public, mut file) = (load::<PublicKey>(&name("public_key")), Vec::new());
    let mut encryptor = public.encryptor(&mut file, rng);
    encryptor.push(&data).unwrap();
    encryptor.finish().unwrap();
    assert_eq!(decrypt(&keys, &file), results[..1]);
}

#[test]
fn whole_numbers_on_the_lattice() {
    // The second row is (−3, 3).
    check("lattice", [3.0, -2.0], [2.0, -1.0], [8, -9]);
}

#[test]
fn two_decimals_on_the_curve() {
    // The second row is (−1.5, 0.01).
    check("curve", [0.25, -1.234], [2.0, -0.5], [11_150, -30_050]);
}
