//! The budget of keys. `src/rank` has the tests of the count itself.

use rand::RngExt;
use vectors::{Error, MasterKey, Options, Scheme, Stored};

use crate::{SCHEMES, rng};

#[test]
fn only_independent_weights_count_and_a_refusal_counts_nothing() {
    for scheme in SCHEMES {
        let rng = &mut rng(1);
        let options = Options::new(3, 9.0, 9.0).with_scheme(scheme);
        let mut master = MasterKey::new(options, rng).unwrap();
        assert_eq!((master.max_keys(), master.keys_used()), (2, 0));
        let free = [[0.0, 0.0, 0.0], [2.0, 4.0, 6.0], [-3.0, -6.0, -9.0]];
        assert_eq!((master.key_gen(&free, rng).unwrap().count(), master.keys_used()), (3, 1));

        let before = master.to_bytes();
        let refused = master.key_gen(&[[1.0, 0.0, 0.0], [1.0, 2.0, 3.0], [0.0, 1.0, 0.0]], rng);
        assert!(matches!(refused, Err(Error::OverBudget { row: 2, used: 1, max_keys: 2, .. })));
        assert!(master.key_gen(&[[1.0, 0.0, 0.0], [0.0, 0.0, 10.0]], rng).is_err());
        assert!(master.to_bytes() == before);

        master.key_gen(&[[0.0, 1.0, 0.0]], rng).unwrap();
        let mut loaded = MasterKey::from_bytes(&master.to_bytes()).unwrap();
        loaded.key_gen(&[[1.0, 7.0, 3.0]], rng).unwrap();
        let refused = loaded.key_gen(&[[1.0, 0.0, 0.0]], rng);
        assert!(matches!(refused, Err(Error::OverBudget { row: 0, used: 2, max_keys: 2, .. })));
    }
}

#[test]
fn the_rounded_weights_are_what_counts() {
    let (rng, options) = (&mut rng(2), Options::new(2, 1.0, 1.0).with_decimals(1));
    let mut master = MasterKey::new(options.with_scheme(Scheme::Curve), rng).unwrap();
    master.key_gen(&[[0.3, 0.1], [0.31, 0.09]], rng).unwrap();
    // Half of the first, until it is rounded.
    assert!(matches!(master.key_gen(&[[0.15, 0.05]], rng), Err(Error::OverBudget { .. })));
}

#[test]
fn four_hundred_queries_do_not_open_embeddings() {
    let (rng, options) = (&mut rng(3), Options::new(384, 1.0, 1.0).with_decimals(3));
    let mut master = MasterKey::new(options.with_scheme(Scheme::Curve), rng).unwrap();
    let mut query = || (0..384).map(|_| f64::from(rng.random_range(-300..=300)) / 1e3).collect();
    let queries: Vec<Vec<f64>> = (0..400).map(|_| query()).collect();
    assert!(matches!(master.key_gen(&queries, rng), Err(Error::OverBudget { row: 192, .. })));
    master.key_gen(&queries[..192], rng).unwrap();
    let mut sum: Vec<f64> = queries[0].iter().zip(&queries[191]).map(|(a, b)| a + b).collect();
    master.key_gen(&[&sum], rng).unwrap();
    sum[383] += 0.001;
    assert!(matches!(master.key_gen(&[&sum], rng), Err(Error::OverBudget { used: 192, .. })));
}

#[test]
fn a_call_makes_from_one_key_to_its_limit() {
    let (rng, options) = (&mut rng(4), Options::new(1, 1.0, 1.0).with_scheme(Scheme::Curve));
    let mut master = MasterKey::new(options, rng).unwrap();
    let rows = vec![[1.0]; 4097];
    assert!(matches!(master.key_gen(&rows[..0], rng), Err(Error::NoRows)));
    assert!(matches!(master.key_gen(&rows, rng), Err(Error::TooManyKeys { limit: 4096, .. })));
    assert_eq!(master.key_gen(&rows[1..], rng).unwrap().count(), 4096);
}

#[test]
fn a_master_key_that_could_not_be_loaded_again_is_never_made() {
    let (rng, options) = (&mut rng(5), Options::new(1 << 16, 1.0, 1.0).with_scheme(Scheme::Curve));
    let mut master = MasterKey::new(options, rng).unwrap();
    let unit = |index: usize| {
        let mut row = vec![0.0; 1 << 16];
        row[index] = 1.0;
        row
    };
    master.key_gen(&[unit(256)], rng).unwrap();
    let refused = master.key_gen(&(0..256).map(unit).collect::<Vec<_>>(), rng);
    assert!(matches!(refused, Err(Error::MasterKeyFull { limit: 256, .. })));
}
