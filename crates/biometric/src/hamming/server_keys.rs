//! The server's long-lived secrets.

use std::fmt;

use envelope::VerifyingKey;
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::account::nonce::NonceKey;
use crate::enrol::contact::Identity;
use crate::{Error, wire};

/// A server's name and secret keys. Devices are bound to them, so new keys mean new enrolments.
#[derive(Clone)]
pub struct ServerKeys {
    pub(crate) identity: Identity,
    pub(crate) nonces: NonceKey,
}

impl ServerKeys {
    /// Fresh keys for the server called `name`, of 1 to 255 bytes, on which only `operator` can
    /// authorise an enrolment.
    pub fn generate<R: CryptoRng + ?Sized>(
        name: &str,
        operator: VerifyingKey,
        rng: &mut R,
    ) -> Result<Self, Error> {
        let identity = Identity::generate(name, operator, rng)?;
        let mut nonces = NonceKey(Zeroizing::new([0; 64]));
        rng.fill_bytes(&mut *nonces.0);
        Ok(Self { identity, nonces })
    }
}

impl Stored for ServerKeys {
    const KIND: Kind = Kind::IRIS_SERVER_KEYS;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        self.identity.contact.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.identity.write(body);
        body.bytes(&*self.nonces.0);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let identity = Identity::read(body)?;
        let mut nonces = NonceKey(Zeroizing::new([0; 64]));
        body.fill(&mut *nonces.0)?;
        Ok(Self { identity, nonces })
    }
}

impl fmt::Debug for ServerKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerKeys")
            .field("name", &self.identity.contact.name())
            .finish_non_exhaustive()
    }
}
