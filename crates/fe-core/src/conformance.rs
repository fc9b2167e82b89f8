//! Seeded tests for a scheme's own test suite. Each panics at the first fault.

#![expect(clippy::unwrap_used, reason = "a failed test is a panic")]

use std::string::ToString;
use std::vec;
use std::vec::Vec;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use crate::prelude::*;
use crate::{Error, FormatError};

/// Checks an inner-product scheme against plaintext arithmetic, and against bad input. `params`
/// makes the parameters under test: `P::for_bounds`, or another of the scheme's modes.
pub fn inner_product<P: InnerProduct>(params: impl Fn(Bounds) -> Result<P, Error>) {
    let rng = &mut StdRng::seed_from_u64(1);
    for (length, max_input, max_weight) in [(1, 1, 1), (1, 1000, 7), (9, 3, 500), (40, 100, 10)] {
        let bounds = Bounds::new(length, max_input, max_weight).unwrap();
        exact_results(&params(bounds).unwrap(), bounds, rng);
    }
    let small = params(Bounds::new(3, 10, 5).unwrap()).unwrap();
    bad_vectors(&small, rng);
    separate_setups(&small, rng);
    stored_objects(&small, rng);
}

/// Checks that a scheme decrypts zero, ±1, both extremes and random results within `bounds`.
pub fn exact_results<P: InnerProduct>(params: &P, bounds: Bounds, rng: &mut StdRng) {
    let (public, master) = params.setup(rng);
    let inputs = edge_vectors(bounds.length(), bounds.max_input(), rng);
    let ciphertexts: Vec<_> = inputs.iter().map(|x| public.encrypt(x, rng).unwrap()).collect();
    for y in edge_vectors(bounds.length(), bounds.max_weight(), rng) {
        let key = master.key_gen(&y).unwrap();
        for (x, ciphertext) in inputs.iter().zip(&ciphertexts) {
            let expected = x.iter().zip(&y).map(|(x, y)| x * y).sum();
            assert_eq!(key.decrypt(ciphertext), Ok(expected), "{bounds:?}");
        }
    }
}

/// Checks that `object` survives each way of storing it, and that cut, changed or extended bytes
/// are refused. Gives back the decoded copy.
pub fn stored<T: Stored>(object: &T) -> T {
    let bytes = object.to_bytes();
    assert_eq!(bytes.len() as u64, object.stored_len());
    assert_eq!(object.to_slice(&mut vec![0; bytes.len() + 1]), Ok(&bytes[..]));
    let mut streamed = Vec::new();
    object.write_to(&mut streamed).unwrap();
    assert_eq!(streamed, bytes);
    assert_eq!(T::read_from(&bytes[..]).unwrap().to_bytes(), bytes);

    let extended = [&bytes[..], &[0]].concat();
    assert_eq!(
        T::from_bytes(&extended).err(),
        Some(FormatError::TrailingBytes { extra: 1 }.into())
    );

    // The header and the first fields are the structure; beyond them a sample will do.
    let rng = &mut StdRng::seed_from_u64(2);
    let sample: Vec<usize> = (0..24).map(|_| rng.random_range(0..bytes.len())).collect();
    for place in (0..bytes.len().min(96)).chain(sample).chain([bytes.len() - 1]) {
        let cut = refusal::<T>(&bytes[..place]);
        assert!(matches!(cut, Error::Format(FormatError::Truncated { .. })), "{cut}");
        assert_eq!(T::read_from(&bytes[..place]).err().unwrap().to_string(), cut.to_string());

        let mut changed = bytes.clone();
        changed[place] ^= 1 << rng.random_range(0..8);
        refusal::<T>(&changed);
        // A forger can mend the checksum. What then decodes must be another valid object.
        mend_checksum(&mut changed);
        if let Ok(other) = T::from_bytes(&changed) {
            assert!(other.to_bytes() == changed, "byte {place} has two encodings");
        }
    }
    T::from_bytes(&bytes).unwrap()
}

/// Makes the checksum of a changed object right again, so that a test reaches the checks behind it.
pub fn mend_checksum(bytes: &mut [u8]) {
    let (summed, checksum) = bytes.split_last_chunk_mut::<16>().unwrap();
    checksum.copy_from_slice(&Sha256::digest(summed)[..16]);
}

/// Overwrites the stored bytes of `object` from `place`, mends the checksum, and decodes them.
pub fn forge<T: Stored>(object: &T, place: usize, new: &[u8]) -> Result<T, Error> {
    let mut bytes = object.to_bytes();
    bytes[place..place + new.len()].copy_from_slice(new);
    mend_checksum(&mut bytes);
    T::from_bytes(&bytes)
}

fn refusal<T: Stored>(bytes: &[u8]) -> Error {
    assert!(T::read_from(bytes).is_err());
    T::from_bytes(bytes).err().unwrap()
}

fn edge_vectors(length: usize, bound: u64, rng: &mut StdRng) -> Vec<Vec<i64>> {
    let bound = bound as i64;
    let mut vectors = vec![vec![0; length], vec![bound; length], vec![-bound; length]];
    vectors.push((0..length).map(|i| if i % 2 == 0 { bound } else { -bound }).collect());
    for unit in [1, -1] {
        vectors.push((0..length).map(|i| if i == length - 1 { unit } else { 0 }).collect());
    }
    for _ in 0..2 {
        vectors.push((0..length).map(|_| rng.random_range(-bound..=bound)).collect());
    }
    vectors
}

fn bad_vectors<P: InnerProduct>(params: &P, rng: &mut StdRng) {
    let (public, master) = params.setup(rng);
    for found in [0, 2, 4] {
        let wrong = |name| Some(Error::WrongLength { name, expected: 3, found });
        assert_eq!(public.encrypt(&vec![0; found], rng).err(), wrong("x"));
        assert_eq!(master.key_gen(&vec![0; found]).err(), wrong("y"));
    }
    let outside =
        |name, value, bound| Some(Error::EntryOutOfBounds { name, index: 1, value, bound });
    for (x, y) in [(11, 6), (-11, -6), (i64::MAX, i64::MAX), (i64::MIN, i64::MIN)] {
        assert_eq!(public.encrypt(&[0, x, 0], rng).err(), outside("x", x, 10));
        assert_eq!(master.key_gen(&[0, y, 0]).err(), outside("y", y, 5));
    }
}

fn separate_setups<P: InnerProduct>(params: &P, rng: &mut StdRng) {
    let ((public, master), (other_public, other_master)) = (params.setup(rng), params.setup(rng));
    assert!(public.to_bytes() != other_public.to_bytes());
    assert!(master.to_bytes() != other_master.to_bytes());
    let ciphertext = public.encrypt(&[1, 2, 3], rng).unwrap();
    assert!(ciphertext.to_bytes() != public.encrypt(&[1, 2, 3], rng).unwrap().to_bytes());
    let foreign = other_master.key_gen(&[1, 1, 1]).unwrap();
    assert!(matches!(foreign.decrypt(&ciphertext), Err(Error::ForeignSetup { .. })));
}

fn stored_objects<P: InnerProduct>(params: &P, rng: &mut StdRng) {
    let (public, master) = params.setup(rng);
    let ciphertext = stored(&stored(&public).encrypt(&[10, -2, 3], rng).unwrap());
    let key = stored(&stored(&master).key_gen(&[-5, 4, 1]).unwrap());
    assert_eq!(key.decrypt(&ciphertext), Ok(-55));

    let (expected, found) = (P::Ciphertext::KIND, P::PublicKey::KIND);
    let mistaken = P::Ciphertext::from_bytes(&public.to_bytes()).err();
    assert_eq!(mistaken, Some(FormatError::WrongKind { expected, found }.into()));
}
