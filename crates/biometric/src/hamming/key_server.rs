//! The key server as a third party.

use envelope::{ReplayStore, SealingKey};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use rand_core::CryptoRng;
use rlwe_ipfe::PublicKey;
use sha2::{Digest, Sha256};

use crate::account::enrolment::FunctionKeys;
use crate::enrol::authorisation::{Authorised, Grant, VALIDITY};
use crate::enrol::contact::Identity;
use crate::hamming::blinding::read_bits;
use crate::{BoxError, Contact, Error, GUARDS, wire};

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
        let grant = Grant::verify(&request.authorisation, &self.server)?;
        grant.check_age(now)?;
        let device = grant.application.device;
        let route = self.contact().route_from(device.id(), Kind::IRIS_KEY_REQUEST);
        let opened = request.message.open(route, &device, VALIDITY, now, seen).map_err(
            |error| match error.refusal() {
                Ok(error) => Error::Message(error),
                Err(error) => Error::Store(error.into()),
            },
        )?;
        let body = opened.unseal(&self.identity.unsealing, &request.authorisation.digest())?;
        let (reply_key, functions) = Reader::parse(&body, |body| {
            let reply_key: SealingKey = body.object()?;
            let functions: Vec<_> =
                (0..=GUARDS).map(|_| read_bits(body)).collect::<Result<_, _>>()?;
            Ok::<_, Error>((reply_key, functions))
        })?;

        let (master, keys) = FunctionKeys::derive(&functions, rng)?;
        let public = master.public_key();
        let fingerprint = fingerprint(&public);
        let body = wire::encode(|body| {
            body.bytes(&fingerprint);
            keys.write(body);
        });
        let route = self.contact().route_to(device.id(), Kind::IRIS_KEY_REPLY);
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

pub(crate) fn fingerprint(public: &PublicKey) -> [u8; 32] {
    let mut hash = Sha256::new();
    Writer::new(&mut |bytes| hash.update(bytes)).object(public);
    hash.finalize().into()
}

impl Stored for KeyServer {
    const KIND: Kind = Kind::IRIS_KEY_SERVER;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        self.server.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.identity.write(body);
        body.object(&self.server);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        Ok(Self { identity: Identity::read(body)?, server: body.object()? })
    }
}
