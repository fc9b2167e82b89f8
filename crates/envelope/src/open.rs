//! An envelope in memory, and the checks that give access to its body.

use alloc::vec::Vec;
use core::fmt;

use ed25519_dalek::{Signature, Signer};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};

use crate::sign::{Header, Signed, check_body_len};
use crate::{
    Error, Freshness, Id, MAX_BODY_LEN, Recorded, ReplayEntry, ReplayStore, Route, SigningKey,
    StoreError, VerifyingKey,
};

/// A signed message that has not been checked yet.
#[derive(Clone, PartialEq, Eq)]
pub struct Envelope {
    header: Header,
    body: Vec<u8>,
    signature: Signature,
    digest: [u8; 32],
}

impl SigningKey {
    /// Like [`SigningKey::sign_to_slice`], but gives an [`Envelope`].
    ///
    /// # Errors
    ///
    /// If the body is longer than [`MAX_BODY_LEN`]. Retrying is safe.
    pub fn sign(
        &self,
        route: Route,
        time: u64,
        body: impl Into<Vec<u8>>,
    ) -> Result<Envelope, Error> {
        let (header, body) = (Header { route, time }, body.into());
        check_body_len(body.len())?;
        let digest = header.digest(&body);
        let signature = self.0.sign(&digest);
        Ok(Envelope { header, body, signature, digest })
    }
}

impl Envelope {
    /// The route that the message claims. Use it only to look up the sender's key.
    pub fn route(&self) -> Route {
        self.header.route
    }

    /// The body, which anyone may have written. Use it only to find a certificate of the sender's
    /// key, and verify the message before acting on it.
    pub fn unverified_body(&self) -> &[u8] {
        &self.body
    }

    /// The hash of all that is signed, which names this message.
    pub fn digest(&self) -> [u8; 32] {
        self.digest
    }

    /// Checks the route, `sender`'s signature and the time, then records the message in `seen`,
    /// so that it is accepted once. A refused message is not recorded.
    ///
    /// # Errors
    ///
    /// If a check fails, `seen` has the message already or is full, or `seen` itself fails.
    /// Retrying is safe, but a store that failed may have recorded the message, which is then
    /// refused as a replay.
    pub fn open<S: ReplayStore + ?Sized>(
        &self,
        route: Route,
        sender: &VerifyingKey,
        window: Freshness,
        now: u64,
        seen: &mut S,
    ) -> Result<Verified<'_>, StoreError<S::Error, Error>> {
        let verified = self.verify_archived(route, sender)?;
        window.check(self.header.time, now)?;
        let entry = ReplayEntry {
            sender: route.sender(),
            digest: self.digest,
            keep_until: self.header.time.saturating_add(window.max_age),
        };
        match seen.record(entry, now).map_err(StoreError::Store)? {
            Recorded::New => Ok(verified),
            Recorded::Seen => Err(Error::Replayed.into()),
            Recorded::Full => Err(Error::ReplayStoreFull.into()),
        }
    }

    /// Checks the route and `sender`'s signature, but neither freshness nor replay.
    ///
    /// # Errors
    ///
    /// If the message has another route, or its signature is not `sender`'s. Nothing changes, so
    /// retrying is safe.
    pub fn verify_archived(
        &self,
        route: Route,
        sender: &VerifyingKey,
    ) -> Result<Verified<'_>, Error> {
        check_route(route, self.header.route)?;
        sender.0.verify_strict(&self.digest, &self.signature).map_err(|_| Error::BadSignature)?;
        Ok(Verified { header: self.header, body: &self.body })
    }
}

fn check_route(expected: Route, found: Route) -> Result<(), Error> {
    Err(if found.kind() != expected.kind() {
        Error::WrongKind { expected: expected.kind(), found: found.kind() }
    } else if found.deployment() != expected.deployment() {
        Error::WrongDeployment
    } else if found.sender() != expected.sender() {
        Error::WrongSender { expected: expected.sender(), found: found.sender() }
    } else if found.recipient() != expected.recipient() {
        Error::WrongRecipient { expected: expected.recipient(), found: found.recipient() }
    } else {
        return Ok(());
    })
}

impl Stored for Envelope {
    const KIND: Kind = Signed::KIND;
    const MAX_BODY_LEN: u64 = Signed::MAX_BODY_LEN;

    fn setup_id(&self) -> SetupId {
        self.header.route.deployment()
    }

    fn write_body(&self, fields: &mut Writer<'_>) {
        Signed { header: self.header, body: &self.body, signature: self.signature }
            .write_body(fields);
    }

    fn read_body(deployment: SetupId, fields: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let kind = Kind::from_code(fields.u16()?);
        let (sender, recipient) = (Id::new(fields.array()?), Id::new(fields.array()?));
        let route = Route::new(kind, deployment, sender, recipient);
        let header = Header { route, time: fields.u64()? };
        let body = fields.counted_bytes("the body's length", MAX_BODY_LEN)?;
        let signature = Signature::from_bytes(&fields.array()?);
        let digest = header.digest(&body);
        Ok(Self { header, body, signature, digest })
    }
}

impl fmt::Debug for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Envelope({:?}, {} bytes)", self.header, self.body.len())
    }
}

/// A message whose route and signature have been checked.
#[derive(Clone, Copy)]
pub struct Verified<'a> {
    pub(crate) header: Header,
    body: &'a [u8],
}

impl<'a> Verified<'a> {
    /// The time that the sender signed.
    pub fn time(&self) -> u64 {
        self.header.time
    }

    /// The body, still sealed if the sender sealed it.
    pub fn body(&self) -> &'a [u8] {
        self.body
    }
}

impl fmt::Debug for Verified<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verified({:?}, {} bytes)", self.header, self.body.len())
    }
}
