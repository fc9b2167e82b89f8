//! Parameters, and the checks of vectors against them.

use fe_core::stored::{Field, Kind, Limits, Reader, Writer, stored};
use fe_core::{Bounds, Error};

use crate::layers::EXTRA_POINTS;
use crate::packing::Packing;

/// The choice between a faster scheme and a stronger claim of security. Both modes give the same
/// scores. `docs/function-hiding.md` in the repository defines the terms of each claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The default. For vectors of n entries, a key or a ciphertext has n + 2 points of the curve.
    ///
    /// In the generic group model only the scores leak, by Keyhole's own argument, which has no
    /// published proof. Under the SXDH assumption it has only selective, weak function hiding.
    #[default]
    Compact,
    /// Appends n zeros to x and y, which makes 2n + 2 points, and so doubles the time and the sizes.
    ///
    /// It has selective, full function hiding under the SXDH assumption.
    Padded,
}

/// The length and the bounds of a setup's vectors, and its [`Mode`].
///
/// They are public: every function key shows them. So don't fit the bounds to secret weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    bounds: Bounds,
    mode: Mode,
    /// The largest Euclidean norms of x and of y.
    norms: Option<(u32, u32)>,
}

impl Params {
    /// The longest vector.
    pub const MAX_LENGTH: usize = 1 << 16;
    /// The limit on `length · max_input · max_weight`. The default [`Solver`](crate::Solver)
    /// reaches every result within it.
    pub const MAX_RESULT: u64 = 1 << 48;
    pub(crate) const MAX_POINTS: usize = 2 * Self::MAX_LENGTH + EXTRA_POINTS;
    pub(crate) const MAX_LEN: usize = 20 + 1 + 9;

    /// Parameters for `bounds`, in the compact mode.
    ///
    /// # Errors
    ///
    /// If the bounds exceed [`Params::MAX_LENGTH`] or [`Params::MAX_RESULT`]. Retrying won't help.
    pub fn new(bounds: Bounds) -> Result<Self, Error> {
        Error::check_range("the length", bounds.length() as u64, 1..=Self::MAX_LENGTH as u64)?;
        if bounds.max_result() > Self::MAX_RESULT {
            let reason = "length × largest |x| × largest |y| must be at most 2^48";
            return Err(Error::UnservedBounds { reason });
        }
        Ok(Self { bounds, mode: Mode::default(), norms: None })
    }

    /// Chooses the mode.
    #[must_use]
    pub fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Limits the Euclidean norms of x and of y too, so that encrypting and making keys refuse a
    /// vector with a larger one. No score can then exceed the product of the two limits. For
    /// embeddings that is far below what the bounds allow, so more records fit into one ciphertext.
    ///
    /// The limits apply to the integers. Rounding n floats to the nearest integers can add up to
    /// √n / 2 to their norm, so leave that much room, or round towards zero.
    ///
    /// # Errors
    ///
    /// If a norm is not from 1 to 2^31. Retrying won't help.
    pub fn with_norms(self, max_input_norm: u32, max_weight_norm: u32) -> Result<Self, Error> {
        Error::check_range("the largest norm of x", max_input_norm.into(), 1..=1 << 31)?;
        Error::check_range("the largest norm of y", max_weight_norm.into(), 1..=1 << 31)?;
        Ok(Self { norms: Some((max_input_norm, max_weight_norm)), ..self })
    }

    /// The length of the vectors, and the bounds on their entries.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The largest Euclidean norms of x and of y, if [`Params::with_norms`] set them.
    pub fn norms(&self) -> Option<(u32, u32)> {
        self.norms
    }

    /// The mode.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The largest |⟨x, y⟩| that the bounds and the norms allow.
    pub fn max_result(&self) -> u64 {
        let of_norms = self.norms.map_or(u64::MAX, |(x, y)| u64::from(x) * u64::from(y));
        self.bounds.max_result().min(of_norms)
    }

    /// How many records [`MasterKey::encrypt_batch`](crate::MasterKey::encrypt_batch) packs into
    /// one ciphertext: as many as have room for their scores in 32 bits, and at least one.
    pub fn records_per_ciphertext(&self) -> usize {
        self.packing().capacity()
    }

    pub(crate) fn packing(&self) -> Packing {
        Packing::new(self.max_result())
    }

    /// The entries of a vector, with its padding.
    pub(crate) fn width(&self) -> usize {
        match self.mode {
            Mode::Compact => self.bounds.length(),
            Mode::Padded => 2 * self.bounds.length(),
        }
    }

    /// The points of a ciphertext, and of a key.
    pub(crate) fn points(&self) -> usize {
        self.width() + EXTRA_POINTS
    }

    pub(crate) fn check_input(&self, x: &[i64]) -> Result<(), Error> {
        self.bounds.check_input(x)?;
        self.norms.map_or(Ok(()), |(norm, _)| check_norm("the squared norm of x", x, norm))
    }

    pub(crate) fn check_weights(&self, y: &[i64]) -> Result<(), Error> {
        self.bounds.check_weights(y)?;
        self.norms.map_or(Ok(()), |(_, norm)| check_norm("the squared norm of y", y, norm))
    }
}

/// The entries must be within the bounds, which keeps the sum below 2^97.
fn check_norm(name: &'static str, entries: &[i64], norm: u32) -> Result<(), Error> {
    let squares: i128 = entries.iter().map(|&entry| i128::from(entry) * i128::from(entry)).sum();
    let max = u64::from(norm).pow(2);
    if squares <= i128::from(max) {
        return Ok(());
    }
    Err(Error::OutOfRange { name, value: squares.try_into().unwrap_or(u64::MAX), min: 0, max })
}

/// Adds to an error of `check_input` or `check_weights` that its vector was number `index`.
pub(crate) fn in_batch(error: Error, index: usize) -> Error {
    match error {
        Error::OutOfRange { name, value, max, .. } => {
            let value = value.try_into().unwrap_or(i64::MAX);
            Error::EntryOutOfBounds { name, index, value, bound: max }
        }
        _ => error.in_batch(index),
    }
}

impl Field for Params {
    fn write(&self, body: &mut Writer<'_>) {
        self.bounds.write(body);
        body.u8(match self.mode {
            Mode::Compact => 1,
            Mode::Padded => 2,
        });
        self.norms.write(body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let params = Self::new(Bounds::read(body)?)?.with_mode(match body.u8()? {
            1 => Mode::Compact,
            2 => Mode::Padded,
            _ => return Err(Error::invalid("the mode is unknown, so upgrade Keyhole")),
        });
        Option::<(u32, u32)>::read(body)?.map_or(Ok(params), |(x, y)| params.with_norms(x, y))
    }
}

stored!(Params, Kind::FH_PARAMS, Params::MAX_LEN, Limits::NONE);
