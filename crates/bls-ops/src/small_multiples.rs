//! Constant-time multiples of one element by many small secret integers.

use crate::element::{Element, masks, select};
use crate::secret::{Secret, signed_scalar};

const DIGIT_BITS: u32 = 4;
const DIGITS: usize = 1 << DIGIT_BITS;

/// The multiples of a secret base within ±bound, at one addition for each hexadecimal digit.
#[derive(Clone, Debug)]
pub struct SmallMultiples<E: Element> {
    /// For each place of value + bound, each digit's multiple. The lowest place takes the bound off again.
    table: Secret<E>,
    bound: i64,
}

impl<E: Element> SmallMultiples<E> {
    /// The table for values within ±`bound`.
    pub fn new(base: &E, bound: i64) -> Self {
        let bound = bound.saturating_abs();
        let places = (2 * bound as u64).checked_ilog2().unwrap_or(0) / DIGIT_BITS + 1;
        let mut table = Vec::with_capacity(places as usize * DIGITS);
        let (mut unit, mut sum) = (*base, base.times(&signed_scalar(-bound)));
        for _ in 0..places {
            let mut sums = [E::empty_sum(); DIGITS + 1];
            for entry in &mut sums[..DIGITS] {
                *entry = sum;
                unit.add_to(&mut sum);
            }
            unit.add_to(&mut sums[DIGITS]);
            (0..DIGIT_BITS).for_each(|_| E::double(&mut sums[DIGITS]));
            let entries = Secret::from(E::normalize(&sums));
            table.extend_from_slice(&entries[..DIGITS]);
            (unit, sum) = (entries[DIGITS], E::empty_sum());
        }
        Self { table: table.into(), bound }
    }

    /// Adds the base times `value` to `sum`. The caller must have checked `value` against the
    /// bound: checking here would branch on a secret.
    pub fn add_to(&self, value: i64, sum: &mut E::Sum) {
        let mut digits = value.wrapping_add(self.bound) as u64;
        for entries in self.table.chunks_exact(DIGITS) {
            select(entries, &masks::<DIGITS>(digits as u8 % DIGITS as u8)).add_to(sum);
            digits >>= DIGIT_BITS;
        }
    }
}
