//! Storage: m1 in; m4 in, m5 out.

use std::fmt;

use envelope::{Envelope, Freshness, MAX_BODY_LEN, SigningKey, VerifyingKey};
use fe_core::Stored;
use fe_core::stored::{Kind, Reader, Writer};

use super::gate::{Gate, WINDOW};
use super::grant::Grant;
use super::readings::Selection;
use super::{Directory, Error, ReadingStore};
use crate::StoreError;
use crate::multi_client::Reading;

/// The server that keeps the devices' signed readings, and can open none. One `Storage` serves any
/// number of threads.
pub struct Storage {
    directory: Directory,
    key: SigningKey,
    gate: Gate,
}

/// What became of an m1 that was accepted. Either way the device can stop sending it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Received {
    /// It is now stored.
    New,
    /// The same reading was stored before.
    Retry,
}

impl Storage {
    /// The storage of the directory's epoch.
    ///
    /// # Errors
    ///
    /// If `key` is not the storage's key in the directory. Nothing changes, so retrying is safe.
    pub fn new(directory: &Directory, key: SigningKey) -> Result<Self, Error> {
        if key.verifying_key() != *directory.storage() {
            return Err(Error::WrongKey { role: "storage" });
        }
        Ok(Self { directory: directory.clone(), key, gate: Gate::new(WINDOW) })
    }

    /// Sets how old or early a message may be. The default is five minutes and one minute.
    #[must_use]
    pub fn with_freshness(mut self, window: Freshness) -> Self {
        self.gate.window = window;
        self
    }

    /// Checks `m1` and stores it. A reading that is already stored is a retry, however old; a
    /// different one for the same round is refused.
    ///
    /// # Errors
    ///
    /// If m1 is malformed, forged, stale, from an unknown device or in conflict with a stored
    /// reading, or the store fails. Only a store that fails may have kept it. Retrying is safe.
    pub fn receive<S: ReadingStore + ?Sized>(
        &self,
        m1: &[u8],
        now: u64,
        store: &S,
    ) -> Result<Received, StoreError<S::Error, Error>> {
        let (reading, time) = self.open_report(m1)?;
        let (epoch, round, device) = (reading.setup_id(), reading.round(), reading.device());
        let fresh = self.gate.window.check(time, now);
        let earlier = match fresh {
            Ok(()) => store.insert(epoch, round, device, m1),
            Err(_) => store.get(epoch, round, device),
        };
        match earlier.map_err(StoreError::Store)? {
            None => Ok(fresh
                .map(|()| Received::New)
                .map_err(|cause| Error::Report { device, cause })?),
            Some(earlier) if earlier == m1 || self.open_report(&earlier)?.0 == reading => {
                Ok(Received::Retry)
            }
            Some(_) => Err(Error::ConflictingReading { device, round }.into()),
        }
    }

    /// Answers `m4` with m5. Rounds in which none of the devices reported are left out.
    ///
    /// # Errors
    ///
    /// If m4 is malformed, forged, stale, replayed or beyond its grant, too many requests are
    /// recent, the readings don't fit one message, or the store fails. Retrying is safe, but the
    /// analyst must make a new m4: this one may now count as a replay.
    pub fn answer<S: ReadingStore + ?Sized>(
        &self,
        m4: &[u8],
        now: u64,
        store: &S,
    ) -> Result<Vec<u8>, StoreError<S::Error, Error>> {
        let m4 = Envelope::from_bytes(m4).map_err(Error::Core)?;
        let (analyst, selection) = self.open_request(&m4, now)?;
        let epoch = self.directory.setup_id();
        let mut body = m4.digest().to_vec();
        let mut left = selection.rounds.clone();
        while let Some((round, reports)) =
            store.first_from(epoch, *left.start()).map_err(StoreError::Store)?
            && left.contains(&round)
        {
            selection.write_round(
                round,
                &reports,
                &mut Writer::new(&mut |bytes| body.extend_from_slice(bytes)),
            );
            if body.len() > MAX_BODY_LEN {
                return Err(Error::TooManyReadings { round }.into());
            }
            if round == *left.end() {
                break;
            }
            left = round + 1..=*left.end();
        }
        let route =
            (self.directory).route(Kind::MIFE_READINGS_REPLY, self.directory.storage(), &analyst);
        Ok(self.key.sign(route, now, body).map_err(Error::Message)?.to_bytes())
    }

    fn open_report(&self, m1: &[u8]) -> Result<(Reading, u64), Error> {
        let longest = super::Reporter::MAX_MESSAGE_LEN as u64;
        fe_core::Error::check_range("the length of a report", m1.len() as u64, 0..=longest)?;
        let m1 = Envelope::from_bytes(m1)?;
        self.directory.open_report(&m1, self.directory.sender_of(&m1)?)
    }

    /// Storage knows no analyst: the key that checks m4 is the one in the grant inside it.
    fn open_request(&self, m4: &Envelope, now: u64) -> Result<(VerifyingKey, Selection), Error> {
        let (expected, found) = (Kind::MIFE_READINGS_REQUEST, m4.route().kind());
        if found != expected {
            return Err(envelope::Error::WrongKind { expected, found }.into());
        }
        let devices = self.directory.epoch().devices();
        let (selection, grant) =
            Reader::parse(m4.unverified_body(), |body| Selection::read_request(devices, body))?;
        let grant = Grant::open(&grant, &self.directory, now)?;
        if grant.analyst.id() != m4.route().sender() {
            return Err(Error::NotGranted { reason: "is another analyst's" });
        }
        let route = self.directory.route(expected, &grant.analyst, self.directory.storage());
        self.gate.open(m4, route, &grant.analyst, now)?;
        grant.check(&selection.rounds, &selection.devices)?;
        Ok((grant.analyst, selection))
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").field("directory", &self.directory).finish_non_exhaustive()
    }
}
