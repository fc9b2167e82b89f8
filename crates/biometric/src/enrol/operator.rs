//! The party that decides who may enrol.

use envelope::{Id, SigningKey, VerifyingKey};
use fe_core::Stored;
use fe_core::stored::{Kind, stored};
use rand_core::CryptoRng;

use super::application::Application;
use super::authorisation::Authorisation;
use super::contact::Contact;
use crate::error::Error;
use crate::wire::{LIMITS, MAX_STATE_LEN, Message};

/// Whoever decides who may enrol. Its key can take over any account, so keep it off the server.
#[derive(Clone, Debug)]
pub struct Operator(SigningKey);

impl Operator {
    /// An operator with a fresh key.
    pub fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self(SigningKey::generate(rng))
    }

    /// The key by which servers and key servers know this operator.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.0.verifying_key()
    }

    /// Lets the applicant enrol with `server` once, within an hour of `now`.
    ///
    /// `replaces` is the account's present [`Account::enrolment_id`](crate::Account::enrolment_id),
    /// revoked or not, or `None` for a new account. Enrolling changes it for good, which is what
    /// uses up the authorisation, and cancels any other.
    ///
    /// # Errors
    ///
    /// If the application was made for another server. Retrying won't help.
    pub fn authorise(
        &self,
        server: &Contact,
        application: &Application,
        replaces: Option<Id>,
        now: u64,
    ) -> Result<Vec<u8>, Error> {
        server.setup_id().check(application.server, "application")?;
        let body = Authorisation { application: application.clone(), replaces }.to_body();
        let route = server.route_from(self.verifying_key().id(), Authorisation::KIND);
        Ok(self.0.sign(route, now, &body[..])?.to_bytes())
    }
}

stored!(Operator { 0 }, Kind::IRIS_OPERATOR, MAX_STATE_LEN, LIMITS);
