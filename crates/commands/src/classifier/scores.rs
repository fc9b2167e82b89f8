//! A service's step.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use platform::console::{InFile, Result};
use qfe::classifier::{BatchHeader, ServiceKey, best_class};
use qfe::prelude::*;
use qfe::{Ciphertext, Error};

/// The results for a [`Batch`](super::Batch), one input at a time. A file that is cut short or too
/// long gives an error at its end, so trust no result until then. It is safe to try again.
#[derive(Debug)]
pub struct Scores<'a> {
    key: &'a ServiceKey,
    path: &'a Path,
    file: BufReader<File>,
    count: u64,
    done: u64,
}

/// What the model says about one input.
#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    scores: Vec<i64>,
    logits: Vec<f64>,
}

impl<'a> Scores<'a> {
    /// Opens the batch at `path`, for the key that came from `key_path`.
    ///
    /// # Errors
    ///
    /// The file is no batch, or is from another setup.
    pub fn open(path: &'a Path, key: &'a ServiceKey, key_path: &Path) -> Result<Self> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(path).in_file(path)?);
        let header = BatchHeader::read_from(&mut file).in_file(path)?;
        if header.setup_id() != key.setup_id() {
            let cause = format!("this key is from another setup than {}", path.display());
            return Err(cause).in_file(key_path);
        }
        Ok(Self { key, path, file, count: header.count(), done: 0 })
    }

    /// How many inputs the sender says that there are.
    pub fn expected_count(&self) -> u64 {
        self.count
    }

    /// The next input's result, or `None` after the last.
    ///
    /// # Errors
    ///
    /// The file is damaged, or a score is too large to find.
    pub fn next_scored(&mut self) -> Result<Option<Scored>> {
        let Self { path, count, done, .. } = *self;
        match (done < count, self.file.fill_buf().in_file(path)?.is_empty()) {
            (true, false) => {}
            (false, true) => return Ok(None),
            (true, true) => {
                return Err(format!("it is cut short: it has {done} of its {count} inputs"))
                    .in_file(path);
            }
            (false, false) => {
                return Err(format!("more bytes follow the last of its {count} inputs"))
                    .in_file(path);
            }
        }
        let scores =
            self.decrypt().map_err(|error| format!("input {done}: {error}")).in_file(path)?;
        self.done += 1;
        Ok(Some(Scored { logits: self.key.logits(&scores), scores }))
    }

    fn decrypt(&mut self) -> Result<Vec<i64>> {
        self.key.scores(&Ciphertext::read_from(&mut self.file)?).map_err(|error| match error {
            Error::SearchGaveUp { .. } => {
                format!("{error}; here, set up again with smaller --weight-bounds or --input-bound")
                    .into()
            }
            _ => error.into(),
        })
    }
}

impl Scored {
    /// The class with the highest score, and of several the first.
    pub fn class(&self) -> usize {
        best_class(&self.scores).unwrap_or_default()
    }

    /// The exact score of each class, in the integer model.
    pub fn scores(&self) -> &[i64] {
        &self.scores
    }

    /// The scores in the float model's own scale.
    pub fn logits(&self) -> &[f64] {
        &self.logits
    }
}
