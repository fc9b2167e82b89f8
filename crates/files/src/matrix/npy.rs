//! An array that numpy saved, a block of rows at a time. `npyz` reads the header.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use py_literal::Value;

use crate::error::Fault;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// numpy writes about 120 bytes for an array of numbers.
const MAX_HEADER_LEN: usize = 4096;
/// The values in a block: few for the cache, or many where each column of a block takes a seek.
const BLOCK_VALUES: usize = 1 << 14;
const BLOCK_VALUES_BY_COLUMN: usize = 1 << 20;

/// Adds the values in some bytes to a list.
type Convert = fn(&[u8], &mut Vec<f64>);

pub(super) struct Npy {
    file: File,
    shape: Vec<u64>,
    rows: u64,
    width: usize,
    /// The bytes of a value.
    size: usize,
    convert: Convert,
    /// In Fortran's order, where each column starts in the file.
    columns: Option<Vec<u64>>,
    done: u64,
    bytes: Vec<u8>,
}

impl Npy {
    /// Reads the header of a file whose magic bytes have been read. A pipe has no `len`.
    pub(super) fn new(
        mut file: File,
        len: Option<u64>,
        width: usize,
        holds_images: bool,
    ) -> Result<Self, Fault> {
        let (header, start) = read_header(&mut file)?;
        let (size, convert) = converter(&header.dtype())?;
        let mut shape = header.shape().to_vec();
        let entries = shape.iter().fold(1, |n: u64, &d| n.saturating_mul(d));
        if holds_images && shape.len() > 1 && entries == width as u64 {
            shape.insert(0, 1);
        }
        let (rows, found) = match &shape[..] {
            [] => (1, Some(1)),
            [len] if width > 1 => (1, Some(*len)),
            [rows, rest @ ..] => (*rows, rest.iter().try_fold(1, |n: u64, &d| n.checked_mul(d))),
        };
        if found != Some(width as u64) {
            let cause = format!("its shape is {shape:?}, but a row must have {width} values");
            return Err(Fault::in_file(cause));
        }
        let expected = u128::from(start) + u128::from(rows) * (width * size) as u128;
        match len.map(u128::from) {
            Some(len) if len < expected => {
                return Err(Fault::in_file(format!("it is cut short: {len} of {expected} bytes")));
            }
            Some(len) if len > expected => return Err(Fault::in_file(MORE_FOLLOWS)),
            _ => {}
        }
        let by_column = header.order() == Order::Fortran && shape.len() > 1 && rows > 0;
        if by_column && len.is_none() {
            return Err(Fault::in_file("an array in Fortran's order must be a file, not a pipe"));
        }
        let start_of = |column| start + rows * size as u64 * fortran_place(column, &shape[1..]);
        let columns = by_column.then(|| (0..width as u64).map(start_of).collect());
        Ok(Self { file, shape, rows, width, size, convert, columns, done: 0, bytes: Vec::new() })
    }

    pub(super) fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub(super) fn rows(&self) -> u64 {
        self.rows
    }

    /// Fills the empty `values` with some rows, or none at the end.
    pub(super) fn fill(&mut self, values: &mut Vec<f64>) -> Result<(), Fault> {
        let most = if self.columns.is_some() { BLOCK_VALUES_BY_COLUMN } else { BLOCK_VALUES };
        let rows = (self.rows - self.done).min(most.div_ceil(self.width) as u64) as usize;
        if rows == 0 {
            let more = self.columns.is_none() && self.file.read(&mut [0]).map_err(failed)? > 0;
            return if more { Err(Fault::in_file(MORE_FOLLOWS)) } else { Ok(()) };
        }
        if let Some(columns) = &self.columns {
            values.resize(rows * self.width, 0.0);
            self.bytes.resize(rows * self.size, 0);
            let mut column = Vec::new();
            for (index, start) in columns.iter().enumerate() {
                let place = SeekFrom::Start(start + self.done * self.size as u64);
                self.file.seek(place).map_err(failed)?;
                self.file.read_exact(&mut self.bytes).map_err(failed)?;
                column.clear();
                (self.convert)(&self.bytes, &mut column);
                values.chunks_exact_mut(self.width).zip(&column).for_each(|(r, v)| r[index] = *v);
            }
        } else {
            self.bytes.resize(rows * self.width * self.size, 0);
            self.file.read_exact(&mut self.bytes).map_err(failed)?;
            (self.convert)(&self.bytes, values);
        }
        self.done += rows as u64;
        Ok(())
    }
}

pub(super) const MORE_FOLLOWS: &str = "more bytes follow the array; save one array in a file";

pub(super) fn failed(error: io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Fault::in_file("it is cut short"),
        _ => Fault::in_file(error),
    }
}

/// The header, and where the values start. `npyz` would allocate any declared length, recurse
/// into any depth of brackets, and overflow on a huge shape, so all three are limited first.
pub(super) fn read_header(file: &mut dyn Read) -> Result<(NpyHeader, u64), Fault> {
    let mut bytes = MAGIC.to_vec();
    let mut take = |len: usize| {
        let mut part = vec![0; len];
        file.read_exact(&mut part).map_err(failed)?;
        bytes.extend(&part);
        Ok::<_, Fault>(part)
    };
    let len_len = if take(2)?[0] == 1 { 2 } else { 4 };
    let len = take(len_len)?.iter().rev().fold(0, |len, &byte| len << 8 | usize::from(byte));
    let text = take(len.min(MAX_HEADER_LEN))?;
    if text.contains(&b'[') {
        return Err(Fault::in_file("it has named fields; save a plain array of numbers"));
    }
    let is_simple = len <= MAX_HEADER_LEN && text.iter().filter(|b| b"({".contains(b)).count() <= 2;
    let malformed = || Fault::in_file("its header is not one of an array of numbers");
    let literal = str::from_utf8(&text).ok().filter(|_| is_simple);
    let literal = literal.and_then(|text| text.trim_end().parse::<Value>().ok());
    let fields = literal.as_ref().and_then(Value::as_dict).ok_or_else(malformed)?;
    if fields.iter().filter_map(|(_, value)| value.as_tuple()).any(|shape| overflows(shape)) {
        return Err(Fault::in_file("its shape is too large for any array"));
    }
    let header = NpyHeader::from_reader(&bytes[..]).map_err(|_| malformed())?;
    Ok((header, bytes.len() as u64))
}

/// Whether some of the lengths in `shape` have a product that doesn't fit a `u64`.
fn overflows(shape: &[Value]) -> bool {
    let mut lengths = shape.iter().filter_map(|len| u64::try_from(len.as_integer()?).ok());
    lengths.try_fold(1, |product: u64, len| product.checked_mul(len.max(1))).is_none()
}

/// The size of a value, and how to read it.
pub(super) fn converter(dtype: &DType) -> Result<(usize, Convert), Fault> {
    let refuse = |cause: &str| Fault::in_file(format!("its type is {}, {cause}", dtype.descr()));
    let DType::Plain(plain) = dtype else { return Err(refuse("which is not a number")) };
    macro_rules! reading {
        ($type:ty, $value:ident => $float:expr) => {{
            fn read<const BIG: bool>(bytes: &[u8], values: &mut Vec<f64>) {
                let from = if BIG { <$type>::from_be_bytes } else { <$type>::from_le_bytes };
                values.extend(
                    bytes.as_chunks().0.iter().map(|b| from(*b)).map(|$value| -> f64 { $float }),
                );
            }
            let is_big = plain.endianness() == Endianness::Big;
            (size_of::<$type>(), if is_big { read::<true> as Convert } else { read::<false> })
        }};
    }
    Ok(match (plain.type_char(), plain.size_field()) {
        (TypeChar::Bool, 1) => reading!(u8, value => value.min(1).into()),
        (TypeChar::Int, 1) => reading!(i8, value => value.into()),
        (TypeChar::Int, 2) => reading!(i16, value => value.into()),
        (TypeChar::Int, 4) => reading!(i32, value => value.into()),
        (TypeChar::Int, 8) => reading!(i64, value => value as f64),
        (TypeChar::Uint, 1) => reading!(u8, value => value.into()),
        (TypeChar::Uint, 2) => reading!(u16, value => value.into()),
        (TypeChar::Uint, 4) => reading!(u32, value => value.into()),
        (TypeChar::Uint, 8) => reading!(u64, value => value as f64),
        (TypeChar::Float, 2) => reading!(f16, value => value.into()),
        (TypeChar::Float, 4) => reading!(f32, value => value.into()),
        (TypeChar::Float, 8) => reading!(f64, value => value),
        // The header doesn't say whether it is x86's 80 bits or ARM's 128.
        (TypeChar::Float, _) => {
            return Err(refuse("whose bytes differ between processors; save it as float64"));
        }
        _ => return Err(refuse("which is not a real number")),
    })
}

/// Where entry number `index` of an array in C's order is in Fortran's.
pub(super) fn fortran_place(mut index: u64, shape: &[u64]) -> u64 {
    shape.iter().rev().fold(0, |place, &len| {
        let digit = index % len;
        index /= len;
        place * len + digit
    })
}
