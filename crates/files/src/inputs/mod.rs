//! A classifier's inputs, in IDX, PNG, CSV or `.npy`, read one at a time. `docs/classifier.md` lists
//! the forms.

mod picture;

use std::fmt;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

pub use self::picture::Background;
use crate::error::{Error, Fault, Warning};
use crate::idx::{self, Array, GZIP_MAGIC};
use crate::matrix::{self, Opened, Rows};

/// How to read the inputs. Flatten it into a command's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "input-formats")]
#[command(about = None, long_about = None)]
pub struct Arguments {
    /// Swap black and white in a PNG, such as a digit in dark ink for a model of light digits
    #[arg(long)]
    invert: bool,
    /// What lies behind a PNG's transparent pixels, before --invert
    #[arg(long, value_name = "SHADE")]
    background: Option<Background>,
    #[command(flatten)]
    matrix: matrix::Arguments,
}

/// One input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input<'a> {
    /// An image, row by row, from 0 for black to 255 for white.
    Pixels(&'a [u8]),
    /// A row of a CSV file or an array, which doesn't say what its numbers are.
    Numbers(&'a [f64]),
}

/// The inputs of a file or a pipe. There is at least one.
pub struct Inputs {
    path: PathBuf,
    source: Source,
    /// The image that was last read.
    pixels: Vec<u8>,
    len: usize,
    given: u64,
    warnings: Vec<Warning>,
}

enum Source {
    Idx(Array<'static>),
    Png,
    Rows(Box<Rows>),
}

impl Inputs {
    /// Opens a file whose inputs must have `len` values. Its first bytes tell its format.
    ///
    /// # Errors
    ///
    /// The file can't be read, or its inputs have another size. It is safe to try again.
    pub fn open(path: &Path, len: usize, arguments: &Arguments) -> Result<Self, Error> {
        let refuse = |cause: String| Fault::in_file(cause).of(path);
        let mut opened = Opened::new(path)?;
        opened.holds_images = true;
        let start = &opened.start;
        let (mut pixels, mut warnings) = (Vec::new(), Vec::new());
        let source = match start[..] {
            [0x89, b'P', b'N', b'G', ..] => {
                let file = Cursor::new(opened.start).chain(opened.file);
                pixels = picture::read(file, len, arguments, &mut warnings).map_err(refuse)?;
                Source::Png
            }
            [0xff, 0xd8, 0xff, ..]
            | [b'G', b'I', b'F', b'8', _, b'a']
            | [b'I', b'I', b'*', 0, ..] => {
                return Err(refuse("it is an image in another format; save it as PNG".into()));
            }
            _ if arguments.invert => return Err(refuse("--invert is only for PNG files".into())),
            _ if start.starts_with(&[0, 0]) || start.starts_with(&GZIP_MAGIC) => {
                let array =
                    Array::new(Cursor::new(opened.start).chain(opened.file)).map_err(refuse)?;
                let (height, width) = idx::sides(&array.shape).map_err(refuse)?;
                check_size("its images have", width, height, len).map_err(refuse)?;
                Source::Idx(array)
            }
            // Features have any number of decimals, so 1.234 is a fraction.
            _ => Source::Rows(Box::new(Rows::resume(opened, len, 3, &arguments.matrix)?)),
        };
        let warnings = warnings.into_iter().map(|cause| Warning(refuse(cause))).collect();
        Ok(Self { path: path.to_owned(), source, pixels, len, given: 0, warnings })
    }

    /// What a command should print to standard error.
    pub fn warnings(&self) -> &[Warning] {
        match &self.source {
            Source::Rows(rows) => rows.warnings(),
            _ => &self.warnings,
        }
    }

    /// For a progress bar: the number of inputs, or an estimate of it.
    pub fn expected_count(&self) -> Option<u64> {
        match &self.source {
            Source::Idx(array) => Some(array.shape[0] as u64),
            Source::Png => Some(1),
            Source::Rows(rows) => rows.expected_rows(),
        }
    }

    /// The next input, or `None` after the last.
    ///
    /// # Errors
    ///
    /// The file is damaged or cut short there. Trying again won't help.
    pub fn next_input(&mut self) -> Result<Option<Input<'_>>, Error> {
        match &mut self.source {
            Source::Rows(rows) => return Ok(rows.next_row()?.map(Input::Numbers)),
            Source::Idx(array) if array.left > 0 => {
                let pixels = array.take(self.len as u64);
                self.pixels = pixels.map_err(|cause| Fault::in_file(cause).of(&self.path))?;
            }
            Source::Png if self.given == 0 => {}
            Source::Idx(_) | Source::Png => return Ok(None),
        }
        self.given += 1;
        Ok(Some(Input::Pixels(&self.pixels)))
    }

    /// An error about the input that was last given, or about its value at `index`.
    pub fn error(&self, index: Option<usize>, cause: impl fmt::Display) -> Error {
        match &self.source {
            Source::Rows(rows) => rows.error(rows.place(), index, cause),
            _ => {
                let image = self.given.saturating_sub(1);
                Fault::in_file(format!("image {image}: {cause}")).of(&self.path)
            }
        }
    }
}

fn check_size(subject: &str, width: usize, height: usize, len: usize) -> Result<(), String> {
    let (found, side) = (width as u64 * height as u64, len.isqrt());
    if found == len as u64 {
        return Ok(());
    }
    let example =
        if side * side == len { format!(", such as {side} × {side}") } else { String::new() };
    Err(format!(
        "{subject} {width} × {height} = {found} pixels, but the model takes {len}{example}"
    ))
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inputs").field("path", &self.path).finish_non_exhaustive()
    }
}
