//! An epoch's data key, in either mode, and decryption from bytes.

use ec_phe::{Ciphertext, Form, ReceivingKey, Recipient, SecretKey, Sharing, Split, Standard};
use fe_core::{SetupId, Stored};
use platform::parallel;
use rand::CryptoRng;

use crate::error::{Error, OUT_OF_STEP, Result};
use crate::protocol::field::{Blob, choice};
use crate::protocol::messages::Mode;

/// The ciphertexts that are worth a task.
const GRAIN: usize = 16;

choice! {
    #[derive(Clone)]
    pub(crate) enum DataKey {
        Standard { key: Box<SecretKey<Standard>> } = 0,
        Sharing { key: Box<SecretKey<Sharing>> } = 1,
    }
}

macro_rules! either {
    ($value:expr, $key:ident => $body:expr) => {
        match $value {
            DataKey::Standard { key: $key } => $body,
            DataKey::Sharing { key: $key } => $body,
        }
    };
}

impl DataKey {
    pub(crate) fn generate(mode: Mode, rng: &mut impl CryptoRng) -> Self {
        match mode {
            Mode::Standard => Self::Standard { key: Box::new(SecretKey::generate(rng)) },
            Mode::Sharing => Self::Sharing { key: Box::new(SecretKey::generate(rng)) },
        }
    }

    pub(crate) fn id(&self) -> SetupId {
        either!(self, key => key.setup_id())
    }

    pub(crate) fn public_key(&self) -> Blob {
        either!(self, key => key.public_key().to_bytes())
    }

    pub(crate) fn encrypt(
        &self,
        values: &[i64],
        split: Split,
        rng: &mut impl CryptoRng,
    ) -> Result<Vec<Blob>> {
        either!(self, key => {
            let ciphertexts = key.encrypt_batch(values, split, rng)?;
            Ok(parallel::map(values.len(), GRAIN, |index| ciphertexts[index].to_bytes()))
        })
    }

    /// Gives each ciphertext's number of terms, which is its number of readings, and its value.
    pub(crate) fn decrypt(&self, ciphertexts: &[&[u8]]) -> Result<Vec<(u64, i128)>> {
        either!(self, key => decrypt(ciphertexts, key.setup_id(), |all| key.decrypt_batch(all)))
    }

    pub(crate) fn rekey_token(&self, new: &Self) -> Result<Blob> {
        match (self, new) {
            (Self::Standard { key }, Self::Standard { key: new }) => {
                Ok(key.rekey_token(new).to_bytes())
            }
            (Self::Sharing { key }, Self::Sharing { key: new }) => {
                Ok(key.rekey_token(new).to_bytes())
            }
            _ => Err(fe_core::Error::invalid("a stream's keys are of two modes").into()),
        }
    }

    pub(crate) fn share_token(&self, recipient: &Recipient) -> Result<Blob> {
        match self {
            Self::Sharing { key } => Ok(key.share_token(recipient).to_bytes()),
            Self::Standard { .. } => {
                Err(fe_core::Error::invalid("a standard stream has a grant").into())
            }
        }
    }
}

/// Like [`DataKey::decrypt`], for what the cloud has re-encrypted.
pub(crate) fn receive(key: &ReceivingKey, ciphertexts: &[&[u8]]) -> Result<Vec<(u64, i128)>> {
    decrypt(ciphertexts, key.setup_id(), |all| key.decrypt_batch(all))
}

fn decrypt<F: Form>(
    encoded: &[&[u8]],
    key: SetupId,
    decrypt: impl Fn(&[Ciphertext<F>]) -> Result<Vec<i128>, fe_core::Error>,
) -> Result<Vec<(u64, i128)>> {
    let all =
        parallel::map(encoded.len(), GRAIN, |index| Ciphertext::<F>::from_bytes(encoded[index]));
    let all = all.into_iter().collect::<Result<Vec<_>, _>>().map_err(Error::bad_reply)?;
    if all.iter().any(|ciphertext| ciphertext.setup_id() != key) {
        return Err(Error::BadReply(format!("a ciphertext is under another key: {OUT_OF_STEP}")));
    }
    let values = decrypt(&all).map_err(|fault| match fault {
        fe_core::Error::SearchGaveUp { .. } => fault.into(),
        _ => Error::bad_reply(fault),
    })?;
    Ok(all.iter().map(Ciphertext::terms).zip(values).collect())
}
