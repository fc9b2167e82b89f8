//! The one byte format of every key, ciphertext and message.
//!
//! | Bytes | Field |
//! |---|---|
//! | 4 | `KEYH` |
//! | 2 | Format version |
//! | 2 | [`Kind`] |
//! | 16 | [`SetupId`] |
//! | 8 | Length of the body |
//! | … | Body |
//! | 16 | The first half of the SHA-256 of all the above |
//!
//! Integers are little-endian. The checksum finds damage and authenticates nothing. It is a hash
//! because a CRC's tables would be indexed by the bytes of secret keys.

mod declare;
mod field;
mod frame;
mod kind;
mod reader;
#[cfg(feature = "serde")]
#[doc(hidden)] // For Keyhole's crates: no promise.
pub mod serde_support;
#[cfg(feature = "std")]
mod stream;
mod writer;

use core::fmt;

use rand_core::CryptoRng;

use crate::{Error, FormatError};
#[doc(hidden)] // For Keyhole's crates: no promise.
pub use declare::{choice, nested, records, stored};
pub use field::Field;
#[cfg(feature = "alloc")]
pub use field::encode;
pub use frame::FRAME_LEN;
pub use kind::Kind;
pub use reader::{Limits, Reader};
#[cfg(feature = "std")]
pub use stream::{ReadError, read_header, skip_object};
pub use writer::Writer;

/// Names the setup that an object comes from, so that mixing setups is an error. It is public.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SetupId([u8; 16]);

impl SetupId {
    /// The id of objects that belong to no setup.
    pub const NONE: Self = Self([0; 16]);

    /// The id with these bytes.
    pub const fn new(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// A fresh id.
    pub fn random<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let mut bytes = [0; 16];
        rng.fill_bytes(&mut bytes);
        Self(bytes)
    }

    /// The first half of a SHA-256 digest.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn from_digest(digest: [u8; 32]) -> Self {
        Self(core::array::from_fn(|i| digest[i]))
    }

    /// The id's bytes.
    pub const fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }

    /// Passes if `other`, the id of `object`, is this one.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn check(self, other: Self, object: &'static str) -> Result<(), Error> {
        if self == other { Ok(()) } else { Err(Error::ForeignSetup { object }) }
    }
}

impl fmt::Display for SetupId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for SetupId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SetupId({self})")
    }
}

/// An object that converts to and from bytes.
///
/// The bytes of a secret are as secret as it is, and are not encrypted. Wiping them is up to the
/// caller: `zeroize::Zeroizing::new(key.to_bytes())`.
///
/// Only Keyhole's own types implement it: the methods that it requires are hidden, and may change.
pub trait Stored: Sized {
    /// What the header says this is.
    const KIND: Kind;
    /// The longest body that is read.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    const MAX_BODY_LEN: u64;
    /// The longest stored form. A buffer of this length holds any object of the type.
    const MAX_STORED_LEN: usize = match Self::MAX_BODY_LEN.saturating_add(FRAME_LEN as u64) {
        len if len < usize::MAX as u64 => len as usize,
        _ => usize::MAX,
    };

    /// The setup that this object belongs to.
    fn setup_id(&self) -> SetupId;

    /// Writes the fields, the same bytes each time.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    fn write_body(&self, body: &mut Writer<'_>);

    /// Reads and validates exactly what [`Stored::write_body`] wrote.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error>;

    /// The length of the body. The default writes it to count it, so override
    /// this where writing is costly.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    fn body_len(&self) -> u64 {
        let mut len = 0;
        self.write_body(&mut Writer::new(&mut |bytes| len += bytes.len() as u64));
        len
    }

    /// The length of the stored form.
    fn stored_len(&self) -> u64 {
        FRAME_LEN as u64 + self.body_len()
    }

    /// Stores the object at the start of `buffer`, with no allocation, and gives that part back.
    fn to_slice<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let body_len = self.body_len();
        let (needed, available) = (FRAME_LEN as u64 + body_len, buffer.len() as u64);
        if needed > available {
            return Err(FormatError::BufferTooSmall { needed, available }.into());
        }
        let mut end = 0;
        frame::write(self, body_len, &mut |bytes| {
            buffer[end..end + bytes.len()].copy_from_slice(bytes);
            end += bytes.len();
        });
        Ok(&buffer[..end])
    }

    /// The stored form.
    #[cfg(feature = "alloc")]
    fn to_bytes(&self) -> alloc::vec::Vec<u8> {
        let body_len = self.body_len();
        // Sized once: growing would leave copies of a secret in freed memory.
        let mut stored = alloc::vec::Vec::with_capacity(FRAME_LEN + body_len as usize);
        frame::write(self, body_len, &mut |bytes| stored.extend_from_slice(bytes));
        stored
    }

    /// Checks and decodes `bytes`, which must be exactly one object.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        frame::read(bytes)
    }

    /// Streams the stored form, with no copy of it in memory. Small fields are written one by
    /// one, so buffer a file.
    #[cfg(feature = "std")]
    fn write_to<W: std::io::Write>(&self, mut output: W) -> std::io::Result<()> {
        stream::write(self, &mut output)
    }

    /// Reads one object from a stream, and nothing past its end.
    #[cfg(feature = "std")]
    fn read_from<R: std::io::Read>(mut input: R) -> Result<Self, ReadError> {
        stream::read(&mut input)
    }
}
