//! The enrolled device.

use std::fmt;
use std::sync::OnceLock;

use envelope::{Id, SigningKey};
use fe_core::Stored;
use fe_core::stored::{Field, Kind, Reader, Writer, stored};
use rand_core::CryptoRng;
use rlwe_ipfe::{MasterKey, PublicKey};
use zeroize::Zeroizing;

use super::blinding::Blinding;
use super::messages::{Challenge, Login};
use crate::enrol::contact::Contact;
use crate::enrol::function_keys::check_params;
use crate::error::Error;
use crate::template::capture::Template;
use crate::wire::{self, LIMITS, MAX_LOGIN_LEN, Message};

/// Room for the public key.
const MAX_DEVICE_LEN: u64 = 128 << 20;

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

impl Field for LatticeKey {
    fn write(&self, body: &mut Writer<'_>) {
        body.bool(matches!(self, Self::Seed(..)));
        match self {
            Self::Seed(master, _) => body.object(master),
            Self::Public(public) => body.object(public),
        }
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        if body.bool()? {
            let master: MasterKey = body.object()?;
            check_params(master.params())?;
            Ok(Self::seed(master))
        } else {
            let public: PublicKey = body.object()?;
            check_params(public.params())?;
            Ok(Self::Public(public))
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
    ///
    /// # Errors
    ///
    /// If the challenge is not from this device's server for this enrolment, or the probe's layout or
    /// version is not the enrolment's. Nothing changes, so retrying is safe.
    pub fn login<R: CryptoRng + ?Sized>(
        &self,
        probe: &Template,
        challenge: &[u8],
        channel: &[u8],
        rng: &mut R,
    ) -> Result<Vec<u8>, Error> {
        let (Challenge { nonce, max_shift }, issued) = self.open(challenge)?;
        let (vectors, overlaps) = self.blinding.blind(probe, max_shift)?;
        let ciphertext = Zeroizing::new(self.lattice.public().encrypt_batch(&vectors, rng)?);
        let body = Login { nonce, ciphertext, overlaps }.to_body();
        let route = self.server.route_from(self.enrolment, Login::KIND);
        let message =
            self.signing.seal(route, issued, &body, &self.server.sealing, channel, rng)?;
        Ok(message.to_bytes())
    }

    /// How many bits are valid in both `probe` and the enrolment, at each shift that `challenge` asks
    /// for. If none reaches the server's [least overlap](crate::Policy::min_overlap), as after a
    /// blink, a login can only fail and use a try: capture the eye again.
    ///
    /// It needs no public key, and says nothing of whether the codes match. It does depend on the
    /// enrolled mask, so keep the numbers on the device.
    ///
    /// # Errors
    ///
    /// As [`Device::login`]. The challenge stays unused, so retrying is safe.
    pub fn overlaps(&self, probe: &Template, challenge: &[u8]) -> Result<Vec<u32>, Error> {
        let (challenge, _) = self.open(challenge)?;
        let (_, overlaps) = self.blinding.blind(probe, challenge.max_shift)?;
        Ok(overlaps.into_iter().map(u32::from).collect())
    }

    /// The challenge in these bytes, and the time when it was issued.
    fn open(&self, challenge: &[u8]) -> Result<(Challenge, u64), Error> {
        let challenge = wire::envelope(challenge, MAX_LOGIN_LEN)?;
        let route = self.server.route_to(self.enrolment, Challenge::KIND);
        // The server judges its own nonce's age, so the device needs no clock.
        let challenge = challenge.verify_archived(route, &self.server.verifying)?;
        Ok((Challenge::from_body(challenge.body())?, challenge.time()))
    }
}

stored!(
    Device { server, enrolment, signing, blinding, lattice },
    Kind::IRIS_DEVICE,
    MAX_DEVICE_LEN,
    LIMITS,
    setup = |device| device.server.setup_id()
);

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("enrolment", &self.enrolment).finish_non_exhaustive()
    }
}
