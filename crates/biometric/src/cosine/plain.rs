//! A login's comparison with no encryption, noise or blur, for measuring error rates on many pairs.
//! It is not constant-time.

use platform::{SecretBuffer, Simd};

use super::encoding::{self, Encoding, PROBE_BITS};
use super::error::Error;
use super::modality::{Capture, Modality};
use crate::template::fixed::UNIT_BITS;

/// The norm of both vectors, which is as large as 16 bits allow.
const NORM: f64 = i16::MAX as f64;

/// Makes the templates and probes of captures that are all like one first capture.
#[derive(Debug)]
pub struct Matcher(Encoding);

/// An enrolled vector.
#[derive(Debug)]
pub struct Template(SecretBuffer<i16>);

/// A capture as a login clips it, at every shift.
#[derive(Debug)]
pub struct Probe(SecretBuffer<i16>);

impl Matcher {
    /// A matcher for captures with the layout or length of `first`.
    ///
    /// # Errors
    ///
    /// `first` is not of that modality, or has a layout that the login doesn't take.
    pub fn new(modality: &Modality, first: &Capture) -> Result<Self, Error> {
        Encoding::new(modality, first).map(Self)
    }

    /// The template of `captures`, whether or not they match each other.
    ///
    /// # Errors
    ///
    /// Otherwise as for [`enrol`](super::enrol).
    pub fn template(&self, captures: &[Capture]) -> Result<Template, Error> {
        encoding::first_of(captures)?;
        Ok(Template(narrow(&self.0.template(captures, None)?, 1 << UNIT_BITS)))
    }

    /// The probe of `capture`.
    ///
    /// # Errors
    ///
    /// As for [`Device::encrypt`](super::Device::encrypt).
    pub fn probe(&self, capture: &Capture) -> Result<Probe, Error> {
        let shape = self.0.shape;
        let probe = narrow(&self.0.probe(capture)?, shape.norm(PROBE_BITS));
        let mut turns = SecretBuffer::zeroed(shape.shift_count() * probe.len());
        for (shift, turned) in shape.shifts().zip(turns.chunks_mut(probe.len())) {
            shape.rotate(&probe, shift, turned);
        }
        Ok(Probe(turns))
    }
}

impl Probe {
    /// The largest cosine at any shift, with a template from the same matcher.
    pub fn best_cosine(&self, template: &Template) -> f64 {
        let best = self.0.chunks(template.0.len()).map(|turned| dot(turned, &template.0)).max();
        f64::from(best.unwrap_or(0)) / (NORM * NORM)
    }
}

fn narrow(values: &[i64], norm: i64) -> SecretBuffer<i16> {
    let (mut narrow, scale) = (SecretBuffer::zeroed(values.len()), NORM / norm as f64);
    for (narrow, &value) in narrow.iter_mut().zip(values) {
        *narrow = (value as f64 * scale).round() as i16;
    }
    narrow
}

fn dot(a: &[i16], b: &[i16]) -> i32 {
    Simd::chosen().run(
        #[inline(always)]
        || {
            let mut sum = 0i32;
            for (&a, &b) in a.iter().zip(b) {
                sum = sum.wrapping_add(i32::from(a) * i32::from(b));
            }
            sum
        },
    )
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// `KEYHOLE_BACKEND` chooses which backend this checks.
    #[test]
    fn the_kernel_equals_arithmetic_on_wide_numbers() {
        let rng = &mut StdRng::seed_from_u64(1);
        for (length, largest) in [(1, i16::MAX), (131, 4000), (4099, 700)] {
            let mut draw = || (0..length).map(|_| rng.random_range(-largest..=largest)).collect();
            let (a, b): (Vec<_>, Vec<_>) = (draw(), draw());
            let products = a.iter().zip(&b).map(|(&a, &b)| i64::from(a) * i64::from(b));
            assert_eq!(i64::from(dot(&a, &b)), products.sum::<i64>());
        }
    }
}
