//! The owner: m2 in, m3 out.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use envelope::{Envelope, Freshness, Id, SealingKey, SigningKey, VerifyingKey};
use fe_core::Stored;
use fe_core::stored::{Field, Kind, Reader, encode};
use rand_core::CryptoRng;

use super::gate::{Gate, WINDOW};
use super::grant::Grant;
use super::request::Scope;
use super::wire::NONCE_LEN;
use super::{Directory, Error, Keys, Request};
use crate::StoreError;
use crate::multi_client::{Authority, LedgerStore, RosterName};

/// The devices' owner, who answers analysts under the epoch's policy. It could open any reading that
/// it got hold of. One `Owner` serves any number of threads.
pub struct Owner {
    directory: Directory,
    key: SigningKey,
    authority: Authority,
    analysts: HashMap<Id, VerifyingKey>,
    gate: Gate,
    grant_lifetime: u64,
}

/// An m2 that has passed every check but the policy.
struct Asked {
    analyst: VerifyingKey,
    request: Request,
    sealing_key: SealingKey,
    digest: [u8; 32],
}

impl Owner {
    /// An owner that serves these `analysts`. Each may ask for any weights and rounds.
    ///
    /// # Errors
    ///
    /// If `key` or `authority` is not the directory's. Nothing is stored, so retrying is safe.
    pub fn new(
        directory: &Directory,
        key: SigningKey,
        authority: Authority,
        analysts: impl IntoIterator<Item = VerifyingKey>,
    ) -> Result<Self, Error> {
        directory.roster().name().check(authority.roster(), "authority")?;
        if key.verifying_key() != *directory.owner() {
            return Err(Error::WrongKey { role: "owner" });
        }
        Ok(Self {
            directory: directory.clone(),
            key,
            authority,
            analysts: analysts.into_iter().map(|key| (key.id(), key)).collect(),
            gate: Gate::new(WINDOW),
            grant_lifetime: 3600,
        })
    }

    /// Sets how old or early a request may be. The default is five minutes and one minute.
    #[must_use]
    pub fn with_freshness(mut self, window: Freshness) -> Self {
        self.gate.window = window;
        self
    }

    /// Sets for how many seconds storage honours a grant. The default is an hour.
    #[must_use]
    pub fn with_grant_lifetime(mut self, seconds: u64) -> Self {
        self.grant_lifetime = seconds;
        self
    }

    /// Answers `m2` with m3, once `ledger` has stored the keys in it. A token that the policy
    /// refuses is answered with the reason; a refused standing key is an error.
    ///
    /// # Errors
    ///
    /// If m2 is malformed, forged, stale, replayed or from an unknown analyst, too many requests
    /// are recent, or the [`Authority`] or its ledger fails. Retrying is safe, but the analyst must
    /// make a new m2: this one may now count as a replay.
    pub fn answer<S: LedgerStore + ?Sized, R: CryptoRng + ?Sized>(
        &self,
        m2: &[u8],
        now: u64,
        ledger: &S,
        rng: &mut R,
    ) -> Result<Vec<u8>, StoreError<S::Error, Error>> {
        let Asked { analyst, request, sealing_key, digest } = self.open(m2, now)?;
        let grant = Grant {
            analyst,
            expires: now.saturating_add(self.grant_lifetime),
            rounds: request.rounds.clone(),
            devices: request.devices(),
        };
        let mut keys = Keys {
            grant: grant.sign(&self.directory, &self.key, now)?,
            devices: grant.devices,
            standing: None,
            tokens: BTreeMap::new(),
            noisy_tokens: BTreeMap::new(),
        };
        self.issue(&request, ledger, &mut keys).map_err(|error| match error.refusal() {
            Ok(refusal) => StoreError::Refused(Error::Core(refusal)),
            Err(failure) => StoreError::Store(failure),
        })?;
        let body = encode(|body| keys.write(body));
        let route = self.directory.route(Kind::MIFE_KEY_REPLY, self.directory.owner(), &analyst);
        let m3 = self.key.seal(route, now, &body, &sealing_key, &digest, rng);
        Ok(m3.map_err(Error::Message)?.to_bytes())
    }

    fn open(&self, m2: &[u8], now: u64) -> Result<Asked, Error> {
        let m2 = Envelope::from_bytes(m2)?;
        let id = m2.route().sender();
        let analyst =
            *self.analysts.get(&id).ok_or(Error::UnknownSender { id, role: "analyst" })?;
        let route = self.directory.route(Kind::MIFE_KEY_REQUEST, &analyst, self.directory.owner());
        Reader::parse(self.gate.open(&m2, route, &analyst, now)?.body(), |body| {
            body.array::<NONCE_LEN>()?;
            self.authority.roster().check(&RosterName::read(body)?, "request")?;
            let request = Request::read(self.authority.epoch(), body)?;
            Ok(Asked { analyst, request, sealing_key: body.object()?, digest: m2.digest() })
        })
    }

    fn issue<S: LedgerStore + ?Sized>(
        &self,
        request: &Request,
        ledger: &S,
        keys: &mut Keys,
    ) -> Result<(), StoreError<S::Error>> {
        match &request.scope {
            Scope::Access => {}
            Scope::Standing => {
                keys.standing = Some(self.authority.issue_key(&request.weights, ledger)?)
            }
            Scope::Tokens(rounds) => {
                let verdicts = self.authority.issue_tokens(&request.wanted(rounds), ledger)?;
                keys.tokens = rounds.keys().copied().zip(verdicts).collect();
            }
            Scope::NoisyTokens(rounds, epsilon) => {
                let wanted = request.wanted(rounds);
                let verdicts = self.authority.issue_noisy_tokens(&wanted, *epsilon, ledger)?;
                keys.noisy_tokens = rounds.keys().copied().zip(verdicts).collect();
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Owner").field("directory", &self.directory).finish_non_exhaustive()
    }
}
