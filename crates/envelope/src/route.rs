//! Who a message is from and for, and what it is.

use core::fmt;
use core::str::FromStr;

use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Error, SetupId};
use sha2::{Digest, Sha256};

/// Names a sender or a recipient. It is public, and proves nothing by itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id([u8; 16]);

impl Id {
    /// The id with these bytes.
    pub const fn new(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The id of the party with this name.
    pub fn from_name(name: &str) -> Self {
        Self::derive("name", name.as_bytes())
    }

    /// A hash of `bytes`. Each `domain` gives unrelated ids.
    pub fn derive(domain: &str, bytes: &[u8]) -> Self {
        let hash = Sha256::new_with_prefix(b"keyhole id")
            .chain_update((domain.len() as u64).to_le_bytes())
            .chain_update(domain)
            .chain_update(bytes)
            .finalize();
        Self(core::array::from_fn(|i| hash[i]))
    }

    /// The id's bytes.
    pub const fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Reads an id as it prints: 32 hexadecimal digits, in either case. Any other text is an error.
impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // `from_str_radix` alone would take a sign, or fewer digits.
        let well_formed = text.len() == 32 && !text.starts_with('+');
        let number = u128::from_str_radix(text, 16).ok().filter(|_| well_formed);
        let number = number.ok_or(Error::invalid("an id is 32 hexadecimal digits"))?;
        Ok(Self(number.to_be_bytes()))
    }
}

impl Field for Id {
    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(&self.0);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        body.array().map(Self)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Id({self})")
    }
}

/// The one place in a protocol where a message is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    kind: Kind,
    deployment: SetupId,
    sender: Id,
    recipient: Id,
}

impl Route {
    /// The route of a `kind` of message from `sender` to `recipient`.
    pub const fn new(kind: Kind, deployment: SetupId, sender: Id, recipient: Id) -> Self {
        Self { kind, deployment, sender, recipient }
    }

    /// What the body is.
    pub const fn kind(&self) -> Kind {
        self.kind
    }

    /// The deployment that both parties belong to.
    pub const fn deployment(&self) -> SetupId {
        self.deployment
    }

    /// Who signs.
    pub const fn sender(&self) -> Id {
        self.sender
    }

    /// Who may act on the message.
    pub const fn recipient(&self) -> Id {
        self.recipient
    }
}
