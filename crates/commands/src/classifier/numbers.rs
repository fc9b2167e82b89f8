//! What the numbers of a CSV file or an array stand for.

/// Arrays of images come both as bytes and scaled from 0 to 1, and don't say which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Numbers {
    /// Whole numbers from 0 to 255
    Pixels,
    /// As the model takes them: from 0 to 1, or within the range that setup was given
    Features,
}

/// What one file's numbers are, so far as a flag, the model or its rows have shown.
pub(super) struct Evidence {
    known: Option<Numbers>,
    /// Whether a row of only 0s and 1s was taken for features, before that was known.
    assumed: bool,
}

impl Evidence {
    pub(super) fn new(known: Option<Numbers>) -> Self {
        Self { known, assumed: false }
    }

    /// How to read `row`. The first row with more than 0s and 1s decides for the file.
    pub(super) fn judge(&mut self, row: &[f64]) -> Result<Numbers, &'static str> {
        if self.known.is_none() {
            if row.iter().any(|&value| as_pixel(value).is_none()) {
                self.known = Some(Numbers::Features);
            } else if row.iter().all(|&value| value <= 1.0) {
                self.assumed |= row.contains(&1.0);
            } else if self.assumed {
                return Err("it looks like pixels from 0 to 255, but the rows above look like \
                            features from 0 to 1; give --numbers pixels|features");
            } else {
                self.known = Some(Numbers::Pixels);
            }
        }
        Ok(self.known.unwrap_or(Numbers::Features))
    }

    /// Whether the rows never showed what they are, though it mattered.
    pub(super) fn is_assumed(&self) -> bool {
        self.assumed && self.known.is_none()
    }
}

pub(super) fn as_pixel(value: f64) -> Option<u8> {
    Some(value as u8).filter(|&pixel| f64::from(pixel) == value)
}
