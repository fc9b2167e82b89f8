//! Damaged messages and cells never cause a panic, or an allocation that their length doesn't explain.
#![cfg(test)]

use phe_cloud::testing::damage;
use rand::SeedableRng;
use rand::rngs::StdRng;

#[test]
fn damaged_bytes_give_an_error_or_a_value_in_little_memory() {
    let rng = &mut StdRng::seed_from_u64(1);
    for line in include_str!("layouts.hex").lines() {
        let (name, input) = line.split_once(' ').unwrap();
        let input = hex::decode(input).unwrap();
        // This also builds the curves' tables, once.
        assert!(phe_cloud::fuzz::decode(&input), "{name}");
        let (choice, honest) = input.split_at(1);
        for bytes in damage::damaged(honest, 256, rng) {
            let input = [choice, &bytes].concat();
            let (valid, largest) = meter::largest(|| phe_cloud::fuzz::decode(&input));
            assert!(largest <= 16 << 10, "{name} took {largest} bytes for {bytes:x?}");
            let cut_or_extended = honest.starts_with(&bytes) || bytes.starts_with(honest);
            assert!(!(valid && cut_or_extended) || bytes == honest, "{name}: {bytes:x?}");
        }
    }
}
