//! The parameters, all of which follow from an iris's layout or an embedding's length.

use std::ops::RangeInclusive;

use fe_core::Error;
use fe_core::stored::{Field, Reader, Writer};

use super::ring::DEGREE;
use crate::template::embedding::Embedding;
use crate::template::layout::Layout;

/// F, the inner product that stands for a cosine of 1.
pub(super) const COSINE_ONE: i64 = 7 << 26;
/// The noise in each entry of a probe is uniform from −`NOISE` to `NOISE`.
pub(super) const NOISE: i64 = 4;
/// Each blur ρ is uniform below 2^`BLUR_BITS`. It hides the exact effect of the probe's noise, so
/// never narrow it.
pub(super) const BLUR_BITS: u32 = 22;
/// g, the weights of the digits of a number below 2^22.
pub(super) const DIGIT_WEIGHTS: [u32; 5] = [1, 1 << 2, 1 << 7, 1 << 12, 1 << 17];
/// The values that the proof allows a digit.
pub(super) const DIGIT_VALUES: RangeInclusive<i64> = 0..=31;

const MAX_IRIS_BITS: u64 = 1 << 15;
/// With fewer, the shifts and the removed frequencies would be most of a row.
const MIN_COLUMNS: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Iris(Layout),
    Embedding(usize),
}

impl Shape {
    /// The longest stored form.
    pub(super) const MAX_LEN: usize = 13;

    pub(super) fn iris(layout: Layout) -> Result<Self, Error> {
        let (bits, [_, columns, _]) = (layout.bit_len() as u64, layout.dimensions());
        Error::check_range("the number of bits in the iris code", bits, 2048..=MAX_IRIS_BITS)?;
        let name = "the number of columns in the iris code";
        Error::check_range(name, columns as u64, MIN_COLUMNS..=MAX_IRIS_BITS)?;
        Ok(Self::Iris(layout))
    }

    pub(super) fn embedding(length: usize) -> Result<Self, Error> {
        let lengths = Embedding::MIN_LEN as u64..=Embedding::MAX_LEN as u64;
        Error::check_range("the length of an embedding", length as u64, lengths)?;
        Ok(Self::Embedding(length))
    }

    /// N.
    pub(super) fn length(self) -> usize {
        match self {
            Self::Iris(layout) => layout.bit_len(),
            Self::Embedding(length) => length,
        }
    }

    /// N, rounded up to whole ring elements.
    pub(super) fn padded_length(self) -> usize {
        self.length().next_multiple_of(DEGREE)
    }

    pub(super) fn shifts(self) -> RangeInclusive<i32> {
        match self {
            Self::Iris(_) => -8..=8,
            Self::Embedding(_) => 0..=0,
        }
    }

    /// S.
    pub(super) fn shift_count(self) -> usize {
        self.shifts().count()
    }

    /// B, the largest entry that the proof allows.
    pub(super) fn entry_bound(self) -> i64 {
        match self {
            Self::Iris(_) => 16,
            Self::Embedding(_) => 63,
        }
    }

    pub(super) fn entry_values(self) -> RangeInclusive<i64> {
        -self.entry_bound()..=self.entry_bound()
    }

    /// D, the degree of the proof's polynomial A.
    pub(super) fn degree(self) -> usize {
        2 * self.entry_bound() as usize + 1
    }

    /// T, the squared norm of a probe before its noise.
    fn squared_norm(self) -> i64 {
        match self {
            Self::Iris(_) => 81 * self.length() as i64,
            Self::Embedding(_) => 324 * self.length() as i64,
        }
    }

    /// √T, with `fraction_bits` of at most 20.
    pub(super) fn norm(self, fraction_bits: u32) -> i64 {
        (self.squared_norm() << (2 * fraction_bits)).isqrt()
    }

    /// Z, the largest squared norm that the proof allows. It leaves room for the noise's own square,
    /// and for over six deviations of the noise's product with the probe.
    pub(super) fn squared_norm_bound(self) -> u32 {
        (self.squared_norm() + 7 * self.length() as i64 + 36 * self.norm(0)) as u32
    }

    /// The digits of each shift's blur, and then of Z − ‖m‖².
    pub(super) fn digit_count(self) -> usize {
        DIGIT_WEIGHTS.len() * (self.shift_count() + 1)
    }

    /// The length of f: the digits, then the D − 1 masks μ of A, and last the mask ν of C.
    pub(super) fn extra_count(self) -> usize {
        self.digit_count() + self.degree()
    }

    /// Copies `source` to `target`, with each column c of an iris moved to c + `shift`.
    pub(super) fn rotate<T: Copy>(self, source: &[T], shift: i32, target: &mut [T]) {
        let [_, columns, bits] = match self {
            Self::Iris(layout) => layout.dimensions(),
            Self::Embedding(length) => [1, length, 1],
        };
        let (row_len, moved) = (columns * bits, shift.rem_euclid(columns as i32) as usize * bits);
        for (source, target) in source.chunks(row_len).zip(target.chunks_mut(row_len)) {
            target[moved..].copy_from_slice(&source[..row_len - moved]);
            target[..moved].copy_from_slice(&source[row_len - moved..]);
        }
    }
}

impl Field for Shape {
    fn write(&self, body: &mut Writer<'_>) {
        body.bool(matches!(self, Self::Embedding(_)));
        match self {
            Self::Iris(layout) => layout.write(body),
            Self::Embedding(length) => length.write(body),
        }
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        if body.bool()? {
            Self::embedding(Field::read(body)?)
        } else {
            Self::iris(Field::read(body)?)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::field::Q;
    use super::*;

    /// The limits on the length exist for this, so it tries every length that they allow.
    #[test]
    fn nothing_that_the_proof_allows_can_wrap() {
        let irises = (2048..1 << 16).map(|bits| Shape::iris(Layout::new(1, bits, 1).unwrap()));
        let shapes: Vec<_> = irises.chain((0..1 << 16).map(Shape::embedding)).flatten().collect();
        assert_eq!(shapes.len(), (32_768 - 2047) + (4096 - 127));
        let largest_digits = (DIGIT_WEIGHTS.iter().sum::<u32>() * 31) as f64;
        for shape in shapes {
            let (length, bound) = (shape.length() as f64, f64::from(shape.squared_norm_bound()));
            // Rounding moves each entry of y by at most a half, and the scale by far less than 1.
            let y = COSINE_ONE as f64 / (shape.squared_norm() as f64).sqrt() + length.sqrt() + 1.0;
            assert!(y * bound.sqrt() + largest_digits < f64::from(Q / 2), "{shape:?}");
            assert!(length * shape.entry_bound().pow(2) as f64 + largest_digits < f64::from(Q));
            assert!(bound < f64::from(1 << BLUR_BITS));
        }
    }
}
