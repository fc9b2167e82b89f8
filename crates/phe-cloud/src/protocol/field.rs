//! The shared codec, with the cloud's limits.

use fe_core::Error;
use fe_core::stored::{self as codec, Reader};
pub(crate) use fe_core::stored::{choice, records, stored};

use super::limits::LIMITS;

/// Bytes that are costly to decode. They stay as they are until someone entitled needs them.
pub(crate) type Blob = Vec<u8>;

/// Turns a field into bytes of its own, and back.
pub(crate) trait Codec: codec::Field {
    /// The caller wipes the result, if it is secret.
    fn encode(&self) -> Blob {
        std::mem::take(&mut *codec::encode(|body| self.write(body)))
    }

    fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Reader::parse(bytes, |body| body.within(LIMITS, Self::read))
    }
}

impl<T: codec::Field> Codec for T {}
