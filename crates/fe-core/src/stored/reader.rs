//! Reading the fields of a body.

use core::fmt;

use super::{SetupId, Stored};
use crate::Error;

const PAST_THE_END: Error = Error::invalid("a field runs past the end of the body");

/// How long a protocol lets its fields be. [`Reader::within`] applies them.
#[doc(hidden)] // For Keyhole's crates: no promise.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most bytes in a `String`. Every string is a name, so it has at least one.
    pub name_len: u32,
    /// The most items in a `Vec`. A `Vec<u8>` is limited only by the body that holds it.
    pub list_len: u32,
}

impl Limits {
    /// For objects that hold no name and no list. A reader starts with these.
    pub const NONE: Self = Self { name_len: 0, list_len: 0 };
}

/// Gives the fields of a body, and refuses to pass its end.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub struct Reader<'a> {
    source: Source<'a>,
    remaining: u64,
    pub(super) limits: Limits,
}

enum Source<'a> {
    Slice(&'a [u8]),
    #[cfg(feature = "std")]
    Stream(&'a mut dyn FnMut(&mut [u8]) -> Result<(), Error>),
}

macro_rules! integers {
    ($($int:ident)*) => {$(
        #[doc = concat!("Reads a little-endian `", stringify!($int), "`.")]
        pub fn $int(&mut self) -> Result<$int, Error> {
            self.array().map($int::from_le_bytes)
        }
    )*};
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { source: Source::Slice(bytes), remaining: bytes.len() as u64, limits: Limits::NONE }
    }

    #[cfg(feature = "std")]
    pub(super) fn streaming(
        fill: &'a mut dyn FnMut(&mut [u8]) -> Result<(), Error>,
        len: u64,
    ) -> Self {
        Self { source: Source::Stream(fill), remaining: len, limits: Limits::NONE }
    }

    /// Reads fields that have no frame of their own, such as the body of a signed message.
    /// `fields` must use all of `bytes`.
    pub fn parse<T, E: From<Error>>(
        bytes: &'a [u8],
        fields: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut reader = Self::new(bytes);
        let value = fields(&mut reader)?;
        reader.finish()?;
        Ok(value)
    }

    /// Reads `fields` under a protocol's limits.
    pub fn within<T>(&mut self, limits: Limits, fields: impl FnOnce(&mut Self) -> T) -> T {
        let outer = core::mem::replace(&mut self.limits, limits);
        let value = fields(self);
        self.limits = outer;
        value
    }

    /// Checks that `len` bytes are left. Call it before allocating for them.
    pub fn require(&self, len: u64) -> Result<(), Error> {
        if len <= self.remaining { Ok(()) } else { Err(PAST_THE_END) }
    }

    /// Fills `output` with the next bytes.
    pub fn fill(&mut self, output: &mut [u8]) -> Result<(), Error> {
        self.require(output.len() as u64)?;
        self.remaining -= output.len() as u64;
        match &mut self.source {
            Source::Slice(bytes) => {
                output.copy_from_slice(bytes.split_off(..output.len()).ok_or(PAST_THE_END)?);
                Ok(())
            }
            #[cfg(feature = "std")]
            Source::Stream(fill) => fill(output),
        }
    }

    /// Reads `N` bytes.
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    integers!(u8 u16 u32 u64 i32 i64);

    /// Reads one byte, which must be 0 or 1.
    pub fn bool(&mut self) -> Result<bool, Error> {
        match self.u8()? {
            0 => Ok(false),
            1 => Ok(true),
            _ => Err(Error::invalid("a flag is neither 0 nor 1")),
        }
    }

    /// Reads a number of items, and checks that it is at most `max` and that so many, of at least
    /// `item_len` bytes each, can follow.
    pub fn count(
        &mut self,
        name: &'static str,
        max: usize,
        item_len: usize,
    ) -> Result<usize, Error> {
        let count = u64::from(self.u32()?);
        Error::check_range(name, count, 0..=max as u64)?;
        self.require(count.saturating_mul(item_len as u64))?;
        Ok(count as usize)
    }

    /// Reads at most `max` bytes that stand behind their count.
    #[cfg(feature = "alloc")]
    pub fn counted_bytes(
        &mut self,
        name: &'static str,
        max: usize,
    ) -> Result<alloc::vec::Vec<u8>, Error> {
        let mut bytes = alloc::vec![0; self.count(name, max, 1)?];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads what [`Writer::object`](super::Writer::object) wrote.
    pub fn object<T: Stored>(&mut self) -> Result<T, Error> {
        let setup = SetupId(self.array()?);
        self.object_of(setup)
    }

    pub(super) fn object_of<T: Stored>(&mut self, setup: SetupId) -> Result<T, Error> {
        let object = T::read_body(setup, self)?;
        // Some types derive their id or have none. Unchecked, it would give them many encodings.
        if object.setup_id() != setup {
            return Err(Error::invalid("the setup id doesn't match the contents"));
        }
        Ok(object)
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        match self.remaining {
            0 => Ok(()),
            _ => Err(Error::invalid("the body is longer than its fields")),
        }
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("remaining", &self.remaining).finish_non_exhaustive()
    }
}
