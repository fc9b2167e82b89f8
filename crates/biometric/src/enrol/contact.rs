//! The public keys of a party that devices send sealed messages to: a server or a key server.

use envelope::{Id, Route, SealingKey, VerifyingKey};
use fe_core::stored::{self, Field, Kind, Reader, Writer, nested};
use fe_core::{Error, SetupId, Stored};

use crate::wire;

/// The name and public keys of a server or a key server.
///
/// A device seals its secrets to whoever this names, so give it to devices by a way that they
/// trust, such as in their firmware.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contact {
    name: String,
    pub(crate) verifying: VerifyingKey,
    pub(crate) sealing: SealingKey,
    /// Whose authorisations the party honours.
    pub(crate) operator: VerifyingKey,
    /// A hash of the rest. Every message signs it, so none is valid under another name or key.
    id: Id,
}

impl Contact {
    pub(super) fn new(
        name: String,
        verifying: VerifyingKey,
        sealing: SealingKey,
        operator: VerifyingKey,
    ) -> Self {
        let mut contact = Self { name, verifying, sealing, operator, id: Id::new([0; 16]) };
        contact.id = Id::derive("iris contact", &stored::encode(|body| contact.write_body(body)));
        contact
    }

    /// The party's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The fingerprint of the name and the keys.
    pub fn id(&self) -> Id {
        self.id
    }

    pub(crate) fn route_from(&self, sender: Id, kind: Kind) -> Route {
        Route::new(kind, self.setup_id(), sender, self.id)
    }

    pub(crate) fn route_to(&self, recipient: Id, kind: Kind) -> Route {
        Route::new(kind, self.setup_id(), self.id, recipient)
    }
}

impl Stored for Contact {
    const KIND: Kind = Kind::IRIS_CONTACT;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        SetupId::new(*self.id.as_bytes())
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.name.write(body);
        body.object(&self.verifying);
        body.object(&self.sealing);
        body.object(&self.operator);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let name = body.within(wire::LIMITS, String::read)?;
        Ok(Self::new(name, body.object()?, body.object()?, body.object()?))
    }
}

nested!(Contact);
