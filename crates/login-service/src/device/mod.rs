//! The device as a plain role: a reply goes in, and a request comes out.

mod outcome;

use std::fmt;

use biometric::cosine::{self, Capture, Modality, Prover};
use envelope::{Envelope, SigningKey, UnsealingKey};
use fe_core::Kind;
use fe_core::stored::stored;
use rand_core::CryptoRng;

pub use self::outcome::{Outcome, Token};
use crate::error::{Error, Result};
use crate::protocol::codec::{LIMITS, Message, Signer, decode};
use crate::protocol::invitation::Invitation;
use crate::protocol::limits::check_name;
use crate::protocol::messages::{
    Answer, Application, BEGIN_ROUTE, Begin, ENROL_ROUTE, Enrol, PROVE_ROUTE, Prove, Request,
    Session,
};
use crate::protocol::trust::{Trust, address};

/// A device's secrets, its count of logins and the server's public keys. It does no I/O and needs no
/// clock, so it suits a program with its own storage or HTTP client. Otherwise use `DeviceFolder`.
///
/// Store it whenever a method says so, and run one login at a time. A device that is loaded from older
/// bytes looks to the server like a stolen copy.
///
/// To enrol, call [`Device::enrol`], send [`Device::enrolment_request`], and give the reply to
/// [`Device::confirm`]. A login takes two requests:
///
/// ```
/// use login_service::rand_core::CryptoRng;
/// use login_service::{Capture, Device, Outcome, Request, Result, Step};
///
/// fn log_in(
///     device: &mut Device,
///     capture: &Capture,
///     save: impl Fn(&Device) -> Result<()>,              // durably, and as a secret
///     post: impl Fn(&Request) -> Result<(u16, Vec<u8>)>, // gives the status and the body
///     rng: &mut impl CryptoRng,
/// ) -> Result<Outcome> {
///     let (attempt, request) = device.begin(capture, rng)?;
///     save(device)?;
///     let (status, reply) = post(&request)?;
///     let serial = device.key_serial();
///     let step = device.prove(attempt, status, &reply, rng);
///     if device.key_serial() != serial {
///         save(device)?;
///     }
///     match step? {
///         Step::Done(outcome) => Ok(outcome),
///         Step::Send(proved, request) => {
///             let (status, reply) = post(&request)?;
///             device.finish(proved, status, &reply)
///         }
///     }
/// }
/// ```
pub struct Device {
    pub(crate) trust: Trust,
    account: String,
    name: String,
    pub(crate) key: SigningKey,
    /// The digest of its invitation's ticket.
    ticket: [u8; 32],
    /// The sealed request to enrol, until the server has confirmed it.
    unconfirmed: Option<Envelope>,
    pub(crate) counter: u64,
    modality: Modality,
    pub(crate) secrets: cosine::Device,
}

stored!(
    Device { trust, account, name, key, ticket, unconfirmed, counter, modality, secrets },
    Kind::LOGIN_DEVICE,
    cosine::Device::MAX_STORED_LEN + (64 << 10),
    LIMITS,
    setup = |device| device.trust.deployment
);

/// A login between [`Device::begin`] and [`Device::prove`]. It can't be cloned or stored, because
/// proofs for two of the server's random challenges would share the masks that keep them secret.
pub struct Attempt {
    pub(crate) request: [u8; 32],
    pub(crate) prover: Prover,
}

/// A login between [`Device::prove`] and [`Device::finish`]. It holds the key that decrypts the token.
pub struct Proved {
    request: [u8; 32],
    token_key: UnsealingKey,
}

/// What to do after [`Device::prove`].
#[derive(Debug)]
pub enum Step {
    /// Send the request, and give its reply to [`Device::finish`].
    Send(Proved, Request),
    /// The server refused to start the login, as when the account is locked. Send nothing more.
    Done(Outcome),
}

impl Device {
    /// Makes a device from one to five captures. **Store it,** and then send
    /// [`Device::enrolment_request`].
    ///
    /// # Errors
    ///
    /// If the name is empty, over 128 bytes or unprintable, or the captures are of the wrong kind,
    /// too poor, or don't match each other. The invitation is not spent, so retrying is safe.
    pub fn enrol<R: CryptoRng + ?Sized>(
        invitation: &Invitation,
        name: &str,
        captures: &[Capture],
        rng: &mut R,
    ) -> Result<Self> {
        check_name("a device", name)?;
        let Invitation { trust, modality, threshold, ticket, .. } = invitation;
        let (secrets, verifier) = cosine::enrol(modality, *threshold, captures, rng)?;
        let mut device = Self {
            trust: trust.clone(),
            account: invitation.account().into(),
            name: name.into(),
            key: SigningKey::generate(rng),
            ticket: ticket.digest(),
            unconfirmed: None,
            counter: 0,
            modality: modality.clone(),
            secrets,
        };
        let enrol = Enrol { ticket: ticket.clone(), name: name.into(), verifier };
        device.unconfirmed = Some(enrol.seal(device.signer(), &trust.server.sealing, rng)?);
        Ok(device)
    }

    /// The request that enrols this device, until [`Device::confirm`] has succeeded. Sending it
    /// again is safe, however much later.
    pub fn enrolment_request(&self) -> Option<Request> {
        let enrol = self.unconfirmed.clone()?;
        Some(Request::new(ENROL_ROUTE, &Application { key: self.key.verifying_key(), enrol }))
    }

    /// Takes the HTTP status and body that answer [`Device::enrolment_request`]. **Store the device**
    /// if this succeeds.
    ///
    /// # Errors
    ///
    /// If the server didn't enrol it, or its reply can't be read. Unless
    /// [`Error::ends_enrolment`], keep the device and send the request again.
    pub fn confirm(&mut self, status: u16, reply: &[u8]) -> Result<()> {
        let request = self.unconfirmed.as_ref().map(Envelope::digest);
        let request = request.ok_or_else(|| Error::invalid("the device is enrolled already"))?;
        match self.trust.read_reply(request, status, reply)? {
            (Answer::Enrolled { name }, trust) => {
                (self.name, self.trust, self.unconfirmed) = (name, trust, None);
                Ok(())
            }
            (Answer::NotEnrolled { fault }, _) => Err(Error::Invitation(fault)),
            _ => Err(Error::unexpected_answer()),
        }
    }

    /// Starts a login, and raises the counter. **Store the device,** and then send the request.
    ///
    /// # Errors
    ///
    /// If the capture can't be used, or the enrolment isn't confirmed. Nothing has changed, so
    /// retrying is safe.
    pub fn begin<R: CryptoRng + ?Sized>(
        &mut self,
        capture: &Capture,
        rng: &mut R,
    ) -> Result<(Attempt, Request)> {
        if self.unconfirmed.is_some() {
            return Err(Error::invalid("the server has not confirmed this device's enrolment"));
        }
        let counter = self.counter.saturating_add(1);
        let prover = self.secrets.encrypt(capture, counter, rng)?;
        let begin = Begin { counter, hash: prover.hash() }.sign(self.signer())?;
        self.counter = counter;
        Ok((Attempt { request: begin.digest(), prover }, Request::new(BEGIN_ROUTE, &begin)))
    }

    /// Takes the HTTP status and body that answer [`Device::begin`]'s request, and proves that the
    /// capture is well formed. **Store the device** if [`Device::key_serial`] has changed.
    ///
    /// # Errors
    ///
    /// If the server refused the request, or its reply can't be trusted. That cost no try: begin
    /// again.
    pub fn prove<R: CryptoRng + ?Sized>(
        &mut self,
        attempt: Attempt,
        status: u16,
        reply: &[u8],
        rng: &mut R,
    ) -> Result<Step> {
        let (answer, trust) = self.trust.read_reply(attempt.request, status, reply)?;
        self.trust = trust;
        let Answer::Coin { coin } = answer else {
            return Outcome::from_refusal(&answer).map(Step::Done);
        };
        let (proved, request) = self.seal_proof(coin, attempt.prover.prove(&coin), rng)?;
        Ok(Step::Send(proved, request))
    }

    pub(crate) fn seal_proof<R: CryptoRng + ?Sized>(
        &self,
        coin: [u8; 32],
        proof: cosine::Proof,
        rng: &mut R,
    ) -> Result<(Proved, Request)> {
        let token_key = UnsealingKey::generate(rng);
        let prove = Prove { coin, token_key: token_key.sealing_key(), proof };
        let prove = prove.seal(self.signer(), &self.trust.server.sealing, rng)?;
        Ok((Proved { request: prove.digest(), token_key }, Request::new(PROVE_ROUTE, &prove)))
    }

    /// Takes the HTTP status and body that answer the proof.
    ///
    /// # Errors
    ///
    /// If the attempt is closed, the server has a fault, or its reply can't be trusted. Begin again.
    /// A verdict that was lost on the way still counts.
    pub fn finish(&self, proved: Proved, status: u16, reply: &[u8]) -> Result<Outcome> {
        match self.trust.read_reply(proved.request, status, reply)? {
            (Answer::Accepted { token }, trust) => {
                let session = Session::verify(&token, trust.deployment, &trust.server.signing)
                    .and_then(|sealed| sealed.unseal(&proved.token_key, &[]))
                    .map_err(Error::bad_reply)?;
                let Session(token) = decode(&session).map_err(Error::bad_reply)?;
                Ok(Outcome::Accepted(Token(token)))
            }
            (Answer::Rejected, _) => Ok(Outcome::Rejected),
            (answer, _) => Outcome::from_refusal(&answer),
        }
    }

    /// Whether this invitation made the device. If so, finish this device's enrolment rather than make
    /// another, since the server may have spent the invitation on it.
    pub fn came_from(&self, invitation: &Invitation) -> bool {
        self.ticket == invitation.ticket.digest()
    }

    /// The account that it belongs to.
    pub fn account(&self) -> &str {
        &self.account
    }

    /// Its name. If the account had one like it, the server has added a number.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind of capture that it takes.
    pub fn modality(&self) -> &Modality {
        &self.modality
    }

    /// The serial number of the newest server keys that it knows. It rises when the device learns that
    /// the operator has replaced them.
    pub fn key_serial(&self) -> u64 {
        self.trust.server.serial
    }

    pub(crate) fn signer(&self) -> Signer<'_> {
        let recipient = address(self.key_serial());
        Signer { key: &self.key, deployment: self.trust.deployment, recipient, time: 0 }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut device = f.debug_struct("Device");
        device.field("account", &self.account).field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attempt").finish_non_exhaustive()
    }
}

impl fmt::Debug for Proved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proved").finish_non_exhaustive()
    }
}
