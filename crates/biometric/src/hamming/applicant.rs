//! The device, from its first key until it is enrolled.

use std::fmt;

use envelope::{Envelope, SigningKey, UnsealingKey};
use fe_core::Stored;
use fe_core::stored::{Kind, nested, stored};
use rand_core::CryptoRng;
use rlwe_ipfe::PublicKey;

use super::blinding::{Blinding, signs};
use super::device::{Device, LatticeKey};
use super::messages::{EnrolmentMessage, KeyReply, KeyRequest, fingerprint};
use crate::enrol::application::Application;
use crate::enrol::authorisation::{Authorisation, Authorised};
use crate::enrol::contact::Contact;
use crate::enrol::function_keys::{FunctionKeys, check_params};
use crate::error::Error;
use crate::template::capture::Template;
use crate::wire::{self, LIMITS, MAX_ENROLMENT_LEN, MAX_STATE_LEN, Message};

/// A device that has a signing key, and waits for the operator's authorisation.
#[derive(Clone, Debug)]
pub struct Applicant {
    server: Contact,
    account: String,
    signing: SigningKey,
}

impl Applicant {
    /// A device that will enrol for `account`, a name of 1 to 255 bytes, with `server`.
    ///
    /// # Errors
    ///
    /// If `account` is empty or longer than 255 bytes. Nothing changes, so retrying is safe.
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
    ///
    /// # Errors
    ///
    /// If the authorisation is not from the server's operator for this device. Nothing changes, so
    /// retrying is safe.
    pub fn enrol<R: CryptoRng + ?Sized>(
        &self,
        template: &Template,
        authorisation: &[u8],
        rng: &mut R,
    ) -> Result<(Device, Vec<u8>), Error> {
        let authorisation = wire::envelope(authorisation, MAX_ENROLMENT_LEN)?;
        let (blinding, functions) = Blinding::draw(template, rng);
        let (master, keys) = FunctionKeys::derive(&signs(&functions), rng)?;
        // A clone is only the seed, without the expanded secrets.
        self.finish(authorisation, blinding, LatticeKey::seed(master.clone()), keys, rng)
    }

    /// Starts to enrol `template` with a third party as the key server. Gives the state to keep,
    /// and the request for [`KeyServer::answer`](crate::KeyServer::answer).
    ///
    /// # Errors
    ///
    /// If the authorisation is not from the server's operator for this device. Nothing changes, so
    /// retrying is safe.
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
        let request = KeyRequest { reply_key: reply_key.sealing_key(), functions };
        let request = self.seal(authorisation, key_server, &request, rng)?;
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
        keys: FunctionKeys,
        rng: &mut R,
    ) -> Result<(Device, Vec<u8>), Error> {
        let message = self.seal(authorisation, &self.server, &EnrolmentMessage { keys }, rng)?;
        let device = Device {
            server: self.server.clone(),
            enrolment: message.enrolment_id(),
            signing: self.signing.clone(),
            blinding,
            lattice,
        };
        Ok((device, message.to_bytes()))
    }

    fn seal<M: Message, R: CryptoRng + ?Sized>(
        &self,
        authorisation: Envelope,
        recipient: &Contact,
        message: &M,
        rng: &mut R,
    ) -> Result<Authorised, Error> {
        let (Authorisation { application, .. }, signed) =
            Authorisation::verify(&authorisation, &self.server)?;
        if application != self.application() {
            return Err(Error::ForeignAuthorisation);
        }
        // The message takes the authorisation's time, so the device needs no clock.
        let route = recipient.route_from(application.device_id(), M::KIND);
        let message = self.signing.seal(
            route,
            signed,
            &message.to_body(),
            &recipient.sealing,
            &authorisation.digest(),
            rng,
        )?;
        Ok(Authorised { authorisation, message })
    }
}

stored!(
    Applicant { server, account, signing },
    Kind::IRIS_APPLICANT,
    MAX_STATE_LEN,
    LIMITS,
    setup = |applicant| applicant.server.setup_id()
);
nested!(Applicant);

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
    ///
    /// # Errors
    ///
    /// If the reply or the public key is not the key server's answer to this request. Nothing
    /// changes, so retrying is safe.
    pub fn finish<R: CryptoRng + ?Sized>(
        &self,
        reply: &[u8],
        public: PublicKey,
        rng: &mut R,
    ) -> Result<(Device, Vec<u8>), Error> {
        let device = self.applicant.signing.verifying_key().id();
        let route = self.key_server.route_to(device, KeyReply::KIND);
        // Only the answer to this request unseals, so it needs no other check of freshness.
        let body = wire::envelope(reply, MAX_ENROLMENT_LEN)?
            .verify_archived(route, &self.key_server.verifying)?
            .unseal(&self.reply_key, &self.request)?;
        let KeyReply { public: expected, keys } = KeyReply::from_body(&body)?;
        if expected != fingerprint(&public) {
            let reason = "the public key is not the one that the key server sent";
            return Err(fe_core::Error::invalid(reason).into());
        }
        check_params(public.params())?;
        keys.setup_id().check(public.setup_id(), "public key")?;
        let (authorisation, blinding) = (self.authorisation.clone(), self.blinding.clone());
        self.applicant.finish(authorisation, blinding, LatticeKey::Public(public), keys, rng)
    }
}

stored!(
    AwaitingKeys { applicant, key_server, request, authorisation, reply_key, blinding },
    Kind::IRIS_AWAITING_KEYS,
    MAX_STATE_LEN,
    LIMITS,
    setup = |waiting| waiting.applicant.setup_id()
);

impl fmt::Debug for AwaitingKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AwaitingKeys").finish_non_exhaustive()
    }
}
