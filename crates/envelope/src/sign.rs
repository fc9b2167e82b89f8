//! What is signed, and how it is laid out. Nothing here allocates.
//!
//! The stored frame's setup id is the deployment. Its body is the kind (2 bytes), the sender (16),
//! the recipient (16), the time (8), the message's body behind its length (4), and the signature
//! (64).

use ed25519_dalek::{Signature, Signer};
use fe_core::stored::{FRAME_LEN, Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use sha2::{Digest, Sha256};

use crate::{Error, Route, SigningKey};

/// The bytes that an envelope adds to its body.
pub const OVERHEAD: usize = FRAME_LEN + FIELDS_LEN;
/// The longest body, with its seal if it has one.
pub const MAX_BODY_LEN: usize = 64 << 20;

const FIELDS_LEN: usize = 2 + 16 + 16 + 8 + 4 + Signature::BYTE_SIZE;
/// Carries the version of the envelope, which is fixed so that archived signatures stay valid.
pub(crate) const DOMAIN: &[u8] = b"keyhole envelope v1";

/// All that is signed but the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) route: Route,
    pub(crate) time: u64,
}

impl Header {
    fn write(&self, fields: &mut Writer<'_>) {
        fields.u16(self.route.kind().code());
        fields.bytes(self.route.sender().as_bytes());
        fields.bytes(self.route.recipient().as_bytes());
        fields.u64(self.time);
    }

    /// What Ed25519 signs. Given the body itself, it would hash it twice, and need it beside the
    /// header in one buffer. Only the body varies in length, so the encoding is unambiguous.
    pub(crate) fn digest(&self, body: &[u8]) -> [u8; 32] {
        let mut hash = Sha256::new_with_prefix(DOMAIN);
        hash.update(self.route.deployment().as_bytes());
        self.write(&mut Writer::new(&mut |bytes| hash.update(bytes)));
        hash.chain_update(body).finalize().into()
    }
}

/// An envelope that borrows its body.
pub(crate) struct Signed<'a> {
    pub(crate) header: Header,
    pub(crate) body: &'a [u8],
    pub(crate) signature: Signature,
}

impl Stored for Signed<'_> {
    const KIND: Kind = Kind::ENVELOPE;
    const MAX_BODY_LEN: u64 = (FIELDS_LEN + MAX_BODY_LEN) as u64;

    fn setup_id(&self) -> SetupId {
        self.header.route.deployment()
    }

    fn write_body(&self, fields: &mut Writer<'_>) {
        self.header.write(fields);
        fields.counted_bytes(self.body);
        fields.bytes(&self.signature.to_bytes());
    }

    fn read_body(_: SetupId, _: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        Err(fe_core::Error::invalid("a body can't be borrowed from a reader: read an Envelope"))
    }
}

pub(crate) fn check_body_len(len: usize) -> Result<(), fe_core::Error> {
    fe_core::Error::check_range("the body's length", len as u64, 0..=MAX_BODY_LEN as u64)
}

impl SigningKey {
    /// Writes a signed envelope at the start of `buffer`, which needs [`OVERHEAD`] bytes more than
    /// `body`, and gives that part back.
    ///
    /// Two messages with the same route, time and body are one message, and the second is refused
    /// as a replay. Put a counter or a nonce in bodies that may repeat.
    ///
    /// # Errors
    ///
    /// If the body is longer than [`MAX_BODY_LEN`], or `buffer` is too short. Retrying is safe.
    pub fn sign_to_slice<'a>(
        &self,
        route: Route,
        time: u64,
        body: &[u8],
        buffer: &'a mut [u8],
    ) -> Result<&'a [u8], Error> {
        check_body_len(body.len())?;
        let header = Header { route, time };
        let signature = self.0.sign(&header.digest(body));
        Ok(Signed { header, body, signature }.to_slice(buffer)?)
    }
}
