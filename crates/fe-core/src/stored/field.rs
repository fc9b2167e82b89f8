//! The codec that every protocol's messages share: how each kind of field is laid out.
//!
//! A type implements [`Field`] once, and the macros of `declare.rs` then lay out whatever is made
//! of it. `Stored` types don't get it wholesale, because a nested object may be stored with its
//! setup id or without, and each has to keep the bytes that it was released with.

#[cfg(feature = "alloc")]
use alloc::{boxed::Box, string::String, vec::Vec};

use zeroize::Zeroizing;

use super::{Reader, SetupId, Writer};
use crate::Error;

/// A part of a stored object or of a message, with no frame of its own.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub trait Field: Sized {
    /// Writes the field, the same bytes each time.
    fn write(&self, body: &mut Writer<'_>);

    /// Reads and validates exactly what [`Field::write`] wrote.
    fn read(body: &mut Reader<'_>) -> Result<Self, Error>;
}

/// The bytes that `fields` writes, wiped on drop.
#[cfg(feature = "alloc")]
#[doc(hidden)] // For Keyhole's crates: no promise.
pub fn encode(fields: impl Fn(&mut Writer<'_>)) -> Zeroizing<Vec<u8>> {
    // Sized once: growing would leave copies of a secret in freed memory.
    let mut len = 0;
    fields(&mut Writer::new(&mut |bytes| len += bytes.len()));
    let mut encoded = Zeroizing::new(Vec::with_capacity(len));
    fields(&mut Writer::new(&mut |bytes| encoded.extend_from_slice(bytes)));
    encoded
}

macro_rules! numbers {
    ($($type:ident)*) => {$(
        impl Field for $type {
            fn write(&self, body: &mut Writer<'_>) {
                body.$type(*self);
            }

            fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
                body.$type()
            }
        }
    )*};
}

numbers!(bool u32 u64 i64);

/// An index or a count, which its object's limits keep below 2^32.
impl Field for usize {
    fn write(&self, body: &mut Writer<'_>) {
        body.count(*self);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        body.u32().map(|count| count as Self)
    }
}

impl Field for SetupId {
    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(self.as_bytes());
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        body.array().map(Self::new)
    }
}

impl Field for () {
    fn write(&self, _: &mut Writer<'_>) {}

    fn read(_: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(())
    }
}

impl<const N: usize> Field for [u8; N] {
    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(self);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        body.array()
    }
}

impl<const N: usize> Field for Zeroizing<[u8; N]> {
    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(&**self);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let mut secret = Self::new([0; N]);
        body.fill(&mut *secret)?;
        Ok(secret)
    }
}

impl<T: Field> Field for Option<T> {
    fn write(&self, body: &mut Writer<'_>) {
        body.bool(self.is_some());
        self.iter().for_each(|item| item.write(body));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        body.bool()?.then(|| T::read(body)).transpose()
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn write(&self, body: &mut Writer<'_>) {
        self.0.write(body);
        self.1.write(body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok((A::read(body)?, B::read(body)?))
    }
}

#[cfg(feature = "alloc")]
impl Field for Vec<u8> {
    fn write(&self, body: &mut Writer<'_>) {
        body.counted_bytes(self);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        body.counted_bytes("the length of a field", usize::MAX)
    }
}

#[cfg(feature = "alloc")]
impl Field for String {
    fn write(&self, body: &mut Writer<'_>) {
        body.counted_bytes(self.as_bytes());
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let len = body.u32()?;
        Error::check_range("the length of a name", len.into(), 1..=body.limits.name_len.into())?;
        let mut name = alloc::vec![0; len as usize];
        body.fill(&mut name)?;
        Self::from_utf8(name).map_err(|_| Error::invalid("a name is not UTF-8"))
    }
}

#[cfg(feature = "alloc")]
impl<T: Field> Field for Vec<T> {
    fn write(&self, body: &mut Writer<'_>) {
        body.count(self.len());
        self.iter().for_each(|item| item.write(body));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        // The list grows as its items arrive, so a false count allocates nothing.
        let count = body.count("the length of a list", body.limits.list_len as usize, 1)?;
        (0..count).map(|_| T::read(body)).collect()
    }
}

#[cfg(feature = "alloc")]
impl<T: Field> Field for Box<T> {
    fn write(&self, body: &mut Writer<'_>) {
        T::write(self, body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        T::read(body).map(Self::new)
    }
}
