//! The order of tags, against the order of integers.

use rand::RngExt;

use super::world::seeded;
use crate::client::keys::index::{Index, Secret};

#[test]
fn tags_are_in_exactly_the_order_of_their_times() {
    let rng = &mut seeded(1);
    // A keyed value that could wrap would show within a few hundred keys.
    for _ in 0..300 {
        let (index, base) = (Index::new(&Secret::generate(rng)), rng.random::<i64>());
        let mut times: Vec<_> = (0..64).map(|bit| base ^ 1 << bit).collect();
        times.extend([base, i64::MIN, i64::MIN + 1, -1, 0, 1, i64::MAX - 1, i64::MAX]);
        times.sort_unstable();
        assert!(times.iter().map(|&time| index.tag(time)).is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn tags_and_sealed_times_depend_on_the_key() {
    let rng = &mut seeded(2);
    let [own, other] = [(); 2].map(|()| Index::new(&Secret::generate(rng)));
    let common = own.tag(5).into_iter().zip(other.tag(5)).filter(|(a, b)| a == b);
    assert!(common.count() < 5);
    let mut sealed = own.seal(-5, rng).unwrap();
    assert_ne!(sealed, own.seal(-5, rng).unwrap());
    assert_eq!(own.open(&sealed).unwrap(), -5);
    assert!(other.open(&sealed).is_err());
    sealed[25] ^= 1;
    assert!(own.open(&sealed).is_err());
}
