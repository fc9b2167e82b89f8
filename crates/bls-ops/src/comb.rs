//! Constant-time multiples of a fixed element, by the signed comb of Hamburg, "Fast and compact
//! elliptic-curve cryptography".
//!
//! Any scalar is a sum of ±2ⁱ for i below 258. The terms `SPACING` apart form a column, and a table
//! holds each column's possible sums, up to sign.

use std::fmt;

use blstrs::Scalar;
use ff::{Field, PrimeField};
use subtle::Choice;
use zeroize::Zeroizing;

use crate::element::{Element, masks, select};
use crate::secret::Secret;

const TEETH: usize = 6;
const SPACING: usize = 43;
const ENTRIES: usize = 1 << (TEETH - 1);

/// A table of 32 multiples of one element. Building it costs a little more than one
/// multiplication, and each multiplication with it about half of one.
#[derive(Clone)]
pub struct Comb<E>(Vec<E>);

/// A secret scalar, recoded once for any number of combs.
#[derive(Clone, Debug)]
pub struct CombScalar(Secret<Column>);

#[derive(Clone, Copy, Default)]
struct Column {
    masks: [u64; ENTRIES],
    negate: u8,
}

impl CombScalar {
    /// Recodes `scalar`.
    pub fn new(scalar: &Scalar) -> Self {
        // Σ (2bᵢ − 1)·2ⁱ = 2b − (2^258 − 1), so the signs are the bits of this.
        let all_ones = Scalar::from(2).pow_vartime([(TEETH * SPACING) as u64]) - Scalar::ONE;
        let signs = Zeroizing::new(((scalar + all_ones) * Scalar::TWO_INV).to_bytes_le());
        let bit = |index: usize| signs.get(index / 8).map_or(0, |byte| byte >> (index % 8) & 1);
        let columns = (0..SPACING).rev().map(|column| {
            let negate = bit(column + (TEETH - 1) * SPACING) ^ 1;
            let tooth = |tooth| (bit(column + tooth * SPACING) ^ negate) << tooth;
            Column { masks: masks((0..TEETH - 1).map(tooth).fold(0, |a, b| a | b)), negate }
        });
        Self(columns.collect::<Vec<_>>().into())
    }
}

impl<E: Element> Comb<E> {
    /// The table for `base`. It is not wiped, so the base should be public.
    pub fn new(base: &E) -> Self {
        let mut tooth = E::empty_sum();
        base.add_to(&mut tooth);
        // Each lower tooth and its double, then the top tooth.
        let mut teeth = Vec::with_capacity(2 * TEETH);
        for doublings in 0..(TEETH - 1) * SPACING {
            if doublings % SPACING < 2 {
                teeth.push(tooth);
            }
            E::double(&mut tooth);
        }
        let teeth = E::normalize(&teeth);
        let teeth = teeth.as_chunks::<2>().0;

        for [lower, _] in teeth {
            lower.negated_if(Choice::from(1)).add_to(&mut tooth);
        }
        // Setting a bit of the index turns that tooth from − to +.
        let mut sums = vec![tooth];
        for [_, double] in teeth {
            let known = sums.len();
            sums.extend_from_within(..);
            sums[known..].iter_mut().for_each(|sum| double.add_to(sum));
        }
        Self(E::normalize(&sums))
    }

    /// The base times `scalar`.
    pub fn times(&self, scalar: &CombScalar) -> E::Sum {
        let mut sum = E::empty_sum();
        for column in scalar.0.iter() {
            E::double(&mut sum);
            select(&self.0, &column.masks).negated_if(column.negate.into()).add_to(&mut sum);
        }
        sum
    }
}

impl<E> fmt::Debug for Comb<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comb").finish_non_exhaustive()
    }
}
