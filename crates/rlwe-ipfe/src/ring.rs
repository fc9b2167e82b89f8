//! Polynomials modulo xⁿ + 1 and q, held as one residue polynomial for each prime of q.
//!
//! Coefficients are signed integers. Transformed polynomials are `u32`s, the primes one after another.

use ntt::{Plan, Signed};
use platform::SecretBuffer;

use crate::checked::checked;
use crate::fraction::Fractions;

pub(crate) struct Ring {
    pub(crate) plans: Vec<Plan>,
    pub(crate) fractions: Fractions,
    /// ⌊q/K⌋, the step between results, modulo each prime.
    pub(crate) steps: Vec<u32>,
}

impl Ring {
    /// The ring for K = `result_count`, which is below 2^63.
    pub(crate) fn new(degree: usize, primes: &[u32], result_count: u64) -> Self {
        // ⌊q/K⌋ mod p is ⌊(q mod Kp)/K⌋, and that needs no long arithmetic.
        let step = |&p: &u32| {
            let modulus = u128::from(result_count) * u128::from(p);
            let q = primes.iter().fold(1, |q, &prime| q * u128::from(prime) % modulus);
            (q / u128::from(result_count)) as u32
        };
        Self {
            plans: primes.iter().map(|&p| checked(Plan::new(degree, p))).collect(),
            fractions: Fractions::new(primes),
            steps: primes.iter().map(step).collect(),
        }
    }

    pub(crate) fn degree(&self) -> usize {
        self.plans[0].degree()
    }

    /// The number of `u32`s in a transformed polynomial.
    pub(crate) fn polynomial_len(&self) -> usize {
        self.plans.len() * self.degree()
    }

    /// Each prime's plan, with its part of a transformed polynomial.
    pub(crate) fn parts<'a>(
        &self,
        polynomial: &'a [u32],
    ) -> impl Iterator<Item = (&Plan, &'a [u32])> {
        self.plans.iter().zip(polynomial.chunks_exact(self.degree()))
    }

    pub(crate) fn parts_mut<'a>(
        &self,
        polynomial: &'a mut [u32],
    ) -> impl Iterator<Item = (&Plan, &'a mut [u32])> {
        self.plans.iter().zip(polynomial.chunks_exact_mut(self.degree()))
    }

    pub(crate) fn transform<T: Signed>(&self, coefficients: &[T]) -> SecretBuffer<u32> {
        let mut polynomial = SecretBuffer::zeroed(self.polynomial_len());
        for (plan, part) in self.parts_mut(&mut polynomial) {
            checked(plan.forward_signed(coefficients, part));
        }
        polynomial
    }

    /// Writes the coefficients of a·b that carry the first `slots` slots, modulo each prime, to the
    /// start of that prime's piece of `residues`.
    ///
    /// Slot j is coefficient j·n/k, where k is `slots` rounded up to a power of two. Each piece
    /// must have room for k values.
    pub(crate) fn slots_of_product<'a>(
        &self,
        [a, b]: [&[u32]; 2],
        slots: usize,
        residues: impl Iterator<Item = &'a mut [u32]>,
    ) {
        for (((plan, a), (_, b)), residues) in self.parts(a).zip(self.parts(b)).zip(residues) {
            checked(plan.sample_product(a, b, &mut residues[..slots.next_power_of_two()]));
        }
    }
}
