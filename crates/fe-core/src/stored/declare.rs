//! Macros that give a type its layout from a list of its fields.
//!
//! They suit types that are valid whenever each field is. A type with a rule that spans fields
//! writes its own decoder. An exported macro lands at the crate's root, so each has a long name
//! there, and is used by its short name in `stored`.

/// Declares structs whose fields are stored in order.
#[doc(hidden)] // For Keyhole's crates: no promise.
#[macro_export]
macro_rules! __stored_records {
    ($(
        $(#[$meta:meta])*
        $vis:vis struct $name:ident { $($(#[$doc:meta])* $access:vis $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[$meta])*
        $vis struct $name { $($(#[$doc])* $access $field: $type,)* }

        impl $crate::stored::Field for $name {
            fn write(&self, body: &mut $crate::stored::Writer<'_>) {
                $($crate::stored::Field::write(&self.$field, body);)*
            }

            fn read(
                body: &mut $crate::stored::Reader<'_>,
            ) -> ::core::result::Result<Self, $crate::Error> {
                Ok(Self { $($field: $crate::stored::Field::read(body)?,)* })
            }
        }
    )*};
}

/// Declares an enum that is stored as a variant's code, and then its fields in order.
#[doc(hidden)] // For Keyhole's crates: no promise.
#[macro_export]
macro_rules! __stored_choice {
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

        impl $crate::stored::Field for $name {
            fn write(&self, body: &mut $crate::stored::Writer<'_>) {
                match self {$(
                    Self::$variant $({ $($field,)* })? => {
                        body.u8($code);
                        $($($crate::stored::Field::write($field, body);)*)?
                    }
                )*}
            }

            fn read(
                body: &mut $crate::stored::Reader<'_>,
            ) -> ::core::result::Result<Self, $crate::Error> {
                match body.u8()? {
                    $($code => Ok(Self::$variant $({
                        $($field: $crate::stored::Field::read(body)?,)*
                    })?),)*
                    _ => Err($crate::Error::invalid(
                        concat!("unknown variant of ", stringify!($name)),
                    )),
                }
            }
        }
    };
}

/// Implements `Stored`, from a kind, the longest body and the protocol's `Limits`.
///
/// | Form | The body | The header's setup id |
/// |---|---|---|
/// | `stored!(Type, kind, max, limits)` | The type's own `Field` | None |
/// | `stored!(Type { a, b }, kind, max, limits)` | These fields, in order | None |
/// | `stored!(Type { a, b }, kind, max, limits, setup in c)` | The same | Kept in the field `c` |
/// | `stored!(Type { a, b }, kind, max, limits, setup = \|x\| …)` | The same | Derived, and checked on reading |
#[doc(hidden)] // For Keyhole's crates: no promise.
#[macro_export]
macro_rules! __stored_object {
    (@impl $name:ident, $kind:expr, $max:expr, $limits:expr, $setup_id:expr, $write:expr, $read:expr) => {
        impl $crate::Stored for $name {
            const KIND: $crate::Kind = $kind;
            const MAX_BODY_LEN: u64 = $max as u64;

            fn setup_id(&self) -> $crate::SetupId {
                let setup_id: fn(&Self) -> $crate::SetupId = $setup_id;
                setup_id(self)
            }

            fn write_body(&self, body: &mut $crate::stored::Writer<'_>) {
                let write: fn(&Self, &mut $crate::stored::Writer<'_>) = $write;
                write(self, body);
            }

            fn read_body(
                setup: $crate::SetupId,
                body: &mut $crate::stored::Reader<'_>,
            ) -> ::core::result::Result<Self, $crate::Error> {
                let read: fn($crate::SetupId, &mut $crate::stored::Reader<'_>) -> _ = $read;
                body.within($limits, |body| read(setup, body))
            }
        }
    };
    (@fields $name:ident { $($field:tt),+ }, $kind:expr, $max:expr, $limits:expr, $setup_id:expr $(, $setup:ident)?) => {
        $crate::__stored_object!(
            @impl $name, $kind, $max, $limits, $setup_id,
            |object, body| { $($crate::stored::Field::write(&object.$field, body);)+ },
            |_setup, body| Ok(Self { $($setup: _setup,)? $($field: $crate::stored::Field::read(body)?,)+ })
        );
    };
    ($name:ident, $kind:expr, $max:expr, $limits:expr) => {
        $crate::__stored_object!(
            @impl $name, $kind, $max, $limits, |_| $crate::SetupId::NONE,
            $crate::stored::Field::write,
            |_, body| $crate::stored::Field::read(body)
        );
    };
    ($name:ident $fields:tt, $kind:expr, $max:expr, $limits:expr $(,)?) => {
        $crate::__stored_object!(@fields $name $fields, $kind, $max, $limits, |_| $crate::SetupId::NONE);
    };
    ($name:ident $fields:tt, $kind:expr, $max:expr, $limits:expr, setup in $setup:ident $(,)?) => {
        $crate::__stored_object!(@fields $name $fields, $kind, $max, $limits, |object| object.$setup, $setup);
    };
    ($name:ident $fields:tt, $kind:expr, $max:expr, $limits:expr, setup = $setup_id:expr $(,)?) => {
        $crate::__stored_object!(@fields $name $fields, $kind, $max, $limits, $setup_id);
    };
}

/// Makes `Stored` types into fields that are stored as their setup id and their body.
#[doc(hidden)] // For Keyhole's crates: no promise.
#[macro_export]
macro_rules! __stored_nested {
    ($($type:ty $(where $parameter:ident: $bound:path)?),+ $(,)?) => {$(
        impl$(<$parameter: $bound>)? $crate::stored::Field for $type {
            fn write(&self, body: &mut $crate::stored::Writer<'_>) {
                body.object(self);
            }

            fn read(
                body: &mut $crate::stored::Reader<'_>,
            ) -> ::core::result::Result<Self, $crate::Error> {
                body.object()
            }
        }
    )+};
}

#[doc(hidden)] // For Keyhole's crates: no promise.
pub use {
    __stored_choice as choice, __stored_nested as nested, __stored_object as stored,
    __stored_records as records,
};
