//! Bodies that only the recipient can read: the encapsulated key, the ciphertext, then the tag.
//!
//! The seal is inside the signature, so a stranger's message costs no decapsulation. It covers the
//! header, so that nobody can sign a recorded body anew as another sender or at another time.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use curve25519_dalek::MontgomeryPoint;
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use hpke::aead::{AeadTag, ChaCha20Poly1305};
use hpke::kdf::HkdfSha256;
use hpke::kem::XWing;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::sign::{DOMAIN, Header, check_body_len};
use crate::{Envelope, Error, Route, SigningKey, Verified};

/// The bytes that a seal adds to a body.
pub const SEAL_OVERHEAD: usize = ENCAPSULATED_LEN + TAG_LEN;

const ENCAPSULATED_LEN: usize = 1120;
const TAG_LEN: usize = 16;
const SEALING_KEY_LEN: usize = 1216;

/// The public key to which bodies are sealed.
#[derive(Clone, PartialEq, Eq)]
pub struct SealingKey(Box<<XWing as Kem>::PublicKey>);

/// The secret that opens sealed bodies. It is stored as its seed, and wiped on drop.
#[derive(Clone)]
pub struct UnsealingKey(Box<<XWing as Kem>::PrivateKey>);

impl UnsealingKey {
    /// A fresh key.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let mut seed = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut *seed);
        Self(Box::new(XWing::derive_keypair(&*seed).0))
    }

    /// The key that seals bodies for this one.
    pub fn sealing_key(&self) -> SealingKey {
        SealingKey(Box::new(XWing::sk_to_pk(&self.0)))
    }
}

impl SigningKey {
    /// Seals `body` to `recipient`, and signs it. The `associated` data is not sent: the recipient
    /// must supply the same to unseal.
    ///
    /// # Errors
    ///
    /// If the body and its seal are longer than [`MAX_BODY_LEN`](crate::MAX_BODY_LEN). Retrying is
    /// safe.
    pub fn seal<R: CryptoRng + ?Sized>(
        &self,
        route: Route,
        time: u64,
        body: &[u8],
        recipient: &SealingKey,
        associated: &[u8],
        mut rng: &mut R,
    ) -> Result<Envelope, Error> {
        check_body_len(body.len() + SEAL_OVERHEAD)?;
        let mut sealed = Zeroizing::new(vec![0; body.len() + SEAL_OVERHEAD]);
        let (head, rest) = sealed.split_at_mut(ENCAPSULATED_LEN);
        let (text, tail) = rest.split_at_mut(body.len());
        text.copy_from_slice(body);
        let (encapsulated, tag) =
            hpke::single_shot_seal_inout_detached_with_rng::<ChaCha20Poly1305, HkdfSha256, XWing>(
                &OpModeS::Base,
                &recipient.0,
                DOMAIN,
                text.into(),
                &Header { route, time }.digest(associated),
                &mut rng,
            )
            .map_err(|_| Error::BadSeal)?;
        encapsulated.write_exact(head);
        tag.write_exact(tail);
        self.sign(route, time, core::mem::take(&mut *sealed))
    }
}

impl Verified<'_> {
    /// Decrypts a body that [`SigningKey::seal`] sealed with the same `associated` data.
    ///
    /// # Errors
    ///
    /// [`Error::BadSeal`], if the body was not sealed to `key` with this header and `associated`
    /// data. Nothing changes, so retrying is safe.
    pub fn unseal(
        &self,
        key: &UnsealingKey,
        associated: &[u8],
    ) -> Result<Zeroizing<Vec<u8>>, Error> {
        let (head, rest) = self.body().split_at_checked(ENCAPSULATED_LEN).ok_or(Error::BadSeal)?;
        let (text, tail) = rest.split_last_chunk::<TAG_LEN>().ok_or(Error::BadSeal)?;
        let encapsulated = Deserializable::from_bytes(head).map_err(|_| Error::BadSeal)?;
        let tag = AeadTag::from_bytes(tail).map_err(|_| Error::BadSeal)?;
        let mut body = Zeroizing::new(text.to_vec());
        hpke::single_shot_open_inout_detached::<ChaCha20Poly1305, HkdfSha256, XWing>(
            &OpModeR::Base,
            &key.0,
            &encapsulated,
            DOMAIN,
            body.as_mut_slice().into(),
            &self.header.digest(associated),
            &tag,
        )
        .map_err(|_| Error::BadSeal)?;
        Ok(body)
    }
}

impl Stored for SealingKey {
    const KIND: Kind = Kind::SEALING_KEY;
    const MAX_BODY_LEN: u64 = SEALING_KEY_LEN as u64;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.bytes(&self.0.to_bytes());
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let bytes = body.array::<SEALING_KEY_LEN>()?;
        Deserializable::from_bytes(&bytes)
            .ok()
            .filter(|_| bytes.last_chunk().is_some_and(is_x25519_key))
            .map(|key| Self(Box::new(key)))
            .ok_or(fe_core::Error::invalid("the sealing key is not an X-Wing public key"))
    }
}

/// X-Wing takes any bytes for this half. Seals to a second encoding of a key would never open, and
/// those to a point of small order would rest on ML-KEM alone.
fn is_x25519_key(bytes: &[u8; 32]) -> bool {
    MontgomeryPoint(*bytes)
        .to_edwards(0)
        .is_some_and(|point| point.is_torsion_free() && point.to_montgomery().0 == *bytes)
}

impl Stored for UnsealingKey {
    const KIND: Kind = Kind::UNSEALING_KEY;
    const MAX_BODY_LEN: u64 = 32;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        let mut seed = Zeroizing::new([0; 32]);
        self.0.write_exact(&mut *seed);
        body.bytes(&*seed);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let mut seed = Zeroizing::new([0; 32]);
        body.fill(&mut *seed)?;
        Deserializable::from_bytes(&*seed)
            .map(|key| Self(Box::new(key)))
            .map_err(|_| fe_core::Error::invalid("the unsealing key is not an X-Wing seed"))
    }
}

impl fmt::Debug for SealingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SealingKey").finish_non_exhaustive()
    }
}

impl fmt::Debug for UnsealingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnsealingKey").finish_non_exhaustive()
    }
}
