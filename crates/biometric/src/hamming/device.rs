//! The enrolled device.

use std::fmt;
use std::sync::OnceLock;

use envelope::{Id, SigningKey};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use rand_core::CryptoRng;
use rlwe_ipfe::{MasterKey, PublicKey};
use zeroize::Zeroizing;

use crate::account::enrolment::check_params;
use crate::account::nonce::Nonce;
use crate::hamming::blinding::Blinding;
use crate::hamming::policy::check_shift;
use crate::{Contact, Error, MAX_LOGIN_LEN, Template, wire};

/// An enrolled device. It holds no template, but whoever has its bytes can try to log in, so keep
/// them in protected storage.
pub struct Device {
    pub(crate) server: Contact,
    pub(crate) enrolment: Id,
    pub(crate) signing: SigningKey,
    pub(crate) blinding: Blinding,
    pub(crate) lattice: LatticeKey,
}

pub(crate) enum LatticeKey {
    /// The key server ran here. The public key is derived when it is first needed.
    Seed(MasterKey, OnceLock<PublicKey>),
    /// A third party made the keys.
    Public(PublicKey),
}

impl LatticeKey {
    pub(crate) fn seed(master: MasterKey) -> Self {
        Self::Seed(master, OnceLock::new())
    }

    fn public(&self) -> &PublicKey {
        match self {
            Self::Public(public) => public,
            Self::Seed(master, cache) => cache.get().unwrap_or_else(|| {
                // Derived outside the cell: a rayon thread that waits inside it could steal
                // another login on this device, and wait for itself.
                let public = master.public_key();
                cache.get_or_init(|| public)
            }),
        }
    }
}

impl Device {
    /// The id by which the server knows this device's enrolment.
    pub fn enrolment_id(&self) -> Id {
        self.enrolment
    }

    /// Derives the 100 MB public key now, say while the camera starts, and not in the first login.
    /// It stays in memory until the device is dropped.
    pub fn prepare(&self) {
        self.lattice.public();
    }

    /// Answers a [`Server::challenge`](crate::Server::challenge) with `probe`, and gives the
    /// message for [`Server::login`](crate::Server::login).
    ///
    /// `channel` names the connection that the login is for, as both ends see it, such as a TLS
    /// exporter value. It is not sent. With an empty one, whoever intercepts the message can
    /// present it first, and is logged in.
    pub fn login<R: CryptoRng + ?Sized>(
        &self,
        probe: &Template,
        challenge: &[u8],
        channel: &[u8],
        rng: &mut R,
    ) -> Result<Vec<u8>, Error> {
        let challenge = wire::envelope(challenge, MAX_LOGIN_LEN)?;
        let route = self.server.route_to(self.enrolment, Kind::IRIS_CHALLENGE);
        // The server judges its own nonce's age, so the device needs no clock.
        let challenge = challenge.verify_archived(route, &self.server.verifying)?;
        let (nonce, max_shift) = Reader::parse(challenge.body(), |body| {
            Ok::<_, Error>((Nonce::read(body)?, body.u8()?))
        })?;
        check_shift(max_shift)?;

        let (vectors, overlaps) = self.blinding.blind(probe, max_shift)?;
        // The seed that opens it is in the same memory.
        let ciphertext = Zeroizing::new(self.lattice.public().encrypt_batch(&vectors, rng)?);
        let body = wire::encode(|body| {
            nonce.write(body);
            body.object(&*ciphertext);
            overlaps.iter().for_each(|&overlap| body.u16(overlap));
        });
        let route = self.server.route_from(self.enrolment, Kind::IRIS_LOGIN);
        let message = self.signing.seal(
            route,
            challenge.time(),
            &body,
            &self.server.sealing,
            channel,
            rng,
        )?;
        Ok(message.to_bytes())
    }
}

impl Stored for Device {
    const KIND: Kind = Kind::IRIS_DEVICE;
    /// Room for the public key.
    const MAX_BODY_LEN: u64 = 128 << 20;

    fn setup_id(&self) -> SetupId {
        self.server.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.object(&self.server);
        body.bytes(self.enrolment.as_bytes());
        body.object(&self.signing);
        self.blinding.write(body);
        body.bool(matches!(self.lattice, LatticeKey::Seed(..)));
        match &self.lattice {
            LatticeKey::Seed(master, _) => body.object(master),
            LatticeKey::Public(public) => body.object(public),
        }
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let (server, enrolment) = (body.object()?, Id::new(body.array()?));
        let (signing, blinding) = (body.object()?, Blinding::read(body)?);
        let lattice = if body.bool()? {
            let master: MasterKey = body.object()?;
            check_params(master.params())?;
            LatticeKey::seed(master)
        } else {
            let public: PublicKey = body.object()?;
            check_params(public.params())?;
            LatticeKey::Public(public)
        };
        Ok(Self { server, enrolment, signing, blinding, lattice })
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("enrolment", &self.enrolment).finish_non_exhaustive()
    }
}
