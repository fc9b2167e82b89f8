//! The analyst: m2 out, m3 in; m4 out, m5 in.

use std::ops::RangeInclusive;

use envelope::{Envelope, Freshness, SigningKey, UnsealingKey, Verified, VerifyingKey};
use fe_core::Stored;
use fe_core::stored::{Field, Kind, Reader, encode};
use rand_core::CryptoRng;

use super::gate::WINDOW;
use super::readings::Selection;
use super::{Directory, Error, Keys, Request, RoundReadings, wire};

/// Someone who wants sums. It checks all that it is given, so neither the owner nor storage can
/// change a sum, unless the owner kept a device's signing key. Storage can still call a device
/// missing.
#[derive(Debug)]
pub struct Analyst {
    directory: Directory,
    key: SigningKey,
    window: Freshness,
}

/// A request to the owner that awaits its reply. If it is lost, ask again.
#[derive(Debug)]
pub struct PendingKeys {
    request: Request,
    /// Made for this request, so that a later theft opens no recorded reply.
    unsealing_key: UnsealingKey,
    digest: [u8; 32],
    answered: bool,
}

/// A request to storage that awaits its reply. If it is lost, ask again.
#[derive(Debug)]
pub struct PendingReadings {
    selection: Selection,
    digest: [u8; 32],
    answered: bool,
}

impl Analyst {
    /// An analyst of the directory's epoch. The owner must know its verifying key.
    pub fn new(directory: &Directory, key: SigningKey) -> Self {
        Self { directory: directory.clone(), key, window: WINDOW }
    }

    /// Sets how old or early a reply may be. The default is five minutes and one minute.
    #[must_use]
    pub fn with_freshness(mut self, window: Freshness) -> Self {
        self.window = window;
        self
    }

    /// Makes m2, for the owner.
    ///
    /// # Errors
    ///
    /// If the request's weights, devices, rounds or number of tokens don't fit the epoch. Nothing
    /// changes, so retrying is safe.
    pub fn request_keys<R: CryptoRng + ?Sized>(
        &self,
        request: Request,
        now: u64,
        rng: &mut R,
    ) -> Result<(Vec<u8>, PendingKeys), Error> {
        request.check(self.directory.epoch())?;
        let (nonce, unsealing_key) = (wire::nonce(rng), UnsealingKey::generate(rng));
        let sealing_key = unsealing_key.sealing_key();
        let body = encode(|body| {
            body.bytes(&nonce);
            self.directory.roster().name().write(body);
            request.write(body);
            body.object(&sealing_key);
        });
        let m2 = self.sign(Kind::MIFE_KEY_REQUEST, self.directory.owner(), now, &body)?;
        Ok((
            m2.to_bytes(),
            PendingKeys { request, unsealing_key, digest: m2.digest(), answered: false },
        ))
    }

    /// Opens m3, and checks its key or tokens against the roster.
    ///
    /// # Errors
    ///
    /// If m3 is malformed, stale, not the owner's or for another request, a key or token in it is
    /// false, or `pending` has had its reply. `pending` doesn't change, so it is safe to retry with
    /// the true reply.
    pub fn accept_keys(
        &self,
        pending: &mut PendingKeys,
        m3: &[u8],
        now: u64,
    ) -> Result<Keys, Error> {
        let m3 = Envelope::from_bytes(m3)?;
        let reply =
            self.open(&m3, Kind::MIFE_KEY_REPLY, self.directory.owner(), now, pending.answered)?;
        let body =
            reply.unseal(&pending.unsealing_key, &pending.digest).map_err(|_| Error::WrongReply)?;
        let keys = Reader::parse(&body, |body| {
            Keys::read(self.directory.roster(), &pending.request, body)
        })?;
        pending.answered = true;
        Ok(keys)
    }

    /// Makes m4, which asks storage for some `rounds` of the grant in `keys`.
    ///
    /// # Errors
    ///
    /// If `rounds` is empty. Nothing changes, so retrying is safe.
    pub fn request_readings<R: CryptoRng + ?Sized>(
        &self,
        keys: &Keys,
        rounds: RangeInclusive<u64>,
        now: u64,
        rng: &mut R,
    ) -> Result<(Vec<u8>, PendingReadings), Error> {
        wire::check_rounds(&rounds)?;
        let (nonce, selection) =
            (wire::nonce(rng), Selection { rounds, devices: keys.devices.clone() });
        let body = encode(|body| selection.write_request(&nonce, &keys.grant, body));
        let m4 = self.sign(Kind::MIFE_READINGS_REQUEST, self.directory.storage(), now, &body)?;
        Ok((m4.to_bytes(), PendingReadings { selection, digest: m4.digest(), answered: false }))
    }

    /// Opens m5, and checks each device's signature in it. Gives the rounds that have readings, in
    /// order.
    ///
    /// # Errors
    ///
    /// If m5 is malformed, stale, not the storage's or for another request, a reading in it is
    /// forged, or `pending` has had its reply. `pending` doesn't change, so it is safe to retry
    /// with the true reply.
    pub fn accept_readings(
        &self,
        pending: &mut PendingReadings,
        m5: &[u8],
        now: u64,
    ) -> Result<Vec<RoundReadings>, Error> {
        let m5 = Envelope::from_bytes(m5)?;
        let reply = self.open(
            &m5,
            Kind::MIFE_READINGS_REPLY,
            self.directory.storage(),
            now,
            pending.answered,
        )?;
        let rest = reply.body().strip_prefix(&pending.digest).ok_or(Error::WrongReply)?;
        let rounds =
            Reader::parse(rest, |body| pending.selection.read_rounds(&self.directory, body))?;
        pending.answered = true;
        Ok(rounds)
    }

    fn sign(
        &self,
        kind: Kind,
        recipient: &VerifyingKey,
        now: u64,
        body: &[u8],
    ) -> Result<Envelope, Error> {
        let route = self.directory.route(kind, &self.key.verifying_key(), recipient);
        Ok(self.key.sign(route, now, body)?)
    }

    fn open<'a>(
        &self,
        reply: &'a Envelope,
        kind: Kind,
        sender: &VerifyingKey,
        now: u64,
        answered: bool,
    ) -> Result<Verified<'a>, Error> {
        let route = self.directory.route(kind, sender, &self.key.verifying_key());
        let verified = reply.verify_archived(route, sender)?;
        self.window.check(verified.time(), now)?;
        if answered {
            return Err(envelope::Error::Replayed.into());
        }
        Ok(verified)
    }
}
