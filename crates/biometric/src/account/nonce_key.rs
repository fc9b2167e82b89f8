//! Nonces carry their own proof of origin. The server stores one only when the device has signed
//! it, so a stranger who asks for many can neither fill a table nor push another's out.

use envelope::Id;
use fe_core::stored::records;
use hmac::{Hmac, KeyInit, Mac};
use rand_core::CryptoRng;
use sha2::Sha256;
use zeroize::Zeroizing;

use super::nonce::Nonce;
use crate::error::Error;

records! {
    /// An HMAC key of one block.
    #[derive(Clone)]
    pub(crate) struct NonceKey {
        block: Zeroizing<[u8; 64]>,
    }
}

impl NonceKey {
    pub(crate) fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let mut key = Self { block: Zeroizing::new([0; 64]) };
        rng.fill_bytes(&mut *key.block);
        key
    }

    pub(crate) fn issue<R: CryptoRng + ?Sized>(
        &self,
        enrolment: Id,
        epoch: u64,
        now: u64,
        rng: &mut R,
    ) -> Nonce {
        let mut nonce = Nonce { epoch, random: [0; 16], tag: [0; 16] };
        rng.fill_bytes(&mut nonce.random);
        let tag = self.mac(&nonce, enrolment, now).finalize().into_bytes();
        nonce.tag.copy_from_slice(&tag[..16]);
        nonce
    }

    /// Checks that this key issued `nonce` for `enrolment` at the time `issued`.
    pub(crate) fn check(&self, nonce: &Nonce, enrolment: Id, issued: u64) -> Result<(), Error> {
        self.mac(nonce, enrolment, issued)
            .verify_truncated_left(&nonce.tag)
            .map_err(|_| Error::UnknownNonce)
    }

    fn mac(&self, nonce: &Nonce, enrolment: Id, issued: u64) -> Hmac<Sha256> {
        Hmac::<Sha256>::new((&*self.block).into())
            .chain_update(enrolment.as_bytes())
            .chain_update(issued.to_le_bytes())
            .chain_update(nonce.epoch.to_le_bytes())
            .chain_update(nonce.random)
    }
}
