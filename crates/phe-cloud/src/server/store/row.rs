//! The parameters of a statement, and the cells of its result.

use std::vec::IntoIter;

use envelope::Id;

use super::damaged;
use crate::error::Result;

#[derive(Clone, Copy)]
pub(crate) enum Param<'a> {
    Int(i64),
    Bytes(&'a [u8]),
}

pub(crate) enum Cell {
    Int(i64),
    Bytes(Vec<u8>),
}

macro_rules! params {
    ($($value:expr),*) => { [$($crate::server::store::Param::from($value)),*] };
}
pub(crate) use params;

/// One cell of a row, or a tuple of them.
pub(crate) trait FromRow: Sized {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self>;
}

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl From<$int> for Param<'_> {
            // A `u64` past 2^63 would not be read back; the service stores none.
            fn from(value: $int) -> Self {
                Self::Int(value as i64)
            }
        }

        impl FromRow for $int {
            fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
                match row.next() {
                    Some(Cell::Int(value)) => value.try_into().map_err(damaged),
                    _ => Err(damaged("a cell is not an integer")),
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

impl<'a> From<&'a Id> for Param<'a> {
    fn from(id: &'a Id) -> Self {
        Self::Bytes(id.as_bytes())
    }
}

impl FromRow for Vec<u8> {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        match row.next() {
            Some(Cell::Bytes(bytes)) => Ok(bytes),
            _ => Err(damaged("a cell is not a string of bytes")),
        }
    }
}

impl FromRow for Id {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        let bytes = Vec::take(row)?.try_into();
        Ok(Self::new(bytes.map_err(|_| damaged("a cell is not an id"))?))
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
