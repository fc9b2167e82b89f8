//! The device, from its first key until it is enrolled.

use std::fmt;

use envelope::{Envelope, SigningKey, UnsealingKey};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use rand_core::CryptoRng;
use rlwe_ipfe::PublicKey;

use crate::account::enrolment::{FunctionKeys, check_params};
use crate::enrol::authorisation::{Authorised, Grant};
use crate::hamming::blinding::Blinding;
use crate::hamming::device::LatticeKey;
use crate::hamming::key_server::fingerprint;
use crate::{Application, Contact, Device, Error, MAX_ENROLMENT_LEN, Template, wire};

/// A device that has a signing key, and waits for the operator's authorisation.
#[derive(Clone, Debug)]
pub struct Applicant {
    server: Contact,
    account: String,
    signing: SigningKey,
}

impl Applicant {
    /// A device that will enrol for `account`, a name of 1 to 255 bytes, with `server`.
    pub fn generate<R: CryptoRng + ?Sized>(
        server: Contact,
        account: &str,
        rng: &mut R,
    ) -> Result<Self, Error> {
        wire::check_name("the length of the account's name", account)?;
        Ok(Self { server, account: account.to_owned(), signing: SigningKey::generate(rng) })
    }

    /// What to give the operator.
    pub fn application(&self) -> Application {
        Application {
            server: self.server.setup_id(),
            account: self.account.clone(),
            device: self.signing.verifying_key(),
        }
    }

    /// Enrols `template`, with the key server on this device. Gives the device's state and the
    /// message for [`Server::enrol`](crate::Server::enrol).
    ///
    /// Store the state before you send the message, and keep any earlier state until the server
    /// has accepted it.
    pub fn enrol<R: CryptoRng + ?Sized>(
        &self,
        template: &Template,
        authorisation: &[u8],
        rng: &mut R,
    ) -> Result<(Device, Vec<u8>), Error> {
        let authorisation = wire::envelope(authorisation, MAX_ENROLMENT_LEN)?;
        let (blinding, functions) = Blinding::draw(template, rng);
        let (master, keys) = FunctionKeys::derive(&functions, rng)?;
        // A clone is only the seed, without the expanded secrets.
        self.finish(authorisation, blinding, LatticeKey::seed(master.clone()), &keys, rng)
    }

    /// Starts to enrol `template` with a third party as the key server. Gives the state to keep,
    /// and the request for [`KeyServer::answer`](crate::KeyServer::answer).
    pub fn request_keys<R: CryptoRng + ?Sized>(
        &self,
        template: &Template,
        authorisation: &[u8],
        key_server: &Contact,
        rng: &mut R,
    ) -> Result<(AwaitingKeys, Vec<u8>), Error> {
        let authorisation = wire::envelope(authorisation, MAX_ENROLMENT_LEN)?;
        let (blinding, functions) = Blinding::draw(template, rng);
        let reply_key = UnsealingKey::generate(rng);
        let body = wire::encode(|body| {
            body.object(&reply_key.sealing_key());
            functions.iter().for_each(|bits| body.bytes(bits));
        });
        let request = self.seal(authorisation, Kind::IRIS_KEY_REQUEST, key_server, &body, rng)?;
        let bytes = request.to_bytes();
        let waiting = AwaitingKeys {
            applicant: self.clone(),
            key_server: key_server.clone(),
            request: request.message.digest(),
            authorisation: request.authorisation,
            reply_key,
            blinding,
        };
        Ok((waiting, bytes))
    }

    fn finish<R: CryptoRng + ?Sized>(
        &self,
        authorisation: Envelope,
        blinding: Blinding,
        lattice: LatticeKey,
        keys: &FunctionKeys,
        rng: &mut R,
    ) -> Result<(Device, Vec<u8>), Error> {
        let body = wire::encode(|body| keys.write(body));
        let message =
            self.seal(authorisation, Kind::IRIS_ENROLMENT_MESSAGE, &self.server, &body, rng)?;
        let device = Device {
            server: self.server.clone(),
            enrolment: message.enrolment_id(),
            signing: self.signing.clone(),
            blinding,
            lattice,
        };
        Ok((device, message.to_bytes()))
    }

    fn seal<R: CryptoRng + ?Sized>(
        &self,
        authorisation: Envelope,
        kind: Kind,
        recipient: &Contact,
        body: &[u8],
        rng: &mut R,
    ) -> Result<Authorised, Error> {
        let grant = Grant::verify(&authorisation, &self.server)?;
        if grant.application != self.application() {
            return Err(Error::ForeignAuthorisation);
        }
        // The message takes the authorisation's time, so the device needs no clock.
        let route = recipient.route_from(grant.application.device_id(), kind);
        let message = self.signing.seal(
            route,
            grant.time,
            body,
            &recipient.sealing,
            &authorisation.digest(),
            rng,
        )?;
        Ok(Authorised { authorisation, message })
    }
}

impl Stored for Applicant {
    const KIND: Kind = Kind::IRIS_APPLICANT;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        self.server.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.object(&self.server);
        body.counted_bytes(self.account.as_bytes());
        body.object(&self.signing);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        Ok(Self {
            server: body.object()?,
            account: wire::read_name(body)?,
            signing: body.object()?,
        })
    }
}

/// A device that waits for a third party's keys.
///
/// Erase it once the device is enrolled: with a recording of the reply, it gives the enrolled code.
#[derive(Clone)]
pub struct AwaitingKeys {
    applicant: Applicant,
    key_server: Contact,
    request: [u8; 32],
    authorisation: Envelope,
    reply_key: UnsealingKey,
    blinding: Blinding,
}

impl AwaitingKeys {
    /// Takes the key server's answer, and gives what [`Applicant::enrol`] gives.
    pub fn finish<R: CryptoRng + ?Sized>(
        &self,
        reply: &[u8],
        public: PublicKey,
        rng: &mut R,
    ) -> Result<(Device, Vec<u8>), Error> {
        let device = self.applicant.signing.verifying_key().id();
        let route = self.key_server.route_to(device, Kind::IRIS_KEY_REPLY);
        // Only the answer to this request unseals, so it needs no other check of freshness.
        let body = wire::envelope(reply, MAX_ENROLMENT_LEN)?
            .verify_archived(route, &self.key_server.verifying)?
            .unseal(&self.reply_key, &self.request)?;
        let keys = Reader::parse(&body, |body| {
            if body.array()? != fingerprint(&public) {
                return Err(fe_core::Error::invalid(
                    "the public key is not the one that the key server sent",
                ));
            }
            FunctionKeys::read(body)
        })?;
        check_params(public.params())?;
        keys.setup_id().check(public.setup_id(), "public key")?;
        let (authorisation, blinding) = (self.authorisation.clone(), self.blinding.clone());
        self.applicant.finish(authorisation, blinding, LatticeKey::Public(public), &keys, rng)
    }
}

impl Stored for AwaitingKeys {
    const KIND: Kind = Kind::IRIS_AWAITING_KEYS;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        self.applicant.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.object(&self.applicant);
        body.object(&self.key_server);
        body.bytes(&self.request);
        body.object(&self.authorisation);
        body.object(&self.reply_key);
        self.blinding.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        Ok(Self {
            applicant: body.object()?,
            key_server: body.object()?,
            request: body.array()?,
            authorisation: body.object()?,
            reply_key: body.object()?,
            blinding: Blinding::read(body)?,
        })
    }
}

impl fmt::Debug for AwaitingKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AwaitingKeys").finish_non_exhaustive()
    }
}
