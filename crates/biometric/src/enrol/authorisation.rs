//! The operator's consent to one enrolment.

use envelope::{Envelope, Freshness, Id, SigningKey, VerifyingKey};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use rand_core::CryptoRng;

use crate::{Contact, Error, MAX_ENROLMENT_LEN, wire};

/// An authorisation lasts an hour, and the operator's clock may be five minutes ahead.
pub(crate) const VALIDITY: Freshness = Freshness::new(3600, 300);

/// A device's request to be enrolled for an account.
///
/// Anyone can make one. The operator must learn by other means that it comes from the account's
/// owner, for instance by reading [`Application::device_id`] on their screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Application {
    pub(crate) server: SetupId,
    pub(crate) account: String,
    pub(crate) device: VerifyingKey,
}

impl Application {
    /// The account.
    pub fn account(&self) -> &str {
        &self.account
    }

    /// The fingerprint of the device's key.
    pub fn device_id(&self) -> Id {
        self.device.id()
    }
}

impl Stored for Application {
    const KIND: Kind = Kind::IRIS_APPLICATION;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        self.server
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.counted_bytes(self.account.as_bytes());
        body.object(&self.device);
    }

    fn read_body(server: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        Ok(Self { server, account: wire::read_name(body)?, device: body.object()? })
    }
}

/// Whoever decides who may enrol. Its key can take over any account, so keep it off the server.
#[derive(Clone, Debug)]
pub struct Operator(SigningKey);

impl Operator {
    /// An operator with a fresh key.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self(SigningKey::generate(rng))
    }

    /// The key by which servers and key servers know this operator.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.0.verifying_key()
    }

    /// Lets the applicant enrol with `server` once, within an hour of `now`.
    ///
    /// `replaces` is the account's present [`Account::enrolment_id`](crate::Account::enrolment_id),
    /// revoked or not, or `None` for a new account. Enrolling changes it for good, which is what
    /// uses up the authorisation, and cancels any other.
    pub fn authorise(
        &self,
        server: &Contact,
        application: &Application,
        replaces: Option<Id>,
        now: u64,
    ) -> Result<Vec<u8>, Error> {
        server.setup_id().check(application.server, "application")?;
        let body = wire::encode(|body| {
            body.object(application);
            body.bool(replaces.is_some());
            replaces.iter().for_each(|id| body.bytes(id.as_bytes()));
        });
        let route = server.route_from(self.verifying_key().id(), Kind::IRIS_AUTHORISATION);
        Ok(self.0.sign(route, now, &body[..])?.to_bytes())
    }
}

impl Stored for Operator {
    const KIND: Kind = Kind::IRIS_OPERATOR;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.object(&self.0);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        body.object().map(Self)
    }
}

/// What a genuine authorisation says.
pub(crate) struct Grant {
    pub(crate) application: Application,
    pub(crate) replaces: Option<Id>,
    pub(crate) time: u64,
}

impl Grant {
    /// Checks that the operator of `server` signed `authorisation` for it, but not its age.
    pub(crate) fn verify(authorisation: &Envelope, server: &Contact) -> Result<Self, Error> {
        let route = server.route_from(server.operator.id(), Kind::IRIS_AUTHORISATION);
        let verified =
            authorisation.verify_archived(route, &server.operator).map_err(Error::Unauthorised)?;
        Reader::parse(verified.body(), |body| {
            let application = body.object()?;
            let replaces = if body.bool()? { Some(Id::new(body.array()?)) } else { None };
            Ok(Self { application, replaces, time: verified.time() })
        })
    }

    pub(crate) fn check_age(&self, now: u64) -> Result<(), Error> {
        VALIDITY.check(self.time, now).map_err(Error::Unauthorised)
    }
}

/// A device's sealed message, behind the authorisation that says which key must have signed it.
/// The authorisation's digest is the seal's associated data.
pub(crate) struct Authorised {
    pub(crate) authorisation: Envelope,
    pub(crate) message: Envelope,
}

impl Authorised {
    /// The id of the enrolment that this message makes. It covers the keys and, through the
    /// authorisation, the enrolment before, so an account never returns to an earlier id.
    pub(crate) fn enrolment_id(&self) -> Id {
        let digests = [self.authorisation.digest(), self.message.digest()];
        Id::derive("iris enrolment", digests.as_flattened())
    }
}

impl Stored for Authorised {
    const KIND: Kind = Kind::IRIS_AUTHORISED;
    const MAX_BODY_LEN: u64 = (MAX_ENROLMENT_LEN - fe_core::stored::FRAME_LEN) as u64;

    fn setup_id(&self) -> SetupId {
        self.authorisation.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.object(&self.authorisation);
        body.object(&self.message);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        Ok(Self { authorisation: body.object()?, message: body.object()? })
    }
}
