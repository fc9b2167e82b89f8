//! What hides an epoch's times: a tag that keeps their order, and the time itself under an AEAD.

use aes::Aes256;
use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};
use chacha20poly1305::{AeadInOut, XChaCha20Poly1305};
use envelope::Id;
use fe_core::stored::{Reader, Writer};
use hmac::{Hmac, Mac};
use rand::CryptoRng;
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::client::time::Interval;
use crate::error::{Error, Result};
use crate::protocol::field::Codec;
use crate::protocol::messages::{SealedTime, Span, Tag};

/// A key that others are derived from. It is boxed, so that a list that grows leaves no copy.
#[derive(Clone)]
pub(crate) struct Secret(Box<Zeroizing<[u8; 32]>>);

impl Secret {
    pub(crate) fn generate(rng: &mut impl CryptoRng) -> Self {
        let mut secret = Self(Box::default());
        rng.fill_bytes(&mut **secret.0);
        secret
    }

    /// HMAC-SHA-256 of a purpose, and of whatever `input` writes.
    fn derive(&self, purpose: &str, input: impl FnOnce(&mut Writer<'_>)) -> Zeroizing<[u8; 32]> {
        // HMAC pads a key to the hash's block with zeros, and only that length needs no `unwrap`.
        let mut padded = Zeroizing::new([0; 64]);
        padded[..32].copy_from_slice(&**self.0);
        let mut mac = <Hmac<Sha256> as hmac::KeyInit>::new((&*padded).into());
        let mut absorb = |bytes: &[u8]| mac.update(bytes);
        let mut fields = Writer::new(&mut absorb);
        fields.counted_bytes(purpose.as_bytes());
        input(&mut fields);
        Zeroizing::new(mac.finalize().into_bytes().into())
    }

    /// An id that tells the cloud nothing about `input`.
    pub(crate) fn id(&self, purpose: &str, input: impl FnOnce(&mut Writer<'_>)) -> Id {
        let hash = self.derive(purpose, input);
        Id::new(std::array::from_fn(|i| hash[i]))
    }
}

impl fe_core::stored::Field for Secret {
    fn write(&self, body: &mut Writer<'_>) {
        body.bytes(&**self.0);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let mut secret = Self(Box::default());
        body.fill(&mut **secret.0)?;
        Ok(secret)
    }
}

pub(crate) struct Index {
    order: Aes256,
    times: XChaCha20Poly1305,
}

impl Index {
    pub(crate) fn new(secret: &Secret) -> Self {
        Self {
            order: Aes256::new((&*secret.derive("order", |_| {})).into()),
            times: XChaCha20Poly1305::new((&*secret.derive("times", |_| {})).into()),
        }
    }

    /// After Chenette, Lewi, Weis and Wu, *Practical Order-Revealing Encryption with Limited Leakage*.
    ///
    /// Byte i is bit i of the time, plus a keyed value of the bits before it. Two times agree up to
    /// their first different bit, and so do their tags; there the later time's byte is one more. The
    /// keyed value is below 255, so this never wraps, and byte order is exactly time order.
    pub(crate) fn tag(&self, time: i64) -> Tag {
        let bits = time.cast_unsigned() ^ 1 << 63;
        let mut blocks: [aes::Block; 64] = std::array::from_fn(|i| {
            let prefix = bits & !(u64::MAX >> i);
            Array(((i as u128) << 64 | u128::from(prefix)).to_le_bytes())
        });
        self.order.encrypt_blocks(&mut blocks);
        std::array::from_fn(|i| {
            let random = u128::from_le_bytes(blocks[i].0) >> 64;
            ((random * 255) >> 64) as u8 + (bits >> (63 - i) & 1) as u8
        })
    }

    /// An open end is a constant, since the cloud could guess which time its tag stood for.
    pub(crate) fn span(&self, Interval { first, last }: Interval) -> Span {
        Span {
            first: if first == i64::MIN { [0; 64] } else { self.tag(first) },
            last: if last == i64::MAX { [0xff; 64] } else { self.tag(last) },
        }
    }

    pub(crate) fn seal(&self, time: i64, rng: &mut impl CryptoRng) -> Result<SealedTime> {
        let (mut nonce, mut text) = ([0; 24], time.to_le_bytes());
        rng.fill_bytes(&mut nonce);
        let tag = self.times.encrypt_inout_detached(&nonce.into(), &[], (&mut text[..]).into());
        let tag: [u8; 16] = tag.map_err(|_| envelope::Error::BadSeal)?.into();
        Ok(Codec::decode(&(nonce, (text, tag)).encode())?)
    }

    pub(crate) fn open(&self, sealed: &SealedTime) -> Result<i64> {
        let (nonce, (mut text, tag)) = <([u8; 24], ([u8; 8], [u8; 16]))>::decode(sealed)?;
        self.times
            .decrypt_inout_detached(&nonce.into(), &[], (&mut text[..]).into(), &tag.into())
            .map_err(|_| Error::bad_reply("a time is not sealed under the epoch's key"))?;
        Ok(i64::from_le_bytes(text))
    }
}
