//! The key server as a third party.

use envelope::ReplayStore;
use fe_core::Stored;
use fe_core::stored::{Kind, stored};
use rand_core::CryptoRng;
use rlwe_ipfe::PublicKey;

use super::blinding::signs;
use super::messages::{KeyReply, KeyRequest, fingerprint};
use crate::enrol::authorisation::{Authorisation, Authorised, VALIDITY};
use crate::enrol::contact::Contact;
use crate::enrol::function_keys::FunctionKeys;
use crate::enrol::identity::Identity;
use crate::error::{BoxError, Error};
use crate::wire::{LIMITS, MAX_STATE_LEN, Message};

/// Makes the lattice keys for the devices of one server, so that no device holds a master key.
///
/// It drops each master key at once, but nothing proves that to others. So it must never see an
/// unsealed login, from which that key would give the iris: don't let the server's owner run it.
#[derive(Clone, Debug)]
pub struct KeyServer {
    identity: Identity,
    server: Contact,
}

impl KeyServer {
    /// A key server with fresh keys, for devices that the operator of `server` has authorised.
    ///
    /// # Errors
    ///
    /// If `name` is empty or longer than 255 bytes. Nothing changes, so retrying is safe.
    pub fn generate<R: CryptoRng + ?Sized>(
        name: &str,
        server: Contact,
        rng: &mut R,
    ) -> Result<Self, Error> {
        let identity = Identity::generate(name, server.operator, rng)?;
        Ok(Self { identity, server })
    }

    /// What a device needs to reach this key server.
    pub fn contact(&self) -> &Contact {
        &self.identity.contact
    }

    /// Answers a request from [`Applicant::request_keys`](crate::Applicant::request_keys). `seen`
    /// keeps an eavesdropper from having the work done again.
    ///
    /// An authorised device can make any number of different requests within its hour, and each
    /// costs a setup. To limit them, have `seen` answer [`Recorded::Full`](crate::Recorded::Full)
    /// once a [`ReplayEntry::sender`](crate::ReplayEntry::sender) has used its quota.
    ///
    /// Send the device both the reply and the public key. That is about 100 MB, so stream it with
    /// [`Stored::write_to`]. The reply authenticates it.
    ///
    /// # Errors
    ///
    /// If the request is not authorised, has expired or has been answered, or `seen` fails. Retrying
    /// is safe, but a request that `seen` has recorded is refused, so the device must make a new one.
    pub fn answer<S, R>(
        &self,
        request: &[u8],
        now: u64,
        seen: &mut S,
        rng: &mut R,
    ) -> Result<(Vec<u8>, PublicKey), Error>
    where
        S: ReplayStore<Error: Into<BoxError>> + ?Sized,
        R: CryptoRng + ?Sized,
    {
        let request = Authorised::from_bytes(request)?;
        let (authorisation, signed) = Authorisation::verify(&request.authorisation, &self.server)?;
        Authorisation::check_age(signed, now)?;
        let device = authorisation.application.device;
        let route = self.contact().route_from(device.id(), KeyRequest::KIND);
        let opened = request.message.open(route, &device, VALIDITY, now, seen).map_err(
            |error| match error.refusal() {
                Ok(error) => Error::Message(error),
                Err(error) => Error::Store(error.into()),
            },
        )?;
        let body = opened.unseal(&self.identity.unsealing, &request.authorisation.digest())?;
        let KeyRequest { reply_key, functions } = KeyRequest::from_body(&body)?;

        let (master, keys) = FunctionKeys::derive(&signs(&functions), rng)?;
        let public = master.public_key();
        let body = KeyReply { public: fingerprint(&public), keys }.to_body();
        let route = self.contact().route_to(device.id(), KeyReply::KIND);
        let reply = self.identity.signing.seal(
            route,
            now,
            &body,
            &reply_key,
            &request.message.digest(),
            rng,
        )?;
        Ok((reply.to_bytes(), public))
    }
}

stored!(
    KeyServer { identity, server },
    Kind::IRIS_KEY_SERVER,
    MAX_STATE_LEN,
    LIMITS,
    setup = |key_server| key_server.server.setup_id()
);
