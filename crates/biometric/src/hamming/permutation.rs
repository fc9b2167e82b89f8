//! The secret permutation π. It is drawn, checked and applied by a sorting network, so that no
//! branch or address depends on it.

use std::hint::black_box;

use fe_core::Error;
use fe_core::stored::{Field, Reader, Writer};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::template::capture::Lanes;
use crate::template::layout::BITS;

/// Where each position goes.
#[derive(Clone)]
pub(crate) struct Permutation(Zeroizing<Vec<u16>>);

impl Permutation {
    /// Sorts the positions by random 52-bit keys, which tie with probability below 2^-31.
    pub(crate) fn random<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        const POSITION: u64 = BITS as u64 - 1;
        let words = sorted((0..=POSITION).map(|i| (rng.next_u64() >> 1 & !POSITION) | i));
        Self(Zeroizing::new(words.iter().map(|word| (word & POSITION) as u16).collect()))
    }

    /// Moves every word to its place, and with it that position's bit in every slot.
    pub(crate) fn apply(&self, lanes: &[u32]) -> Lanes {
        let tagged =
            self.0.iter().zip(lanes).map(|(&to, &word)| u64::from(to) << 32 | u64::from(word));
        Lanes::new(sorted(tagged).iter().map(|&word| word as u32).collect())
    }
}

impl Field for Permutation {
    fn write(&self, body: &mut Writer<'_>) {
        self.0.iter().for_each(|&to| body.u16(to));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let mut places = Zeroizing::new(vec![0; BITS]);
        for to in places.iter_mut() {
            *to = body.u16()?;
        }
        let words = sorted(places.iter().map(|&to| to.into()));
        let misplaced = words.iter().zip(0..).fold(0, |any, (word, i)| any | (word ^ i));
        match misplaced {
            0 => Ok(Self(places)),
            _ => Err(Error::invalid("the permutation doesn't hold each position once")),
        }
    }
}

/// Batcher's bitonic sort of `BITS` words, each below 2^63.
fn sorted(words: impl Iterator<Item = u64>) -> Zeroizing<Vec<u64>> {
    let mut sorted = Zeroizing::new(Vec::with_capacity(BITS));
    sorted.extend(words);
    // If the compiler knew that this takes the sign, it could turn the masking into a branch.
    let sign = black_box(63u32) % 64;
    let order = |low: &mut u64, high: &mut u64| {
        let change = (*low ^ *high) & (high.wrapping_sub(*low) >> sign).wrapping_neg();
        *low ^= change;
        *high ^= change;
    };
    for level in 0..BITS.ilog2() {
        for block in sorted.chunks_exact_mut(2 << level) {
            let (low, high) = block.split_at_mut(1 << level);
            low.iter_mut().zip(high.iter_mut().rev()).for_each(|(a, b)| order(a, b));
        }
        for step in (0..level).rev() {
            for block in sorted.chunks_exact_mut(2 << step) {
                let (low, high) = block.split_at_mut(1 << step);
                low.iter_mut().zip(high).for_each(|(a, b)| order(a, b));
            }
        }
    }
    sorted
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn the_network_sorts() {
        let rng = &mut StdRng::seed_from_u64(1);
        for unused_bits in [1, 20, 55, 63] {
            let mut words: Vec<_> = (0..BITS).map(|_| rng.next_u64() >> unused_bits).collect();
            let found = sorted(words.iter().copied());
            words.sort_unstable();
            assert_eq!(*found, words);
        }
    }

    #[test]
    fn words_move_as_plain_indexing_would_move_them() {
        let rng = &mut StdRng::seed_from_u64(2);
        let permutation = Permutation::random(rng);
        let words: Vec<_> = (0..BITS).map(|_| rng.next_u32()).collect();
        let moved = permutation.apply(&words);
        assert!(
            permutation.0.iter().zip(&words).all(|(&to, &word)| moved[usize::from(to)] == word)
        );
        assert!(permutation.0.iter().zip(0..).filter(|&(&to, from)| to == from).count() < 8);
    }

    #[test]
    fn a_repeated_position_is_refused() {
        let mut bytes: Vec<_> = (0..BITS as u16).rev().flat_map(u16::to_le_bytes).collect();
        assert!(Reader::parse(&bytes, Permutation::read).is_ok());
        bytes.copy_within(2..4, 0);
        assert!(Reader::parse(&bytes, Permutation::read).is_err());
    }
}
