//! One whole `.npy` array of any shape, such as a model's update.

use std::cmp::Ordering;
use std::fmt;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use npyz::{NpyHeader, Order, WriterBuilder};

use super::npy::{MAGIC, MORE_FOLLOWS, converter, failed, fortran_place, read_header};
use super::{Format, Opened};
use crate::Error;
use crate::error::Fault;

/// An array of at least one number. It may hold NaN and infinities.
pub struct Array {
    /// The length of each axis.
    pub shape: Vec<u64>,
    /// In C's order, whatever the file's was.
    pub values: Vec<f64>,
}

impl Array {
    /// Reads a file or a pipe that holds at most `limit` values.
    ///
    /// # Errors
    ///
    /// If it can't be read, is not exactly one array of real numbers, or is empty or too long.
    pub fn read(path: &Path, limit: usize) -> Result<Self, Error> {
        let Opened { mut file, start, .. } = Opened::new(path)?;
        let mut read = || {
            match &start[..] {
                MAGIC => {}
                [] => return Err(Fault::in_file("it is empty")),
                [b'P', b'K', ..] => {
                    return Err(Fault::in_file("it is an archive; save one array with numpy.save"));
                }
                _ => return Err(Fault::in_file("it doesn't start as a .npy file does")),
            }
            let (header, _) = read_header(&mut file)?;
            let (shape, count) = (header.shape(), count(&header));
            if !(1..=limit as u64).contains(&count) {
                let cause = format!("its shape is {shape:?}, but it must have 1 to {limit} values");
                return Err(Fault::in_file(cause));
            }
            // The bytes grow as they arrive, so a false header takes no memory.
            let (len, mut bytes) = (count * converter(&header.dtype())?.0 as u64, Vec::new());
            (&file).take(len + 1).read_to_end(&mut bytes).map_err(failed)?;
            Ok(Self { shape: shape.to_vec(), values: decode(&header, &bytes)? })
        };
        read().map_err(|fault| fault.of(path))
    }

    /// Writes it as `float64`, or as text with a line for each run of the last axis.
    ///
    /// # Errors
    ///
    /// If `output` fails.
    pub fn write(&self, output: &mut dyn Write, format: Format) -> io::Result<()> {
        let mut output = BufWriter::new(output);
        if format == Format::Npy {
            let options = npyz::WriteOptions::<f64>::new().default_dtype().shape(&self.shape);
            let mut writer = options.writer(&mut output).begin_nd()?;
            writer.extend(self.values.iter().copied())?;
            writer.finish()?;
        } else {
            let width = self.shape.last().copied().unwrap_or(1);
            for (value, number) in self.values.iter().zip(1u64..) {
                write!(
                    output,
                    "{value:?}{}",
                    if number.is_multiple_of(width) { '\n' } else { ',' }
                )?;
            }
        }
        output.flush()
    }
}

/// The numbers in `bytes`, the whole of the file at `path`, or `None` if it is not a `.npy` file.
/// It leaves no other copy of them in memory.
///
/// # Errors
///
/// The array is damaged, is not of real numbers, or has more than one dimension longer than 1.
pub fn npy_vector(path: &Path, bytes: &[u8]) -> Result<Option<Vec<f64>>, Error> {
    let read = |mut bytes: &[u8]| {
        let (header, _) = read_header(&mut bytes)?;
        let shape = header.shape();
        if !is_vector(shape) {
            let cause =
                format!("its shape is {shape:?}, but it must be one vector; save one in a file");
            return Err(Fault::in_file(cause));
        }
        decode(&header, bytes)
    };
    bytes.strip_prefix(MAGIC).map(read).transpose().map_err(|fault| fault.of(path))
}

/// The values in C's order, from all the bytes that follow the header.
fn decode(header: &NpyHeader, bytes: &[u8]) -> Result<Vec<f64>, Fault> {
    let ((size, convert), shape, count) =
        (converter(&header.dtype())?, header.shape(), count(header));
    match (bytes.len() as u64).cmp(&count.saturating_mul(size as u64)) {
        Ordering::Less => return Err(Fault::in_file("it is cut short")),
        Ordering::Greater => return Err(Fault::in_file(MORE_FOLLOWS)),
        Ordering::Equal => {}
    }
    // Sized once, so that a caller who wipes a vector leaves no copy.
    let mut values = Vec::with_capacity(bytes.len() / size);
    convert(bytes, &mut values);
    if header.order() == Order::Fortran && !is_vector(shape) {
        values = (0..count).map(|i| values[fortran_place(i, shape) as usize]).collect();
    }
    Ok(values)
}

fn count(header: &NpyHeader) -> u64 {
    header.shape().iter().fold(1, |count, &len| count.saturating_mul(len))
}

fn is_vector(shape: &[u64]) -> bool {
    shape.iter().filter(|&&len| len != 1).count() <= 1
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("shape", &self.shape).finish_non_exhaustive()
    }
}
