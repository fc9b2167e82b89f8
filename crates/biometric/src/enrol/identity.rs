//! The secret keys behind a contact.

use envelope::{SigningKey, UnsealingKey, VerifyingKey};
use fe_core::Error;
use fe_core::stored::{Field, Reader, Writer};
use rand_core::CryptoRng;

use super::contact::Contact;
use crate::wire;

/// A contact with its secrets.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) contact: Contact,
    pub(crate) signing: SigningKey,
    pub(crate) unsealing: UnsealingKey,
}

impl Identity {
    fn new(
        name: String,
        signing: SigningKey,
        unsealing: UnsealingKey,
        operator: VerifyingKey,
    ) -> Self {
        let contact =
            Contact::new(name, signing.verifying_key(), unsealing.sealing_key(), operator);
        Self { contact, signing, unsealing }
    }

    pub(crate) fn generate<R: CryptoRng + ?Sized>(
        name: &str,
        operator: VerifyingKey,
        rng: &mut R,
    ) -> Result<Self, Error> {
        wire::check_name("the length of the server's name", name)?;
        Ok(Self::new(
            name.to_owned(),
            SigningKey::generate(rng),
            UnsealingKey::generate(rng),
            operator,
        ))
    }
}

impl Field for Identity {
    fn write(&self, body: &mut Writer<'_>) {
        body.counted_bytes(self.contact.name().as_bytes());
        body.object(&self.signing);
        body.object(&self.unsealing);
        body.object(&self.contact.operator);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self::new(String::read(body)?, body.object()?, body.object()?, body.object()?))
    }
}
