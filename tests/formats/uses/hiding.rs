use std::convert::Infallible;

use fe_core::prelude::*;
use fh_ipfe::{FunctionKey, MasterKey, Mode, Params, multi_client};

use super::same;
use crate::harness::golden::{bytes, load};

/// Each key is for (3, −1). Keys and ciphertexts are random, so what pins the secrets that a seed
/// expands to is that new ones work with old ones.
#[test]
fn old_and_new_keys_open_old_and_new_ciphertexts() {
    let (rng, compact) = (&mut rand::rng(), Params::new(Bounds::new(2, 9, 9).unwrap()).unwrap());
    let padded = compact.with_mode(Mode::Padded).with_norms(6, 4).unwrap();
    // The records are (5, −2), and in the padded mode also (−4, 4).
    for (mode, params, scores) in [("compact", compact, &[17][..]), ("padded", padded, &[17, -16])]
    {
        let name = |object: &str| format!("fh/{mode}_{object}");
        same(&name("params"), &params);
        let (master, old): (MasterKey, FunctionKey) =
            (load(&name("master_key")), load(&name("function_key")));
        for key in [&old, &master.key_gen(&[3, -1], rng).unwrap()] {
            assert_eq!(key.decrypt_batch(&[load(&name("ciphertext"))]).unwrap(), scores);
        }
        assert_eq!(old.decrypt(&master.encrypt(&[1, 5], rng).unwrap()), Ok(-2));
    }
}

/// In round 7 the clients sent (5, −2) and (1, 4). The key is for (3, −1) and (0, 2).
#[test]
fn an_old_client_repeats_its_round_and_nothing_else() {
    let (rng, save) = (&mut rand::rng(), |_: &_| Ok::<_, Infallible>(()));
    let master: multi_client::MasterKey = load("fh/clients_master_key");
    let mut client: multi_client::Client = load("fh/client_1");
    assert!(client.encrypt(7, &[1, 5], save, rng).is_err());
    let again = client.encrypt(7, &[1, 4], save, rng).unwrap();
    same("fh/client_1", &client);

    for key in [load("fh/clients_function_key"), master.key_gen(&[[3, -1], [0, 2]], rng).unwrap()] {
        for second in [load("fh/client_1_ciphertext"), again.clone()] {
            assert_eq!(key.decrypt(&[load("fh/client_0_ciphertext"), second]), Ok(25));
        }
    }
}

/// The rows are (0.25, −1.234) and (−1.5, 0.01), and one of two keys was made, for (2, −0.5).
#[test]
fn vectors_with_secret_weights() {
    let (rng, file) = (&mut rand::rng(), bytes("vectors/hiding_ciphertexts"));
    let mut master: vectors::MasterKey = load("vectors/hiding_master_key");
    for keys in [load("vectors/hiding_function_keys"), master.key_gen(&[[2.0, -0.5]], rng).unwrap()]
    {
        let results = keys.decrypt(&file[..]).next().unwrap().unwrap();
        assert_eq!(results.units(), [11_150, -30_050]);
    }
    let refused = master.key_gen(&[[2.0, -0.5]], rng);
    assert!(matches!(refused, Err(vectors::Error::OverBudget { used: 2, max_keys: 2, .. })));
}
