//! The register of stored kinds. It is in one place so that no two crates pick the same code, and
//! so that an error can name whatever it was handed. A code is never changed or reused.

use core::fmt;

/// What a stored object is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind(pub(super) u16);

macro_rules! kinds {
    ($($constant:ident = $code:literal, $name:literal;)*) => {
        impl Kind {
            $(#[doc = concat!("The kind of ", $name, ".")] pub const $constant: Self = Self($code);)*

            // Two kinds with one code make an arm unreachable.
            #[deny(unreachable_patterns)]
            fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($code => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

// The high byte is the crate.
kinds! {
    RLWE_PARAMS = 0x0101, "rlwe-ipfe parameters";
    RLWE_PUBLIC_KEY = 0x0102, "an rlwe-ipfe public key";
    RLWE_MASTER_KEY = 0x0103, "an rlwe-ipfe master key";
    RLWE_FUNCTION_KEY = 0x0104, "an rlwe-ipfe function key";
    RLWE_CIPHERTEXT = 0x0105, "an rlwe-ipfe ciphertext";
}

impl Kind {
    /// The number that stands in the header.
    pub const fn code(self) -> u16 {
        self.0
    }

    /// A kind for an application's own object. Keyhole never uses these codes, 0xff00 and up.
    pub const fn application(code: u8) -> Self {
        Self(0xff00 | code as u16)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "an object of kind {:#06x}", self.0),
        }
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kind({self})")
    }
}
