//! The small record that changes at each login: the attempts, and the nonces that they used.

use envelope::{Id, VerifyingKey};
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};

use super::nonce::Nonce;
use crate::error::Error;
use crate::wire;

/// The most logins to one account within a nonce's lifetime.
const MAX_USED: usize = 256;

/// The part of a server's policy that an account enforces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AttemptLimits {
    pub(crate) max_failures: u64,
    /// In seconds.
    pub(crate) nonce_lifetime: u64,
}

/// A server's record of one user. Equal records have equal bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    enrolment: Id,
    pub(crate) device: VerifyingKey,
    pub(crate) revoked: bool,
    /// Attempts are numbered from 1. Those past `cleared` have failed, or have no verdict yet.
    attempts: u64,
    cleared: u64,
    pub(crate) epoch: u64,
    /// Nonces issued before this time may have been dropped from `used`, so they stay refused even
    /// if the clock steps back or the lifetime grows.
    floor: u64,
    /// The time of issue and the random part of each used nonce.
    used: Vec<(u64, [u8; 16])>,
}

impl Account {
    pub(crate) fn new(enrolment: Id, device: VerifyingKey) -> Self {
        Self {
            enrolment,
            device,
            revoked: false,
            attempts: 0,
            cleared: 0,
            epoch: 0,
            floor: 0,
            used: Vec::new(),
        }
    }

    /// The latest enrolment.
    pub fn enrolment_id(&self) -> Id {
        self.enrolment
    }

    /// Whether that enrolment has been revoked.
    pub fn is_revoked(&self) -> bool {
        self.revoked
    }

    /// The attempts since the last success or unlock, with any that are in progress.
    pub fn failures(&self) -> u64 {
        self.attempts - self.cleared
    }

    /// Checks the lock, uses up the nonce and counts a failure. Gives the attempt's number.
    pub(crate) fn begin_attempt(
        &mut self,
        nonce: &Nonce,
        issued: u64,
        now: u64,
        limits: AttemptLimits,
    ) -> Result<u64, Error> {
        if self.used.contains(&(issued, nonce.random)) {
            return Err(envelope::Error::Replayed.into());
        }
        if nonce.epoch != self.epoch || issued < self.floor {
            return Err(Error::UnknownNonce);
        }
        if self.failures() >= limits.max_failures {
            return Err(Error::Locked { failures: self.failures() });
        }
        let expired =
            |(issued, _): &mut (u64, _)| now.saturating_sub(*issued) > limits.nonce_lifetime;
        for (issued, _) in self.used.extract_if(.., expired) {
            self.floor = self.floor.max(issued + 1);
        }
        if self.used.len() >= MAX_USED {
            return Err(Error::Busy);
        }
        self.used.push((issued, nonce.random));
        self.attempts = self.attempts.checked_add(1).ok_or(Error::Busy)?;
        Ok(self.attempts)
    }

    /// Clears the attempts up to this one. Later ones, which raced with it, still count.
    pub(crate) fn succeed(&mut self, attempt: u64) {
        self.cleared = self.cleared.max(attempt.min(self.attempts));
    }

    /// Clears the failures and cancels every nonce. A login that was refused by the lock has not
    /// used its nonce, and must not work afterwards.
    pub(crate) fn unlock(&mut self) {
        self.cleared = self.attempts;
        self.epoch = self.epoch.wrapping_add(1);
        self.floor = 0;
        self.used.clear();
    }
}

impl Stored for Account {
    const KIND: Kind = Kind::IRIS_ACCOUNT;
    const MAX_BODY_LEN: u64 = wire::MAX_STATE_LEN;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.bytes(self.enrolment.as_bytes());
        body.object(&self.device);
        body.bool(self.revoked);
        for number in [self.attempts, self.cleared, self.epoch, self.floor] {
            body.u64(number);
        }
        body.count(self.used.len());
        for (issued, random) in &self.used {
            body.u64(*issued);
            body.bytes(random);
        }
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let account = Self {
            enrolment: Id::new(body.array()?),
            device: body.object()?,
            revoked: body.bool()?,
            attempts: body.u64()?,
            cleared: body.u64()?,
            epoch: body.u64()?,
            floor: body.u64()?,
            used: (0..body.count("the number of used nonces", MAX_USED, 24)?)
                .map(|_| Ok((body.u64()?, body.array()?)))
                .collect::<Result<_, fe_core::Error>>()?,
        };
        if account.cleared > account.attempts {
            return Err(fe_core::Error::invalid("more attempts are cleared than were made"));
        }
        Ok(account)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    use super::*;
    use crate::account::nonce_key::NonceKey;
    use crate::enrol::operator::Operator;

    fn account() -> (Account, impl FnMut(&mut Account, u64) -> Result<u64, Error>) {
        let mut rng = StdRng::seed_from_u64(1);
        let account = Account::new(Id::new([1; 16]), Operator::generate(&mut rng).verifying_key());
        let key = NonceKey::generate(&mut rng);
        let limits = AttemptLimits { max_failures: 5, nonce_lifetime: 120 };
        (account, move |account: &mut Account, now| {
            let nonce = key.issue(account.enrolment, account.epoch, now, &mut rng);
            account.begin_attempt(&nonce, now, now, limits)
        })
    }

    #[test]
    fn a_success_clears_only_the_attempts_up_to_its_own() {
        let (mut account, mut begin) = account();
        let attempts: Vec<_> = (0..5).map(|_| begin(&mut account, 0).unwrap()).collect();
        assert!(matches!(begin(&mut account, 0), Err(Error::Locked { failures: 5 })));
        account.succeed(attempts[2]);
        assert_eq!(account.failures(), 2);
        account.succeed(attempts[0]);
        assert_eq!(account.failures(), 2);
    }

    #[test]
    fn used_nonces_are_bounded_and_leave_only_when_they_expire() {
        let (mut account, mut begin) = account();
        for _ in 0..MAX_USED {
            let attempt = begin(&mut account, 1000).unwrap();
            account.succeed(attempt);
        }
        assert_eq!(fe_core::conformance::stored(&account), account);
        assert!(matches!(begin(&mut account, 1120), Err(Error::Busy)));
        assert!(begin(&mut account, 1121).is_ok());
        assert_eq!(account.used.len(), 1);
        // The clock steps back to the time of the dropped nonces.
        assert!(matches!(begin(&mut account, 1000), Err(Error::UnknownNonce)));
    }
}
