//! The body of each message of this login. Its sender and its recipient both use the one type, so
//! each layout is written once.

use envelope::SealingKey;
use fe_core::Error;
use fe_core::stored::{Field, Kind, Reader, Writer, records};
use rlwe_ipfe::{Ciphertext, PublicKey};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::blinding::{Bits, read_bits};
use crate::account::nonce::Nonce;
use crate::enrol::function_keys::{FunctionKeys, GUARDS};
use crate::wire::Message;

/// The widest rotation search, whose 31 slots fit the bits of a `u32`.
const MAX_SHIFT: u8 = 15;

/// From a device to a third-party key server, sealed.
pub(crate) struct KeyRequest {
    /// What to seal the reply to.
    pub(crate) reply_key: SealingKey,
    /// The padded code, and then the guard vectors.
    pub(crate) functions: Vec<Bits>,
}

impl Message for KeyRequest {
    const KIND: Kind = Kind::IRIS_KEY_REQUEST;
}

impl Field for KeyRequest {
    fn write(&self, body: &mut Writer<'_>) {
        body.object(&self.reply_key);
        self.functions.iter().for_each(|bits| body.bytes(bits));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let reply_key = body.object()?;
        let functions = (0..=GUARDS).map(|_| read_bits(body)).collect::<Result<_, _>>()?;
        Ok(Self { reply_key, functions })
    }
}

records! {
    /// From a key server to the device, sealed. The public key is too large, and travels beside it.
    pub(crate) struct KeyReply {
        /// The public key's [`fingerprint`].
        pub(crate) public: [u8; 32],
        pub(crate) keys: FunctionKeys,
    }

    /// From a device to the server, sealed.
    pub(crate) struct EnrolmentMessage {
        pub(crate) keys: FunctionKeys,
    }
}

impl Message for KeyReply {
    const KIND: Kind = Kind::IRIS_KEY_REPLY;
}

impl Message for EnrolmentMessage {
    const KIND: Kind = Kind::IRIS_ENROLMENT_MESSAGE;
}

pub(crate) fn fingerprint(public: &PublicKey) -> [u8; 32] {
    let mut hash = Sha256::new();
    Writer::new(&mut |bytes| hash.update(bytes)).object(public);
    hash.finalize().into()
}

/// From the server to a device, signed.
pub(crate) struct Challenge {
    pub(crate) nonce: Nonce,
    /// How many columns the device must shift its probe each way.
    pub(crate) max_shift: u8,
}

impl Message for Challenge {
    const KIND: Kind = Kind::IRIS_CHALLENGE;
}

impl Field for Challenge {
    fn write(&self, body: &mut Writer<'_>) {
        self.nonce.write(body);
        body.u8(self.max_shift);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let (nonce, max_shift) = (Nonce::read(body)?, body.u8()?);
        check_shift(max_shift)?;
        Ok(Self { nonce, max_shift })
    }
}

pub(crate) fn check_shift(max_shift: u8) -> Result<(), Error> {
    Error::check_range("the largest shift", max_shift.into(), 0..=MAX_SHIFT.into())
}

/// From a device to the server, sealed.
pub(crate) struct Login {
    /// The challenge's.
    pub(crate) nonce: Nonce,
    /// The blinded probe, with a slot for each shift. It is wiped, because the keys that open it are
    /// in the same memory.
    pub(crate) ciphertext: Zeroizing<Ciphertext>,
    /// The jointly valid bits in each slot.
    pub(crate) overlaps: Vec<u16>,
}

impl Message for Login {
    const KIND: Kind = Kind::IRIS_LOGIN;
}

impl Field for Login {
    fn write(&self, body: &mut Writer<'_>) {
        self.nonce.write(body);
        body.object(&*self.ciphertext);
        self.overlaps.iter().for_each(|&overlap| body.u16(overlap));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let nonce = Nonce::read(body)?;
        let ciphertext = Zeroizing::<Ciphertext>::new(body.object()?);
        let overlaps = (0..ciphertext.slots()).map(|_| body.u16()).collect::<Result<_, _>>()?;
        Ok(Self { nonce, ciphertext, overlaps })
    }
}
