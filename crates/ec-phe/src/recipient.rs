//! The keys of someone who receives shared data.

use std::{fmt, slice};

use bls_ops::{Element, Encoding, G2Affine, Scalar, read_points, read_scalar, write_points};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};
use ff::{Field, PrimeField};
use rand_core::CryptoRng;
use sha2::{Digest, Sha512};
use zeroize::Zeroizing;

use crate::mode::key_id;
use crate::mode::sealed::Exponent;
use crate::{Ciphertext, Reencrypted, batch};

/// The secret b that opens what was re-encrypted for one recipient.
#[derive(Clone)]
pub struct ReceivingKey {
    secret: Zeroizing<Scalar>,
    recipient: Recipient,
}

/// A recipient's public key, g₂^b, with Schnorr's proof that its maker knows b. The proof is checked
/// on loading, so a token can't be passed off as a key. It doesn't say whose key this is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipient {
    id: SetupId,
    pub(crate) point: G2Affine,
    challenge: Scalar,
    response: Scalar,
}

impl ReceivingKey {
    /// A fresh key.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self::new(Scalar::random_nonzero(rng))
    }

    fn new(secret: Scalar) -> Self {
        let secret = Zeroizing::new(secret);
        // The statement follows from the secret alone, so the nonce may too.
        let nonce = Zeroizing::new(hash(b"keyhole/ec-phe/nonce", |fields| secret.write(fields)));
        let [point, commitment] =
            [&secret, &nonce].map(|scalar| G2Affine::generator_times(scalar).into());
        let challenge = challenge(point, commitment);
        let recipient = Recipient::new(point, challenge, *nonce + challenge * *secret);
        Self { secret, recipient }
    }

    /// Its public key.
    pub fn recipient(&self) -> Recipient {
        self.recipient.clone()
    }

    /// The exact value.
    pub fn decrypt(&self, ciphertext: &Ciphertext<Reencrypted>) -> Result<i128, Error> {
        Ok(self.decrypt_batch(slice::from_ref(ciphertext))?[0])
    }

    /// Decrypts each ciphertext, sharing the searches.
    pub fn decrypt_batch(
        &self,
        ciphertexts: &[Ciphertext<Reencrypted>],
    ) -> Result<Vec<i128>, Error> {
        let inverse = Zeroizing::new(self.secret.inverted());
        batch::decrypt(self.recipient.id, ciphertexts, |hint| hint.pow(&inverse))
    }
}

impl Recipient {
    fn new(point: G2Affine, challenge: Scalar, response: Scalar) -> Self {
        let id = key_id(Self::KIND, |fields| write_points(fields, &[point], Encoding::Compressed));
        Self { id, point, challenge, response }
    }
}

fn challenge(point: G2Affine, commitment: G2Affine) -> Scalar {
    hash(b"keyhole/ec-phe/possession", |fields| {
        write_points(fields, &[point, commitment], Encoding::Compressed)
    })
}

/// 512 bits of hash, modulo the group's order.
fn hash(domain: &[u8], fields: impl FnOnce(&mut Writer<'_>)) -> Scalar {
    let mut hash = Sha512::new_with_prefix(domain);
    fields(&mut Writer::new(&mut |bytes| hash.update(bytes)));
    let (digest, radix) =
        (Zeroizing::new(<[u8; 64]>::from(hash.finalize())), Scalar::from_u128(1 << 64));
    digest
        .as_chunks()
        .0
        .iter()
        .fold(Scalar::ZERO, |high, &word| high * radix + Scalar::from(u64::from_be_bytes(word)))
}

impl Stored for ReceivingKey {
    const KIND: Kind = Kind::PHE_RECEIVING_KEY;
    const MAX_BODY_LEN: u64 = 32;

    fn setup_id(&self) -> SetupId {
        self.recipient.id
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.secret.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Scalar::read_nonzero(body).map(Self::new)
    }
}

impl Stored for Recipient {
    const KIND: Kind = Kind::PHE_RECIPIENT;
    const MAX_BODY_LEN: u64 = 96 + 2 * 32;

    fn setup_id(&self) -> SetupId {
        self.id
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        write_points(body, &[self.point], Encoding::Compressed);
        self.challenge.write(body);
        self.response.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let point: G2Affine = read_points(body, 1, Encoding::Compressed)?[0];
        let (claimed, response) = (read_scalar(body)?, read_scalar(body)?);
        let commitment = G2Affine::generator_times(&response) - point * claimed;
        if point == G2Affine::default() || challenge(point, commitment.into()) != claimed {
            return Err(Error::invalid("the recipient's proof of possession fails"));
        }
        Ok(Self::new(point, claimed, response))
    }
}

impl fmt::Debug for ReceivingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReceivingKey").field("id", &self.recipient.id).finish_non_exhaustive()
    }
}
