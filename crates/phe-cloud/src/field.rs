//! How the fields of messages and key files are laid out, in fe-core's stored format.

use ec_phe::{Mode, ReceivingKey, Recipient, SecretKey, Split};
use envelope::{Envelope, Id, SealingKey, SigningKey, UnsealingKey, VerifyingKey};
use fe_core::stored::{Reader, Writer};
use fe_core::{Error, SetupId};

use crate::limits::check_name;

/// Bytes that are costly to decode. They stay as they are until someone entitled needs them.
pub(crate) type Blob = Vec<u8>;

pub(crate) trait Field: Sized {
    fn write(&self, body: &mut Writer<'_>);
    fn read(body: &mut Reader<'_>) -> Result<Self, Error>;

    fn encode(&self) -> Vec<u8> {
        // Sized once: growing would leave copies of a secret in freed memory.
        let mut len = 0;
        self.write(&mut Writer::new(&mut |bytes| len += bytes.len()));
        let mut encoded = Vec::with_capacity(len);
        self.write(&mut Writer::new(&mut |bytes| encoded.extend(bytes)));
        encoded
    }

    fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Reader::parse(bytes, Self::read)
    }
}

/// Declares structs whose fields are stored in order.
macro_rules! records {
    ($(
        $(#[$meta:meta])*
        $vis:vis struct $name:ident { $($(#[$doc:meta])* $access:vis $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[$meta])*
        $vis struct $name { $($(#[$doc])* $access $field: $type,)* }

        impl $crate::field::Field for $name {
            fn write(&self, body: &mut fe_core::stored::Writer<'_>) {
                $($crate::field::Field::write(&self.$field, body);)*
            }

            fn read(body: &mut fe_core::stored::Reader<'_>) -> Result<Self, fe_core::Error> {
                Ok(Self { $($field: $crate::field::Field::read(body)?,)* })
            }
        }
    )*};
}

/// Declares an enum that is stored as a variant's code, and then its fields in order.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        $vis:vis enum $name:ident {$(
            $(#[$doc:meta])*
            $variant:ident $({ $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? })?
                = $code:literal,
        )*}
    ) => {
        $(#[$meta])*
        $vis enum $name { $($(#[$doc])* $variant $({ $($(#[$field_doc])* $field: $type,)* })?,)* }

        impl $crate::field::Field for $name {
            fn write(&self, body: &mut fe_core::stored::Writer<'_>) {
                match self {$(
                    Self::$variant $({ $($field,)* })? => {
                        body.u8($code);
                        $($($crate::field::Field::write($field, body);)*)?
                    }
                )*}
            }

            fn read(body: &mut fe_core::stored::Reader<'_>) -> Result<Self, fe_core::Error> {
                match body.u8()? {
                    $($code => Ok(Self::$variant $({
                        $($field: $crate::field::Field::read(body)?,)*
                    })?),)*
                    _ => Err(fe_core::Error::invalid(
                        concat!("unknown variant of ", stringify!($name)),
                    )),
                }
            }
        }
    };
}

/// Makes a [`Field`] a stored object of its own, which belongs to no setup.
macro_rules! stored {
    ($name:ident, $kind:expr, $max_body_len:expr) => {
        impl fe_core::Stored for $name {
            const KIND: fe_core::stored::Kind = $kind;
            const MAX_BODY_LEN: u64 = $max_body_len as u64;

            fn setup_id(&self) -> fe_core::SetupId {
                fe_core::SetupId::NONE
            }

            fn write_body(&self, body: &mut fe_core::stored::Writer<'_>) {
                $crate::field::Field::write(self, body);
            }

            fn read_body(
                _: fe_core::SetupId,
                body: &mut fe_core::stored::Reader<'_>,
            ) -> Result<Self, fe_core::Error> {
                $crate::field::Field::read(body)
            }
        }
    };
}

pub(crate) use {choice, records, stored};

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

macro_rules! ids {
    ($($type:ty),*) => {$(
        impl Field for $type {
            fn write(&self, body: &mut Writer<'_>) {
                body.bytes(self.as_bytes());
            }

            fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
                body.array().map(Self::new)
            }
        }
    )*};
}

macro_rules! objects {
    ($($type:ty $(where $mode:ident)?),*) => {$(
        impl$(<$mode: Mode>)? Field for $type {
            fn write(&self, body: &mut Writer<'_>) {
                body.object(self);
            }

            fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
                body.object()
            }
        }
    )*};
}

numbers!(bool u32 u64 i64);
ids!(Id, SetupId);
objects!(Envelope, SealingKey, SigningKey, UnsealingKey, VerifyingKey);
objects!(ReceivingKey, Recipient, SecretKey<M> where M, Split);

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

impl Field for Blob {
    fn write(&self, body: &mut Writer<'_>) {
        body.counted_bytes(self);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        body.counted_bytes("the length of a field", usize::MAX)
    }
}

/// Every string is a name.
impl Field for String {
    fn write(&self, body: &mut Writer<'_>) {
        body.counted_bytes(self.as_bytes());
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let name = Self::from_utf8(Blob::read(body)?);
        let name = name.map_err(|_| Error::invalid("a name is not UTF-8"))?;
        check_name(&name)?;
        Ok(name)
    }
}

impl<T: Field> Field for Vec<T> {
    fn write(&self, body: &mut Writer<'_>) {
        body.count(self.len());
        self.iter().for_each(|item| item.write(body));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        // The list grows as its items arrive, so a false count allocates nothing.
        let count = body.count("the length of a list", 1 << 16, 1)?;
        (0..count).map(|_| T::read(body)).collect()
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

impl<T: Field> Field for Box<T> {
    fn write(&self, body: &mut Writer<'_>) {
        T::write(self, body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        T::read(body).map(Self::new)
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
