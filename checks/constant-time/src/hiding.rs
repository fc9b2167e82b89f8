//! `fh-ipfe`, and `vectors` over it. The weights are secret, as are the data and every key.

use std::convert::Infallible;

use fh_ipfe::prelude::*;
use fh_ipfe::{MasterKey, Mode, Params, multi_client};

use crate::flow::{Result, Rng, publish, reload, reveal, searched, secret};

pub(crate) fn secret_weights() -> Result {
    for mode in [Mode::Compact, Mode::Padded] {
        one_owner(mode)?;
    }
    only_the_vectors_are_secret()?;
    several_clients()?;
    real_numbers()
}

fn one_owner(mode: Mode) -> Result {
    let rng = &mut Rng::secret();
    let params = Params::new(Bounds::new(3, 9, 9)?)?.with_mode(mode).with_norms(10, 10)?;
    let master = reload(&MasterKey::generate(params, rng))?;
    let (x, y) = (secret(&[3, -4, 0]), secret(&[-1, 0, 9]));
    let key = reload(&master.key_gen(&y, rng)?)?;
    // The padded key has enough points to be paired in lanes, where the backend has them.
    let single = publish(&master.encrypt(&x, rng)?)?;
    assert_eq!(searched(|| key.decrypt(&single))?, -3);

    // A search packs its records, and prepares its key.
    let packed = publish(&master.encrypt_batch(&[&x, &y], rng)?[0])?;
    assert_eq!(searched(|| key.decrypt_batch(&[packed, single]))?, [-3, 82, -3]);
    Ok(())
}

/// With all else public, `publish` fails unless it is the vector that reaches the output.
fn only_the_vectors_are_secret() -> Result {
    let rng = &mut Rng::public();
    let master = MasterKey::generate(Params::new(Bounds::new(2, 9, 9)?)?, rng);
    let key = publish(&master.key_gen_batch(&[secret(&[0, -9])], rng)?[0])?;
    assert_eq!(key.decrypt(&publish(&master.encrypt(&secret(&[5, 2]), rng)?)?)?, -18);
    Ok(())
}

fn several_clients() -> Result {
    let rng = &mut Rng::secret();
    let params = multi_client::Params::new(2, Bounds::new(2, 9, 9)?)?;
    let (master, clients) = multi_client::MasterKey::generate(params, rng);
    let key = reload(&reload(&master)?.key_gen(&[secret(&[1, -2]), secret(&[0, 3])], rng)?)?;
    let (x, save) = (secret(&[4, -5]), |_: &_| Ok::<_, Infallible>(()));
    let mut round = Vec::new();
    for client in &clients {
        let mut client = reload(client)?;
        client.encrypt(1, &x, save, rng)?;
        // Sending it again compares the vector with the saved fingerprint.
        round.push(publish(&reload(&client)?.encrypt(1, &x, save, rng)?)?);
    }
    assert_eq!(searched(|| key.decrypt(&round))?, -1);
    Ok(())
}

fn real_numbers() -> Result {
    let rng = &mut Rng::secret();
    let options = vectors::Options::new(2, 1.0, 1.0).with_decimals(1);
    let options = options.with_scheme(vectors::Scheme::Hiding);
    let mut master = reload(&vectors::MasterKey::new(options, rng)?)?;
    // Loading compares the bound on the error, which would be a leak if the weights reached it.
    let keys = reload(&master.key_gen(&[secret(&[0.51, -1.0])], rng)?)?;

    let (master, mut file) = (reload(&master)?, Vec::new());
    let mut encryptor = master.encryptor(&mut file, rng)?;
    encryptor.push(&secret(&[0.2, 0.29]))?;
    encryptor.finish()?;
    let file = reveal(&file);
    let results = searched(|| keys.decrypt(&file[..]).next()).ok_or("no block")??;
    assert_eq!(results.units(), [10 - 30]);
    Ok(())
}
