//! The parameters of a statement, and the cells of its result.

use std::vec::IntoIter;

use crate::error::{Error, Result};

/// A value that is given to a statement.
#[derive(Clone, Copy, Debug)]
pub enum Param<'a> {
    /// An integer.
    Int(i64),
    /// A string of bytes.
    Bytes(&'a [u8]),
}

/// A value that a statement gives.
#[derive(Debug)]
pub enum Cell {
    /// An integer.
    Int(i64),
    /// A string of bytes.
    Bytes(Vec<u8>),
}

/// An array of a statement's parameters, from integers and references to bytes.
#[macro_export]
macro_rules! params {
    ($($value:expr),*) => { [$($crate::db::Param::from($value)),*] };
}

/// One cell of a row, or a tuple of them.
pub trait FromRow: Sized {
    /// Takes the cells that it needs from the front of `row`.
    fn take(row: &mut IntoIter<Cell>) -> Result<Self>;
}

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl From<$int> for Param<'_> {
            // A `u64` past 2^63 would not be read back, so a service must store none.
            fn from(value: $int) -> Self {
                Self::Int(value as i64)
            }
        }

        impl FromRow for $int {
            fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
                match row.next() {
                    Some(Cell::Int(value)) => value.try_into().map_err(Error::damaged),
                    _ => Err(Error::damaged("a cell is not an integer")),
                }
            }
        }
    )*};
}
integers!(i64 u32 u64 usize);

impl<'a> From<&'a [u8]> for Param<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes)
    }
}

impl<'a> From<&'a Vec<u8>> for Param<'a> {
    fn from(bytes: &'a Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl<'a, const N: usize> From<&'a [u8; N]> for Param<'a> {
    fn from(bytes: &'a [u8; N]) -> Self {
        Self::Bytes(bytes)
    }
}

impl<'a> From<&'a Cell> for Param<'a> {
    fn from(cell: &'a Cell) -> Self {
        match cell {
            Cell::Int(value) => Self::Int(*value),
            Cell::Bytes(bytes) => Self::Bytes(bytes),
        }
    }
}

impl FromRow for Cell {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        row.next().ok_or_else(|| Error::damaged("a cell is missing"))
    }
}

impl FromRow for Vec<u8> {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        match row.next() {
            Some(Cell::Bytes(bytes)) => Ok(bytes),
            _ => Err(Error::damaged("a cell is not a string of bytes")),
        }
    }
}

impl<const N: usize> FromRow for [u8; N] {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        let bytes = Vec::take(row)?.try_into();
        bytes.map_err(|_| Error::damaged(format!("a cell is not {N} bytes long")))
    }
}

macro_rules! tuples {
    ($(($($type:ident)*))*) => {$(
        impl<$($type: FromRow),*> FromRow for ($($type,)*) {
            fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
                Ok(($($type::take(row)?,)*))
            }
        }
    )*};
}
tuples!((A B) (A B C) (A B C D) (A B C D E));
