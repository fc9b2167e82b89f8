//! The server's long-lived secrets.

use std::fmt;

use envelope::VerifyingKey;
use fe_core::stored::{Kind, stored};
use rand_core::CryptoRng;

use crate::account::nonce_key::NonceKey;
use crate::enrol::contact::Contact;
use crate::enrol::identity::Identity;
use crate::error::Error;
use crate::wire::{LIMITS, MAX_STATE_LEN};

/// A server's name and secret keys. Devices are bound to them, so new keys mean new enrolments.
#[derive(Clone)]
pub struct ServerKeys {
    pub(crate) identity: Identity,
    pub(crate) nonces: NonceKey,
}

impl ServerKeys {
    /// Fresh keys for the server called `name`, of 1 to 255 bytes, on which only `operator` can
    /// authorise an enrolment.
    ///
    /// # Errors
    ///
    /// If `name` is empty or longer than 255 bytes. Nothing changes, so retrying is safe.
    pub fn generate<R: CryptoRng + ?Sized>(
        name: &str,
        operator: VerifyingKey,
        rng: &mut R,
    ) -> Result<Self, Error> {
        let identity = Identity::generate(name, operator, rng)?;
        Ok(Self { identity, nonces: NonceKey::generate(rng) })
    }

    /// What devices, key servers and the operator need to know of this server.
    pub fn contact(&self) -> &Contact {
        &self.identity.contact
    }
}

stored!(
    ServerKeys { identity, nonces },
    Kind::IRIS_SERVER_KEYS,
    MAX_STATE_LEN,
    LIMITS,
    setup = |keys| keys.identity.contact.setup_id()
);

impl fmt::Debug for ServerKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerKeys")
            .field("name", &self.identity.contact.name())
            .finish_non_exhaustive()
    }
}
