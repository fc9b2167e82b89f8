use num_bigint::BigInt;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

/// The first three primes from a start of 0.
const PRIMES: [i64; 3] = [134_217_757, 134_217_773, 134_217_779];

fn count(rows: &[Vec<i64>]) -> Vec<usize> {
    independent(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), usize::MAX, 0).unwrap()
}

/// Elimination over the integers, with no modulus.
fn reference(rows: &[Vec<i64>]) -> Vec<usize> {
    let (mut basis, mut found) = (Vec::<(usize, Vec<BigInt>)>::new(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let mut row: Vec<BigInt> = row.iter().map(|&value| value.into()).collect();
        for (pivot, other) in &basis {
            let multiple = row[*pivot].clone();
            row = row.iter().zip(other).map(|(a, b)| a * &other[*pivot] - b * &multiple).collect();
        }
        if let Some(pivot) = row.iter().position(|value| *value != BigInt::ZERO) {
            basis.push((pivot, row));
            found.push(index);
        }
    }
    found
}

/// Random combinations of `rank` random rows.
fn of_rank(rank: usize, rows: usize, length: usize, size: i64, rng: &mut StdRng) -> Vec<Vec<i64>> {
    let mut matrix = |rows: usize, length: usize| -> Vec<Vec<i64>> {
        (0..rows).map(|_| (0..length).map(|_| rng.random_range(-size..=size)).collect()).collect()
    };
    let (left, right) = (matrix(rows, rank), matrix(length, rank));
    let dot = |a: &[i64], b: &[i64]| a.iter().zip(b).map(|(a, b)| a * b).sum();
    left.iter().map(|a| right.iter().map(|b| dot(a, b)).collect()).collect()
}

#[test]
fn it_agrees_with_elimination_over_the_integers() {
    let rng = &mut StdRng::seed_from_u64(1);
    for case in 0..600 {
        let (rank, length) = (rng.random_range(0..6), rng.random_range(1..8));
        let mut rows = of_rank(rank, 8, length, [1, 30, 1 << 23][case % 3], rng);
        // Changes that the first primes can't see.
        for _ in 0..case % 4 {
            rows[rng.random_range(0..8)][rng.random_range(0..length)] +=
                PRIMES[rng.random_range(0..2)];
        }
        assert_eq!(count(&rows), reference(&rows), "{rows:?}");
    }
}

#[test]
fn rows_that_are_dependent_only_modulo_the_primes_are_counted() {
    let [p, q, r] = PRIMES;
    let cases = [
        vec![vec![p, 0, 0], vec![0, q, 0], vec![0, 0, r]],
        vec![vec![1, 1, 0], vec![1, 1 + p, 0]],
        vec![vec![1, 0, 0], vec![0, 0, p]],
        // Its determinant is p², so it takes a third step to tell.
        vec![vec![p, 1], vec![0, p]],
        vec![vec![p + 1, 1], vec![1, 1 - p]],
    ];
    for rows in cases {
        let slices: Vec<&[i64]> = rows.iter().map(Vec::as_slice).collect();
        assert_eq!(with_prime(&slices, usize::MAX, p as u32), None, "{rows:?}");
        assert_eq!(count(&rows).len(), rows.len(), "{rows:?}");
    }
}

#[test]
fn a_minor_that_is_a_high_power_of_the_prime_is_not_zero() {
    // The determinant is p^12, and the rank modulo p is 11.
    let entry = |row: usize, column: usize| match column.wrapping_sub(row) {
        0 => PRIMES[0],
        1 => 1,
        _ => 0,
    };
    let rows: Vec<Vec<i64>> = (0..12).map(|r| (0..12).map(|c| entry(r, c)).collect()).collect();
    assert_eq!(count(&rows).len(), 12);
}

#[test]
fn sums_of_more_products_than_a_word_holds() {
    // The largest prime and entries of −1 give the largest products: in reducing a row if there are
    // none below the diagonal, and otherwise in undoing that.
    for below in [0, -1] {
        let row = |r: usize| [vec![below; r], vec![1], vec![0; 299 - r], vec![-1, 0]].concat();
        let mut rows: Vec<Vec<i64>> = (0..300).map(row).collect();
        let sum: Vec<i64> = (0..302).map(|c| rows.iter().map(|row| row[c]).sum()).collect();
        rows.extend([sum.clone(), [&sum[..301], &[1]].concat()]);
        let slices: Vec<&[i64]> = rows.iter().map(Vec::as_slice).collect();
        let expected = (0..300).chain([301]).collect();
        assert_eq!(with_prime(&slices, usize::MAX, (1 << PRIME_BITS) - 57), Some(expected));
    }
}

#[test]
fn dense_rows_whose_combinations_are_long_fractions() {
    let rows = of_rank(60, 64, 120, 1000, &mut StdRng::seed_from_u64(2));
    assert_eq!(count(&rows), (0..60).collect::<Vec<_>>());
}

#[test]
fn it_stops_at_the_most_that_is_asked_for() {
    assert_eq!(
        independent(&[&[1, 0, 0], &[2, 0, 0], &[0, 1, 0], &[0, 0, 1]], 2, 7),
        Some(vec![0, 2])
    );
}
