//! Short multiples of a fixed base, which start each walk and verify each hit.

use crate::Group;

const DIGIT_BITS: u32 = 6;
const RADIX: i128 = 1 << DIGIT_BITS;
const LARGEST_DIGIT: usize = RADIX as usize / 2;
/// Enough for ±2^70. A walk ends less than 2^41 past an `i64`.
const DIGITS: usize = 12;

/// Row `i` holds `d·64^i·base` for `d` from 1 to 32.
pub(crate) struct Multiples<G>(Vec<G>);

impl<G: Group> Multiples<G> {
    pub(crate) fn new(base: &G) -> Self {
        let mut rows = Vec::with_capacity(DIGITS * LARGEST_DIGIT);
        let mut unit = *base;
        for _ in 0..DIGITS {
            let mut multiple = unit;
            rows.push(multiple);
            for _ in 1..LARGEST_DIGIT {
                multiple = multiple.combine(&unit);
                rows.push(multiple);
            }
            unit = multiple.combine(&multiple);
        }
        Self(rows)
    }

    pub(crate) fn base(&self) -> &G {
        &self.0[0]
    }

    /// `factor·base`.
    pub(crate) fn times_vartime(&self, factor: i128) -> G {
        self.terms(factor).reduce(|sum, term| sum.combine(&term)).unwrap_or_else(G::identity)
    }

    /// `element − factor·base`.
    pub(crate) fn subtract_vartime(&self, element: &G, factor: i128) -> G {
        self.terms(-factor).fold(*element, |sum, term| sum.combine(&term))
    }

    /// One term for each signed digit of `factor` that isn't zero.
    fn terms(&self, mut factor: i128) -> impl Iterator<Item = G> {
        debug_assert!(factor.unsigned_abs() <= 1 << 70);
        self.0.chunks_exact(LARGEST_DIGIT).filter_map(move |row| {
            let digit = ((factor + RADIX / 2) & (RADIX - 1)) - RADIX / 2;
            factor = (factor - digit) >> DIGIT_BITS;
            let term = &row[(digit.unsigned_abs() as usize).checked_sub(1)?];
            Some(if digit < 0 { term.opposite() } else { *term })
        })
    }
}
