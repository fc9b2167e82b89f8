//! Several clients.

use std::convert::Infallible;

use fe_core::conformance::{forge, mend_checksum, stored};
use fh_ipfe::multi_client::{Ciphertext, Client, Error, FunctionKey, MasterKey, Params};
use fh_ipfe::{Bounds, StoreError, Stored};
use rand::rngs::StdRng;

use crate::{HEADER_LEN, inner_product, random_vector, rng};

/// Three clients, each with two values within ±10 and weights within ±5.
fn setup(rng: &mut StdRng) -> (MasterKey, Vec<Client>) {
    MasterKey::generate(Params::new(3, Bounds::new(2, 10, 5).unwrap()).unwrap(), rng)
}

fn encrypt(
    client: &mut Client,
    round: u64,
    x: &[i64],
    rng: &mut StdRng,
) -> Result<Ciphertext, Error> {
    let sent = client.encrypt(round, x, |_| Ok::<_, Infallible>(()), rng);
    sent.map_err(|error| error.refusal().unwrap())
}

fn round(clients: &mut [Client], round: u64, x: &[i64], rng: &mut StdRng) -> Vec<Ciphertext> {
    let each = clients.iter_mut().zip(x.chunks(2));
    each.map(|(client, x)| encrypt(client, round, x, rng).unwrap()).collect()
}

fn key(master: &MasterKey, y: &[i64], rng: &mut StdRng) -> FunctionKey {
    master.key_gen(&y.chunks(2).collect::<Vec<_>>(), rng).unwrap()
}

#[test]
fn a_key_opens_the_weighted_sum_of_each_round() {
    let rng = &mut rng(1);
    let (master, mut clients) = setup(rng);
    let mut edges =
        |bound| [vec![0; 6], vec![bound; 6], vec![-bound; 6], random_vector(6, bound, rng)];
    let (inputs, weights) = (edges(10), edges(5));
    let rounds: Vec<_> = (0..).zip(&inputs).map(|(i, x)| round(&mut clients, i, x, rng)).collect();
    for y in &weights {
        let key = key(&master, y, rng);
        for (x, mut round) in inputs.iter().zip(rounds.clone()) {
            assert_eq!(key.decrypt(&round), Ok(inner_product(x, y)));
            key.prepare();
            round.rotate_left(1);
            assert_eq!(key.decrypt(&round), Ok(inner_product(x, y)));
        }
    }
}

#[test]
fn every_object_survives_its_stored_form() {
    let rng = &mut rng(1);
    let (master, mut clients) = setup(rng);
    clients[2] = stored(&clients[2]);
    let mut sent = round(&mut clients, 7, &[1, 2, 3, 4, 5, 6], rng);
    sent[1] = stored(&sent[1]);
    assert_eq!((sent[1].client(), sent[1].round()), (1, 7));
    assert_eq!(stored(&clients[0]).last_round(), Some(7));
    assert_eq!(stored(&key(&stored(&master), &[1, 0, 0, -1, 5, 5], rng)).decrypt(&sent), Ok(52));
}

#[test]
fn a_round_must_be_whole_and_unmixed() {
    let rng = &mut rng(1);
    let (master, mut clients) = setup(rng);
    // A weight of zero doesn't excuse a client.
    let key = key(&master, &[1, 1, 0, 0, 1, 1], rng);
    let [first, second] = [1, 2].map(|number| round(&mut clients, number, &[1; 6], rng));
    let foreign = round(&mut setup(rng).1, 1, &[1; 6], rng);
    let open =
        |round: &[&Ciphertext]| key.decrypt(&round.iter().copied().cloned().collect::<Vec<_>>());
    let (a, b, c) = (&first[0], &first[1], &first[2]);

    assert_eq!(open(&[a, b, c]), Ok(4));
    assert!(matches!(open(&[]), Err(Error::MissingClient { client: 0, .. })));
    assert!(matches!(open(&[a, c]), Err(Error::MissingClient { client: 1, .. })));
    assert!(matches!(open(&[a, c, c]), Err(Error::RepeatedClient { client: 2, .. })));
    assert!(matches!(
        open(&[a, &second[1], c]),
        Err(Error::MixedRounds { client: 1, expected: 1, found: 2, .. })
    ));
    let foreign_setup = fh_ipfe::Error::ForeignSetup { object: "ciphertext" };
    assert_eq!(open(&[a, &foreign[1], c]), Err(foreign_setup.into()));
    let unknown = forge(c, HEADER_LEN, &[3]).unwrap();
    assert!(matches!(open(&[a, b, &unknown]), Err(Error::Scheme(fh_ipfe::Error::Format(_)))));

    // The points are bound to their round and their client, whatever the header says.
    let no_result = Err(fh_ipfe::Error::NotInInterval { min: -300, max: 300 }.into());
    assert_eq!(open(&[a, &forge(&second[1], HEADER_LEN + 4, &[1]).unwrap(), c]), no_result);
    assert_eq!(open(&[a, &forge(c, HEADER_LEN, &[1]).unwrap(), c]), no_result);
}

#[test]
fn the_parts_of_two_keys_do_not_combine() {
    let rng = &mut rng(1);
    let (master, mut clients) = setup(rng);
    let sent = round(&mut clients, 1, &[1; 6], rng);
    let [mut first, second] = [(); 2].map(|()| key(&master, &[1; 6], rng).to_bytes());
    let last_part = first.len() - crate::CHECKSUM_LEN - 5 * 96;
    first[last_part..].copy_from_slice(&second[last_part..]);
    mend_checksum(&mut first);
    let found = FunctionKey::from_bytes(&first).unwrap().decrypt(&sent);
    assert!(matches!(found, Err(Error::Scheme(fh_ipfe::Error::NotInInterval { .. }))));
}

#[test]
fn a_client_encrypts_one_vector_for_each_round() {
    let rng = &mut rng(1);
    let (master, mut clients) = setup(rng);
    let (mut client, mut disk) = (clients.pop().unwrap(), Vec::new());
    assert!(matches!(encrypt(&mut client, 9, &[11, 0], rng), Err(Error::Scheme(_))));
    assert_eq!(client.last_round(), None);
    // The state reaches the disk, but the client is told that it didn't.
    let save = |state: &Client| {
        disk = state.to_bytes();
        Err("lost")
    };
    assert_eq!(client.encrypt(5, &[1, 2], save, rng), Err(StoreError::Store("lost")));

    let mut sent = round(&mut clients, 5, &[0; 4], rng);
    for mut client in [client, Client::from_bytes(&disk).unwrap()] {
        for (round, x) in [(5, [2, 1]), (4, [1, 2])] {
            assert!(matches!(
                encrypt(&mut client, round, &x, rng),
                Err(Error::RoundUsed { client: 2, round: asked, last: 5, .. }) if asked == round
            ));
        }
        sent.truncate(2);
        sent.push(encrypt(&mut client, 5, &[1, 2], rng).unwrap());
        assert_eq!(key(&master, &[1; 6], rng).decrypt(&sent), Ok(3));
        encrypt(&mut client, 6, &[2, 1], rng).unwrap();
    }
}

#[test]
fn bad_sizes_and_weights_are_refused() {
    let rng = &mut rng(1);
    let new = |clients, length, x| Params::new(clients, Bounds::new(length, x, 1).unwrap()).err();
    assert_eq!(new(4096, 16, 1 << 32), None);
    let master = setup(rng).0;
    for (refused, cause) in [
        (new(1, 1, 1), "the number of clients is 1,"),
        (new(4097, 1, 1), "the number of clients is 4097,"),
        (new(4096, 17, 1), "clients × length is 69632,"),
        (new(4096, 16, (1 << 32) + 1), "2^48"),
        (master.key_gen(&[[0, 0]; 2], rng).err(), "has 2 entries, but must have 3"),
        (master.key_gen(&[[0, 0], [0, 0], [0, -6]], rng).err(), "y[2][1] = -6"),
    ] {
        assert!(refused.unwrap().to_string().contains(cause), "{refused:?}");
    }
}
