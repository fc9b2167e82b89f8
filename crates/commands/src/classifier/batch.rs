//! A sender's step.

use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use files::inputs::{Input, Inputs};
use platform::console::{InFile, Result, warn};
use qfe::Ciphertext;
use qfe::classifier::{BatchHeader, InputError, SenderKey};
use qfe::prelude::*;
use zeroize::Zeroizing;

use super::numbers::{Evidence, Numbers, as_pixel};

/// A file of encrypted inputs that is being written: a header with their count, and then each one.
#[derive(Debug)]
pub struct Batch<'a, W: Write> {
    key: &'a SenderKey,
    out: BufWriter<W>,
    path: &'a Path,
    /// How many inputs were read as pixels, and how many as features.
    counts: [u64; 2],
}

/// Why an input was refused, and which of its values is at fault, if one is.
type Refusal = (Option<usize>, String);

impl<'a, W: Write + Seek> Batch<'a, W> {
    /// Starts a batch in `out`, an empty file that errors call `path`.
    ///
    /// # Errors
    ///
    /// `out` can't be written. It is safe to try again with a new file.
    pub fn new(key: &'a SenderKey, out: W, path: &'a Path) -> Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 18, out);
        BatchHeader::new(key, 0).write_to(&mut out).in_file(path)?;
        Ok(Self { key, out, path, counts: [0; 2] })
    }

    /// Encrypts all the `inputs` of the file `path`, and calls `done` after each. `numbers` says what
    /// those of a CSV file or an array are, if the user has.
    ///
    /// # Errors
    ///
    /// An input is bad, or the batch can't be written. Discard the batch, and it is safe to try again.
    pub fn add(
        &mut self,
        path: &Path,
        mut inputs: Inputs,
        numbers: Option<Numbers>,
        done: impl Fn(),
    ) -> Result<()> {
        // A model that states a range is meant for features.
        let mut evidence =
            Evidence::new(numbers.or(self.key.feature_range().map(|_| Numbers::Features)));
        while let Some(input) = inputs.next_input()? {
            if self.count() == 1 {
                self.key.prepare();
            }
            let encrypted = self.encrypt(input, &mut evidence);
            let (ciphertext, read_as) =
                encrypted.map_err(|(index, cause)| inputs.error(index, cause))?;
            ciphertext.write_to(&mut self.out).in_file(self.path)?;
            self.counts[read_as as usize] += 1;
            done();
        }
        if evidence.is_assumed() {
            warn(format!(
                "{}: it has only 0s and 1s, so 1 is read as white; give --numbers pixels if white is 255",
                path.display()
            ));
        }
        Ok(())
    }

    /// Puts the count into the header, and gives how many inputs were pixels and how many features.
    ///
    /// # Errors
    ///
    /// The batch can't be written. Discard it, and it is safe to try again.
    pub fn finish(mut self) -> Result<[u64; 2]> {
        self.out.rewind().in_file(self.path)?;
        BatchHeader::new(self.key, self.count()).write_to(&mut self.out).in_file(self.path)?;
        self.out.flush().in_file(self.path)?;
        Ok(self.counts)
    }

    fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    fn encrypt(
        &self,
        input: Input<'_>,
        evidence: &mut Evidence,
    ) -> Result<(Ciphertext, Numbers), Refusal> {
        let rng = &mut rand::rng();
        let (encrypted, read_as) = match input {
            Input::Pixels(pixels) => (self.key.encrypt_pixels(pixels, rng), Numbers::Pixels),
            Input::Numbers(row) => match evidence
                .judge(row)
                .map_err(|cause| (None, cause.into()))?
            {
                Numbers::Pixels => (self.key.encrypt_pixels(&pixels(row)?, rng), Numbers::Pixels),
                Numbers::Features => (self.key.encrypt_features(row, rng), Numbers::Features),
            },
        };
        let ciphertext = encrypted.map_err(|error| match error {
            InputError::OutOfRange { index, value, .. } if value.is_nan() => {
                (Some(index), "the value is NaN".to_owned())
            }
            InputError::OutOfRange { index, value, min, max, .. } => {
                let remedy = match as_pixel(value) {
                    Some(_) => "for pixels from 0 to 255 give --numbers pixels, or else set up",
                    None => "scale the data, or set up",
                };
                let cause =
                    format!("the value {value:?} is outside the model's range, {min} to {max}");
                (Some(index), format!("{cause}; {remedy} with another --feature-range"))
            }
            _ => (None, error.to_string()),
        })?;
        Ok((ciphertext, read_as))
    }
}

fn pixels(row: &[f64]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
    let mut pixels = Zeroizing::new(Vec::with_capacity(row.len()));
    for (index, &value) in row.iter().enumerate() {
        let cause =
            || format!("the value {value:?} is no pixel, which is a whole number from 0 to 255");
        pixels.push(as_pixel(value).ok_or_else(|| (Some(index), cause()))?);
    }
    Ok(pixels)
}
