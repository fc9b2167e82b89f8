//! The scheme with secret weights, whose master key encrypts.

use rand::RngExt;
use vectors::{Error, MasterKey, Options, Scheme, Stored};

use crate::{decrypt, rng};

fn master(options: Options) -> MasterKey {
    MasterKey::new(options.with_scheme(Scheme::Hiding), &mut rng(1)).unwrap()
}

fn encrypt(master: &MasterKey, rows: &[impl AsRef<[f64]>]) -> Vec<u8> {
    let (mut file, rng) = (Vec::new(), &mut rng(2));
    let mut encryptor = master.encryptor(&mut file, rng).unwrap();
    rows.iter().for_each(|row| encryptor.push(row.as_ref()).unwrap());
    assert_eq!(encryptor.finish().unwrap(), rows.len() as u64);
    file
}

#[test]
fn packed_rows_keep_their_order_across_blocks() {
    // Twenty such rows share a ciphertext, and a block has 8,180.
    let (mut master, rng) = (master(Options::new(1, 1.0, 1.0)), &mut rng(3));
    let values: Vec<i64> = (0..8180 + 23).map(|_| rng.random_range(-1..=1)).collect();
    let file = encrypt(&master, &values.iter().map(|&x| [x as f64]).collect::<Vec<_>>());
    let keys = master.key_gen(&[[-1.0]], rng).unwrap();
    let blocks: Vec<_> = keys.decrypt(&file[..]).map(Result::unwrap).collect();
    assert!(blocks.iter().map(|block| block.rows()).eq([8180, 23]));
    assert!(blocks.iter().flat_map(|block| block.units()).map(|result| -result).eq(values));
}

#[test]
fn the_bound_on_the_error_is_the_worst_case_and_is_nearly_reached() {
    let mut master = master(Options::new(2, 1.0, 3.0).with_decimals(1).with_max_keys(2));
    // Each value is rounded up by almost half a step.
    let (x, y) = (0.950_001, 2.950_001);
    let [zero, worst] = [0.0, y].map(|y| master.key_gen(&[[y; 2]], &mut rng(3)).unwrap());
    assert_eq!(zero.max_error(), worst.max_error());
    assert_eq!(decrypt(&worst, &encrypt(&master, &[[x; 2]])).unwrap(), [600]);
    let share = (6.0 - 2.0 * x * y) / worst.max_error();
    assert!((0.95..=1.0).contains(&share), "{share}");
}

#[test]
fn the_budget_counts_keys_and_the_master_key_keeps_no_weights() {
    let rng = &mut rng(3);
    let stored = [[0.0, 0.0], [5.0, -3.0]].map(|y| {
        let mut master = master(Options::new(2, 5.0, 5.0).with_max_keys(3));
        master.key_gen(&[y, y], rng).unwrap();
        master.to_bytes()
    });
    assert!(stored[0] == stored[1]);

    let mut master = MasterKey::from_bytes(&stored[0]).unwrap();
    let refused = master.key_gen(&[[0.0; 2]; 2], rng);
    assert!(matches!(refused, Err(Error::OverBudget { row: 1, used: 2, max_keys: 3, .. })));
    assert!(matches!(master.key_gen(&[[6.0, 0.0]], rng), Err(Error::BadValue { .. })));
    master.key_gen(&[[0.0; 2]], rng).unwrap();
    assert_eq!(master.keys_used(), 3);
}

#[test]
fn each_scheme_encrypts_with_only_one_of_its_keys() {
    let (options, rng) = (Options::new(2, 5.0, 5.0), &mut rng(3));
    assert!(matches!(master(options).public_key(), Err(Error::NoPublicKey)));
    let curve = MasterKey::new(options.with_scheme(Scheme::Curve), rng).unwrap();
    assert!(matches!(curve.encryptor(&mut Vec::new(), rng), Err(Error::NeedsPublicKey)));
}
