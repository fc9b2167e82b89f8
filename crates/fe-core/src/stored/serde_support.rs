//! What [`serde_via_stored!`](crate::serde_via_stored) expands to.

use alloc::vec::Vec;
use core::fmt;

use serde::de::{self, value::StrDeserializer};
pub use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zeroize::Zeroizing;

use super::Stored;

pub fn serialize<T: Stored, S: Serializer>(object: &T, output: S) -> Result<S::Ok, S::Error> {
    serdect::slice::serialize_hex_lower_or_bin(&Zeroizing::new(object.to_bytes()), output)
}

pub fn deserialize<'de, T: Stored, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    let bytes = match input.is_human_readable() {
        true => input.deserialize_str(HexOrBytes)?,
        false => input.deserialize_byte_buf(HexOrBytes)?,
    };
    T::from_bytes(&bytes).map_err(de::Error::custom)
}

/// Takes either form, whichever was asked for. Inside `flatten` or a tagged enum serde buffers its
/// input, and the buffer claims to be human-readable even when it holds a binary format's bytes.
struct HexOrBytes;

impl de::Visitor<'_> for HexOrBytes {
    type Value = Zeroizing<Vec<u8>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a stored object, as bytes or in hexadecimal")
    }

    fn visit_str<E: de::Error>(self, hex: &str) -> Result<Self::Value, E> {
        serdect::slice::deserialize_hex_or_bin_vec(StrDeserializer::new(hex)).map(Zeroizing::new)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        self.visit_byte_buf(bytes.to_vec())
    }

    fn visit_byte_buf<E: de::Error>(self, bytes: Vec<u8>) -> Result<Self::Value, E> {
        Ok(Zeroizing::new(bytes))
    }
}

/// Implements `Serialize` and `Deserialize` for [`Stored`] types through their stored bytes, so
/// that serde can't bypass a check. Text formats get hexadecimal, coded in constant time.
#[doc(hidden)] // For Keyhole's crates: no promise.
#[macro_export]
macro_rules! serde_via_stored {
    ($($object:ty),+ $(,)?) => {$(
        const _: () = {
            use $crate::stored::serde_support as support;

            impl support::Serialize for $object {
                fn serialize<S: support::Serializer>(
                    &self,
                    output: S,
                ) -> ::core::result::Result<S::Ok, S::Error> {
                    support::serialize(self, output)
                }
            }

            impl<'de> support::Deserialize<'de> for $object {
                fn deserialize<D: support::Deserializer<'de>>(
                    input: D,
                ) -> ::core::result::Result<Self, D::Error> {
                    support::deserialize(input)
                }
            }
        };
    )+};
}
