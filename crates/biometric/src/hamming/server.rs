//! The server: enrolment, challenges, logins, and the operator's commands.

use std::sync::Arc;

use envelope::{Freshness, Id};
use fe_core::Stored;
use rand_core::CryptoRng;

use super::decision::Outcome;
use super::messages::{Challenge, EnrolmentMessage, Login};
use super::policy::Policy;
use super::server_keys::ServerKeys;
use crate::account::enrolment::Enrolment;
use crate::account::record::Account;
use crate::account::store::Store;
use crate::enrol::authorisation::{Authorisation, Authorised};
use crate::enrol::contact::Contact;
use crate::error::Error;
use crate::wire::{self, MAX_LOGIN_LEN, Message};

/// The seconds by which the clocks of servers that share keys and a store may differ.
const CLOCK_SKEW: u64 = 10;
/// A swap fails only when another has succeeded, so this is reached only with a faulty store.
const MAX_SWAPS: usize = 1000;
/// What an error calls a login's slots. A device takes their number from its challenge.
const SHIFTS: &str = "the login answers a challenge with another largest shift than this server's \
                      policy has, so ask for a new one: its list of shifts";

/// Checks logins for any number of accounts, from any number of threads. All that changes is in
/// its [`Store`], so several processes can share the keys and the store too.
///
/// `now` is always the time in seconds, on the same scale as the operator's.
#[derive(Debug)]
pub struct Server<S> {
    keys: ServerKeys,
    policy: Policy,
    store: S,
}

impl<S: Store> Server<S> {
    /// A server over `store`.
    pub fn new(keys: ServerKeys, policy: Policy, store: S) -> Self {
        Self { keys, policy, store }
    }

    /// What devices, key servers and the operator need to know of this server.
    pub fn contact(&self) -> &Contact {
        self.keys.contact()
    }

    /// The record of the account called `name`, if it has ever enrolled.
    ///
    /// # Errors
    ///
    /// If `name` is empty or longer than 255 bytes, or the store fails. Nothing changes, so
    /// retrying is safe.
    pub fn account(&self, name: &str) -> Result<Option<Account>, Error> {
        wire::check_name("the length of the account's name", name)?;
        self.store.account(name).map_err(Error::Store)
    }

    /// Takes a device's enrolment message, erases the enrolment that it replaces, and gives the
    /// account's name.
    ///
    /// After a crash or a lost answer, send the same message again: it completes what is left,
    /// and resets nothing. Once the account has this enrolment, the authorisation's age doesn't
    /// matter.
    ///
    /// # Errors
    ///
    /// If the authorisation is not valid, has expired or has been used, if the message is malformed,
    /// or if the store fails. Retrying is safe.
    pub fn enrol(&self, message: &[u8], now: u64) -> Result<String, Error> {
        let sent = Authorised::from_bytes(message)?;
        let (Authorisation { application, replaces }, signed) =
            Authorisation::verify(&sent.authorisation, self.contact())?;
        let (name, device, id) = (&application.account, application.device, sent.enrolment_id());
        let route = self.contact().route_from(device.id(), EnrolmentMessage::KIND);
        let verified = sent.message.verify_archived(route, &device)?;
        let next = |account: Option<&Account>| match account {
            Some(account) if account.enrolment_id() == id && !account.is_revoked() => {
                Ok((account.clone(), ()))
            }
            _ if account.map(Account::enrolment_id) == replaces => {
                Authorisation::check_age(signed, now)?;
                Ok((Account::new(id, device), ()))
            }
            _ => Err(Error::AuthorisationUsed),
        };
        next(self.account(name)?.as_ref())?;

        let body = verified.unseal(&self.keys.identity.unsealing, &sent.authorisation.digest())?;
        let EnrolmentMessage { keys } = EnrolmentMessage::from_body(&body)?;
        // The keys go in first, so that no account ever names an enrolment that isn't there.
        self.store.insert_enrolment(Arc::new(Enrolment { id, keys })).map_err(Error::Store)?;
        let switched = self.update(name, next);
        let unused = match switched {
            Ok(()) => replaces,
            Err(Error::AuthorisationUsed) => Some(id),
            // The failed write may have landed, so either may be in use.
            Err(_) => None,
        };
        if let Some(unused) = unused {
            self.store.remove_enrolment(unused).map_err(Error::Store)?;
        }
        switched.map(|()| application.account)
    }

    /// Issues a single-use challenge for the account's device. It stores nothing and cancels no
    /// other, and it doesn't show whether the account is locked.
    ///
    /// # Errors
    ///
    /// If the account has no live enrolment, or the store fails. Retrying is safe.
    pub fn challenge<R: CryptoRng + ?Sized>(
        &self,
        name: &str,
        now: u64,
        rng: &mut R,
    ) -> Result<Vec<u8>, Error> {
        let account = self.enrolled(name)?;
        let nonce = self.keys.nonces.issue(account.enrolment_id(), account.epoch, now, rng);
        let body = Challenge { nonce, max_shift: self.policy.max_shift }.to_body();
        let route = self.contact().route_to(account.enrolment_id(), Challenge::KIND);
        Ok(self.keys.identity.signing.sign(route, now, &body[..])?.to_bytes())
    }

    /// Judges a message from [`Device::login`](crate::Device::login), made for the same `channel`.
    /// Never store or log `message`.
    ///
    /// The attempt is stored as a failure before anything is decrypted, and a success then clears
    /// it. A message that is forged, changed, replayed or expired is an error, and counts for
    /// nothing.
    ///
    /// # Errors
    ///
    /// If the message is refused, the enrolment is locked, or the store fails. Retrying is safe, but
    /// the attempt may have been counted, and its message is then a replay: ask for a new challenge.
    pub fn login(
        &self,
        name: &str,
        message: &[u8],
        channel: &[u8],
        now: u64,
    ) -> Result<Outcome, Error> {
        let account = self.enrolled(name)?;
        let id = account.enrolment_id();
        let message = wire::envelope(message, MAX_LOGIN_LEN)?;
        let verified =
            message.verify_archived(self.contact().route_from(id, Login::KIND), &account.device)?;
        // The message bears its challenge's time, which the nonce's tag covers.
        let issued = verified.time();
        Freshness::new(self.policy.nonce_lifetime, CLOCK_SKEW).check(issued, now)?;
        let body = verified.unseal(&self.keys.identity.unsealing, channel)?;
        let Login { nonce, ciphertext, overlaps } = Login::from_body(&body)?;
        let slots = 2 * usize::from(self.policy.max_shift) + 1;
        fe_core::check_length(SHIFTS, ciphertext.slots(), slots)?;
        self.keys.nonces.check(&nonce, id, issued)?;

        let enrolment = self.store.enrolment(id).map_err(Error::Store)?;
        let enrolment = enrolment
            .filter(|enrolment| enrolment.id == id)
            .ok_or_else(|| Error::Store(format!("enrolment {id} is missing").into()))?;
        enrolment.setup_id().check(ciphertext.setup_id(), "ciphertext")?;

        let attempt = self.update_enrolled(name, id, |account| {
            account.begin_attempt(&nonce, issued, now, self.policy.attempt_limits())
        })?;
        let values = ciphertext.decrypt_with(&enrolment.keys.0)?;
        let outcome = Outcome::judge(&self.policy, &values, &overlaps);
        if outcome.accepted() {
            self.update_enrolled(name, id, |account| {
                account.succeed(attempt);
                Ok(())
            })?;
        }
        Ok(outcome)
    }

    /// Clears the account's failures, and cancels its open challenges. Only the operator may be
    /// able to reach this call.
    ///
    /// # Errors
    ///
    /// If the account has no live enrolment, or the store fails. Retrying is safe.
    pub fn unlock(&self, name: &str) -> Result<(), Error> {
        self.update_enrolled(name, self.enrolled(name)?.enrolment_id(), |account| {
            account.unlock();
            Ok(())
        })
    }

    /// Refuses the account's device from now on, and erases its enrolment. Only the operator may
    /// be able to reach this call.
    ///
    /// # Errors
    ///
    /// If the account has never enrolled, or the store fails. Retrying is safe, and completes the
    /// erasure.
    pub fn revoke(&self, name: &str) -> Result<(), Error> {
        let id = self.update(name, |account| {
            let mut account = account.ok_or(Error::NotEnrolled)?.clone();
            account.revoked = true;
            let id = account.enrolment_id();
            Ok((account, id))
        })?;
        self.store.remove_enrolment(id).map_err(Error::Store)
    }

    fn enrolled(&self, name: &str) -> Result<Account, Error> {
        self.account(name)?.filter(|account| !account.is_revoked()).ok_or(Error::NotEnrolled)
    }

    /// Applies `change` atomically, unless `enrolment` has been revoked or replaced meanwhile.
    fn update_enrolled<T>(
        &self,
        name: &str,
        enrolment: Id,
        change: impl Fn(&mut Account) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.update(name, |account| {
            let live = account
                .filter(|account| account.enrolment_id() == enrolment && !account.is_revoked());
            let mut account = live.ok_or(Error::NotEnrolled)?.clone();
            let result = change(&mut account)?;
            Ok((account, result))
        })
    }

    /// Replaces the account with `next` of it, and starts again whenever another writer came first.
    fn update<T>(
        &self,
        name: &str,
        next: impl Fn(Option<&Account>) -> Result<(Account, T), Error>,
    ) -> Result<T, Error> {
        for _ in 0..MAX_SWAPS {
            let old = self.account(name)?;
            let (new, result) = next(old.as_ref())?;
            if self.store.replace_account(name, old.as_ref(), &new).map_err(Error::Store)? {
                return Ok(result);
            }
        }
        Err(Error::Busy)
    }
}
