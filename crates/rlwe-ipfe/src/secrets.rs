//! The secret polynomials sᵢ in memory, and their weighted sums.

use ntt::Signed;
use platform::{SecretBuffer, Simd, parallel};

use crate::Params;
use crate::gaussian::{Sample, Scratch};
use crate::streams::{Purpose, Streams};

/// The coefficients that one task sums, for every key.
const COLUMNS: usize = 1024;
/// The rows that are added at once, which saves loading and storing the sums for each.
const ROWS: usize = 4;
/// The multiplications that are worth a task.
const GRAIN: usize = 1 << 19;

/// All the sᵢ, row after row. KeyGen is one pass over them, so narrower is faster.
pub(crate) enum Secrets {
    Narrow(SecretBuffer<i16>),
    Wide(SecretBuffer<i64>),
}

/// A coefficient of an sᵢ.
pub(crate) trait Coefficient: Sample + Send + Sync {
    /// A type that holds any coefficient of a function key.
    type Sum: Sample + Signed + Into<i64> + From<Self> + Send + Sync;

    fn add_product(self, weight: Self::Sum, sum: Self::Sum) -> Self::Sum;
}

impl Coefficient for i16 {
    type Sum = i32;

    #[inline(always)]
    fn add_product(self, weight: i32, sum: i32) -> i32 {
        sum.wrapping_add(weight.wrapping_mul(self.into()))
    }
}

impl Coefficient for i64 {
    type Sum = i64;

    #[inline(always)]
    fn add_product(self, weight: i64, sum: i64) -> i64 {
        sum.wrapping_add(weight.wrapping_mul(self))
    }
}

impl Secrets {
    /// Whether the parameters' secrets and their sums fit the narrow form.
    pub(crate) fn are_narrow(params: &Params) -> bool {
        i16::try_from(params.noise().key.max_magnitude()).is_ok()
            && i32::try_from(params.max_key_coefficient()).is_ok()
    }

    pub(crate) fn zeroed(params: &Params) -> Self {
        let len = params.bounds().length() * params.degree();
        if Self::are_narrow(params) {
            Self::Narrow(SecretBuffer::zeroed(len))
        } else {
            Self::Wide(SecretBuffer::zeroed(len))
        }
    }

    /// Draws the sᵢ, without the public key.
    pub(crate) fn draw(params: &Params, streams: &Streams) -> Self {
        fn fill<T: Coefficient>(params: &Params, streams: &Streams, rows: &mut [T]) {
            let rows = rows.chunks_exact_mut(params.degree());
            parallel::for_each(rows, 8, Scratch::new, |scratch, index, row| {
                params.noise().key.fill(streams.open(Purpose::Secret, index), row, scratch);
            });
        }
        let mut secrets = Self::zeroed(params);
        match &mut secrets {
            Self::Narrow(rows) => fill(params, streams, rows),
            Self::Wide(rows) => fill(params, streams, rows),
        }
        secrets
    }

    /// Σ yᵢsᵢ for each vector of weights, one polynomial after another.
    pub(crate) fn weighted_sums(&self, degree: usize, weights: &[&[i64]]) -> SecretBuffer<i64> {
        match self {
            Self::Narrow(rows) => weighted_sums(rows, degree, weights),
            Self::Wide(rows) => weighted_sums(rows, degree, weights),
        }
    }
}

fn weighted_sums<T: Coefficient>(
    rows: &[T],
    degree: usize,
    weights: &[&[i64]],
) -> SecretBuffer<i64> {
    let grain =
        GRAIN.div_ceil((rows.len() / degree * COLUMNS).saturating_mul(weights.len()).max(1));
    let tiles = parallel::map(degree / COLUMNS, grain, |tile| {
        let mut sums = SecretBuffer::zeroed(weights.len() * COLUMNS);
        let rows: Vec<&[T]> = rows.chunks_exact(degree).map(|row| &row[tile * COLUMNS..]).collect();
        Simd::chosen().run(
            #[inline(always)]
            || {
                let (blocks, rest) = rows.as_chunks::<ROWS>();
                for (block, &rows) in blocks.iter().enumerate() {
                    add_rows(rows, block * ROWS, weights, &mut sums);
                }
                for (index, &row) in (blocks.len() * ROWS..).zip(rest) {
                    add_rows([row], index, weights, &mut sums);
                }
            },
        );
        sums
    });
    let mut polynomials = SecretBuffer::zeroed(weights.len() * degree);
    for (key, polynomial) in polynomials.chunks_exact_mut(degree).enumerate() {
        for (piece, sums) in polynomial.chunks_exact_mut(COLUMNS).zip(&tiles) {
            for (coefficient, &sum) in piece.iter_mut().zip(&sums[key * COLUMNS..]) {
                *coefficient = Into::<i64>::into(sum);
            }
        }
    }
    polynomials
}

/// Adds `N` rows, of which the first is number `first`, to each key's sums.
#[inline(always)]
fn add_rows<T: Coefficient, const N: usize>(
    rows: [&[T]; N],
    first: usize,
    weights: &[&[i64]],
    sums: &mut [T::Sum],
) {
    let rows = rows.map(|row| &row[..COLUMNS]);
    for (weights, sums) in weights.iter().zip(sums.as_chunks_mut::<COLUMNS>().0) {
        let weights: [T::Sum; N] =
            std::array::from_fn(|row| Sample::truncate(weights[first + row]));
        for (column, sum) in sums.iter_mut().enumerate() {
            let mut total = *sum;
            for (row, weight) in rows.iter().zip(weights) {
                total = row[column].add_product(weight, total);
            }
            *sum = total;
        }
    }
}
