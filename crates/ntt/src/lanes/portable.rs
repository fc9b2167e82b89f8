//! Lanes as arrays, in loops that the compiler vectorises. Masks stand in for comparisons, so
//! that no target needs a branch.

use std::array::from_fn;

use super::Lanes;

/// `N` lanes. With one lane, this serves the lengths that are too short for any vector.
#[derive(Clone, Copy)]
pub(crate) struct Portable<const N: usize> {
    /// 31, hidden from the compiler, which would otherwise turn a mask back into a branch.
    sign_shift: u32,
}

impl<const N: usize> Portable<N> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { sign_shift: std::hint::black_box(31) % 32 }
    }
}

impl<const N: usize> Lanes for Portable<N> {
    const COUNT: usize = N;
    /// Unrolled arrays are slow to compile.
    const PASS_LEVELS: u32 = 1;
    type Vector = [u32; N];
    type Words = [u32; N];
    type Sum = [[u64; N]; 2];

    #[inline(always)]
    fn splat(self, value: u32) -> [u32; N] {
        [value; N]
    }

    #[inline(always)]
    fn add(self, a: [u32; N], b: [u32; N]) -> [u32; N] {
        from_fn(|i| a[i].wrapping_add(b[i]))
    }

    #[inline(always)]
    fn sub(self, a: [u32; N], b: [u32; N]) -> [u32; N] {
        from_fn(|i| a[i].wrapping_sub(b[i]))
    }

    #[inline(always)]
    fn mul_low(self, a: [u32; N], b: [u32; N]) -> [u32; N] {
        from_fn(|i| a[i].wrapping_mul(b[i]))
    }

    #[inline(always)]
    fn mul_high(self, a: [u32; N], b: [u32; N]) -> [u32; N] {
        from_fn(|i| ((u64::from(a[i]) * u64::from(b[i])) >> 32) as u32)
    }

    #[inline(always)]
    fn reduce_once(self, a: [u32; N], m: [u32; N]) -> [u32; N] {
        let less = self.sub(a, m);
        self.add(less, from_fn(|i| m[i] & (less[i] as i32 >> self.sign_shift) as u32))
    }

    #[inline(always)]
    fn sub_mod(self, a: [u32; N], b: [u32; N], m: [u32; N]) -> [u32; N] {
        let difference = self.sub(a, b);
        let borrow = |i: usize| (!a[i] & b[i]) | (!(a[i] ^ b[i]) & difference[i]);
        self.add(difference, from_fn(|i| m[i] & (borrow(i) as i32 >> self.sign_shift) as u32))
    }

    /// Each step interleaves the two vectors, which rotates the bits of a value's place by one.
    #[inline(always)]
    fn shuffle(self, _step: u32, pair: [[u32; N]; 2]) -> [[u32; N]; 2] {
        [from_fn(|i| pair[i % 2][i / 2]), from_fn(|i| pair[(N + i) % 2][(N + i) / 2])]
    }

    #[inline(always)]
    fn unshuffle(self, _step: u32, pair: [[u32; N]; 2]) -> [[u32; N]; 2] {
        self.unzip(pair)
    }

    #[inline(always)]
    fn spread(self, step: u32, twiddles: &[u32]) -> [u32; N] {
        from_fn(|i| twiddles[i % (2 << step)])
    }

    #[inline(always)]
    fn unzip(self, pair: [[u32; N]; 2]) -> [[u32; N]; 2] {
        let values = pair.as_flattened();
        [from_fn(|i| values[2 * i]), from_fn(|i| values[2 * i + 1])]
    }

    #[inline(always)]
    fn empty_sum(self) -> Self::Sum {
        [[0; N]; 2]
    }

    #[inline(always)]
    fn add_products(self, [high, whole]: Self::Sum, a: [u32; N], b: [u32; N]) -> Self::Sum {
        let products: [u64; N] = from_fn(|i| u64::from(a[i]) * u64::from(b[i]));
        [
            from_fn(|i| high[i].wrapping_add(products[i] >> 32)),
            from_fn(|i| whole[i].wrapping_add(products[i])),
        ]
    }

    #[inline(always)]
    fn totals(self, sum: Self::Sum) -> [u64; 2] {
        sum.map(|lanes| lanes.into_iter().fold(0, u64::wrapping_add))
    }
}
