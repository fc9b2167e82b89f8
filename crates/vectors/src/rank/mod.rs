//! The exact rank of rows of integers, over the rationals. Its time depends on the rows.
//!
//! Rows that are independent modulo a prime are independent. The converse is false, so a row that
//! seems dependent must be proved so, by lifting its combination to a power of the prime that no
//! minor reaches. If the proof fails the prime was unlucky, and the count starts again with another.
//! So the choice of primes changes the time, and never the answer.

mod echelon;
#[cfg(test)]
mod tests;

use echelon::{Echelon, PRIME_BITS};

/// The indices of the rows that are not combinations of those before them. It stops at `most`.
///
/// `start` chooses the first prime. With a random one, nobody can choose rows that waste time.
pub(crate) fn independent(rows: &[&[i64]], most: usize, start: u32) -> Option<Vec<usize>> {
    let least = 1 << (PRIME_BITS - 1);
    let candidates = (0..least).map(|step| least + start.wrapping_add(step) % least);
    let is_prime = |n: &u32| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    // `None` would take rows that are unlucky for each of seven million primes.
    candidates.filter(is_prime).find_map(|prime| with_prime(rows, most, prime))
}

/// `None` if the prime is unlucky for these rows.
fn with_prime(rows: &[&[i64]], most: usize, prime: u32) -> Option<Vec<usize>> {
    let mut basis = Basis::new(rows.first().map_or(0, |row| row.len()), prime);
    let mut found = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        if found.len() == most {
            break;
        }
        if basis.add(row) {
            found.push(index);
        } else if !basis.spans(row) {
            return None;
        }
    }
    Some(found)
}

/// Rows that are independent modulo a prime.
struct Basis<'a> {
    rows: Vec<&'a [i64]>,
    echelon: Echelon,
    /// Whether any row is not 0 in each column.
    used: Vec<bool>,
    /// The product of the rows' norms is below 2 to this power.
    norm_bits: u32,
}

impl<'a> Basis<'a> {
    fn new(length: usize, prime: u32) -> Self {
        Self { rows: vec![], echelon: Echelon::new(prime), used: vec![false; length], norm_bits: 0 }
    }

    /// Adds the row if it is independent modulo the prime.
    fn add(&mut self, row: &'a [i64]) -> bool {
        let prime = self.echelon.prime() as i64;
        let added = self.echelon.add(row.iter().map(|v| v.rem_euclid(prime) as u64).collect());
        if added {
            self.rows.push(row);
            self.used.iter_mut().zip(row).for_each(|(used, &value)| *used |= value != 0);
            self.norm_bits += norm_bits(row);
        }
        added
    }

    /// Whether `row` is a rational combination of these rows.
    ///
    /// If it is, the prime p divides no denominator, since these rows are independent modulo p. So
    /// each step finds the next digit in base p of each coefficient, and after k steps the row is a
    /// combination modulo p^k. Every minor that has the row and all of these is then a multiple of
    /// p^k. By Hadamard's inequality none passes the product of the norms, so beyond that all are 0.
    fn spans(&self, row: &[i64]) -> bool {
        // As many independent rows as the columns that they use span all of those columns.
        if self.used.iter().filter(|&&used| used).count() == self.rows.len() {
            return row.iter().zip(&self.used).all(|(&value, &used)| used || value == 0);
        }
        let prime = i128::from(self.echelon.prime());
        // With values up to 2^50 and at most 2^16 rows, no entry of this passes 2^95.
        let mut rest: Vec<i128> = row.iter().map(|&value| value.into()).collect();
        for _ in 0..(self.norm_bits + norm_bits(row)).div_ceil(PRIME_BITS - 1) {
            // Repeats and whole combinations end here, after a step or two.
            if rest.iter().all(|&value| value == 0) {
                break;
            }
            let residues = rest.iter().map(|value| value.rem_euclid(prime) as u64).collect();
            let Some(digits) = self.echelon.combination(residues) else {
                return false;
            };
            for (digit, row) in digits.into_iter().zip(&self.rows).filter(|term| term.0 != 0) {
                for (rest, &value) in rest.iter_mut().zip(*row) {
                    *rest -= i128::from(digit) * i128::from(value);
                }
            }
            rest.iter_mut().for_each(|value| *value /= prime);
        }
        true
    }
}

/// The row's Euclidean norm is below 2 to this power.
fn norm_bits(row: &[i64]) -> u32 {
    let square: u128 = row.iter().map(|value| u128::from(value.unsigned_abs()).pow(2)).sum();
    (u128::BITS - square.leading_zeros()).div_ceil(2)
}
