//! Products of pairings, with one final exponentiation.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Mul;
use std::ptr;

use blst::*;
use blstrs::{G1Affine, G2Affine};
use platform::parallel;

use crate::Gt;
use crate::field::returning;
use crate::gt::product_of_powers;

/// blst shares the squarings among this many pairs at most.
const SHARED_PAIRS: usize = 16;

/// A product of pairings that still lacks its final exponentiation.
#[derive(Clone, Copy, Debug)]
pub struct MillerProduct(blst_fp12);

impl MillerProduct {
    /// The product of the pairs' Miller loops. The time shows which points are the identity.
    pub fn new(pairs: &[(G1Affine, G2Affine)]) -> Self {
        // Such a pair gives 1, and blst's shared loop gets it wrong.
        let has_identity =
            |(p, q): &&(G1Affine, G2Affine)| *p == G1Affine::default() || *q == G2Affine::default();
        let pairs: Vec<_> = pairs.iter().filter(|pair| !has_identity(pair)).collect();
        let size = match pairs.len() {
            ..=2 => 2,
            len => len.div_ceil(len.div_ceil(SHARED_PAIRS).next_multiple_of(parallel::threads())),
        };
        let chunks: Vec<_> = pairs.chunks(size).collect();
        let loops = parallel::map(chunks.len(), 1, |chunk| {
            let pointers = chunks[chunk]
                .iter()
                .map(|(p, q)| (ptr::from_ref(p.as_ref()), ptr::from_ref(q.as_ref())));
            let (firsts, seconds): (Vec<*const blst_p1_affine>, Vec<*const blst_p2_affine>) =
                pointers.unzip();
            let mut product = blst_fp12::default();
            // SAFETY: both arrays hold as many pointers to live points as the count says.
            unsafe {
                blst_miller_loop_n(&mut product, seconds.as_ptr(), firsts.as_ptr(), firsts.len())
            };
            product
        });
        Self(loops.into_iter().reduce(Mul::mul).unwrap_or_default())
    }

    /// The product of each factor to its public power.
    pub fn product_vartime<'a>(powers: impl IntoIterator<Item = (&'a Self, i64)>) -> Self {
        // Conjugating is not inverting yet, but the final exponentiation makes it so.
        let powers = powers.into_iter().map(|(factor, exponent)| (&factor.0, exponent));
        Self(product_of_powers(powers, |value| returning!(blst_fp12_sqr(value))))
    }

    /// The final exponentiation.
    pub fn finish(&self) -> Gt {
        Gt(self.0.final_exp())
    }
}
