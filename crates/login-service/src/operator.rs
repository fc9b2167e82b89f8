//! The operator as a plain role: it signs keys, invitations and commands.

use biometric::cosine::{Modality, Threshold};
use envelope::{Envelope, Id, SigningKey, UnsealingKey};
use fe_core::stored::stored;
use fe_core::{Kind, SetupId};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::error::{Error, Result};
use crate::protocol::account::Account;
use crate::protocol::codec::{LIMITS, Message, Signer};
use crate::protocol::invitation::{Invitation, Ticket};
use crate::protocol::limits::{MAX_REVOCATIONS, MAX_SUCCESSIONS, check_name};
use crate::protocol::messages::{Action, Answer, Command};
use crate::protocol::server_keys::ServerKeys;
use crate::protocol::trust::{Certificate, Credentials, Succession, Trust, address};

/// Which keys a rotation replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rotation {
    /// The server's keys, with which it signs replies and tokens, and decrypts requests.
    ServerKeys,
    /// The server's keys, and the operator's own key too.
    OperatorKeyToo,
}

#[derive(Clone)]
pub(crate) struct Operator {
    key: SigningKey,
    pub(crate) trust: Trust,
    modality: Modality,
    threshold: Threshold,
    successions: Vec<Envelope>,
    pub(crate) epoch: u64,
    /// Every device that the operator has revoked, in the order of their ids.
    pub(crate) revoked: Vec<Id>,
}

stored!(
    Operator { key, trust, modality, threshold, successions, epoch, revoked },
    Kind::LOGIN_OPERATOR,
    16 * MAX_REVOCATIONS + (128 << 10),
    LIMITS,
    setup = |operator| operator.trust.deployment
);

/// The server's secrets, before the operator has signed their public halves.
struct FreshKeys {
    signing: SigningKey,
    unsealing: UnsealingKey,
    token_seed: Zeroizing<[u8; 32]>,
}

impl FreshKeys {
    fn generate<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        let (signing, unsealing) = (SigningKey::generate(rng), UnsealingKey::generate(rng));
        Self { signing, unsealing, token_seed: secret(rng) }
    }

    fn certificate(&self, serial: u64) -> Certificate {
        let (signing, sealing) = (self.signing.verifying_key(), self.unsealing.sealing_key());
        Certificate { serial, signing, sealing }
    }
}

fn secret<const N: usize, R: CryptoRng + ?Sized>(rng: &mut R) -> Zeroizing<[u8; N]> {
    let mut secret = Zeroizing::new([0; N]);
    rng.fill_bytes(&mut *secret);
    secret
}

impl Operator {
    /// A new deployment, and its first server keys.
    pub(crate) fn generate<R: CryptoRng + ?Sized>(
        modality: Modality,
        threshold: Threshold,
        rng: &mut R,
    ) -> Result<(Self, ServerKeys)> {
        let (key, fresh) = (SigningKey::generate(rng), FreshKeys::generate(rng));
        let (deployment, server) = (SetupId::random(rng), fresh.certificate(1));
        let operator = Self {
            trust: Trust { deployment, operator: key.verifying_key(), server },
            key,
            modality,
            threshold,
            successions: Vec::new(),
            epoch: 0,
            revoked: Vec::new(),
        };
        let keys = operator.certify(fresh)?;
        Ok((operator, keys))
    }

    /// The operator as it is after a rotation, and the new server keys.
    pub(crate) fn rotated<R: CryptoRng + ?Sized>(
        &self,
        rotation: Rotation,
        rng: &mut R,
    ) -> Result<(Self, ServerKeys)> {
        let (serial, fresh) =
            (self.trust.server.serial.saturating_add(1), FreshKeys::generate(rng));
        let mut next = self.clone();
        next.trust.server = fresh.certificate(serial);
        if rotation == Rotation::OperatorKeyToo {
            if self.successions.len() >= MAX_SUCCESSIONS {
                let rule = format!("the operator's key can be replaced {MAX_SUCCESSIONS} times");
                return Err(Error::Invalid(rule));
            }
            next.key = SigningKey::generate(rng);
            next.trust.operator = next.key.verifying_key();
            let succession = Succession { serial, operator: next.trust.operator };
            next.successions.push(succession.sign(self.signer(0))?);
        }
        let keys = next.certify(fresh)?;
        Ok((next, keys))
    }

    fn certify(&self, fresh: FreshKeys) -> Result<ServerKeys> {
        let certificate = self.trust.server.sign(self.signer(0))?;
        Ok(ServerKeys {
            deployment: self.trust.deployment,
            serial: self.trust.server.serial,
            operator: self.trust.operator,
            signing: fresh.signing,
            unsealing: fresh.unsealing,
            token_seed: fresh.token_seed,
            modality: self.modality.clone(),
            threshold: self.threshold,
            credentials: Credentials { successions: self.successions.clone(), certificate },
        })
    }

    pub(crate) fn invite<R: CryptoRng + ?Sized>(
        &self,
        account: &str,
        now: u64,
        rng: &mut R,
    ) -> Result<Invitation> {
        check_name("an account", account)?;
        let ticket = Ticket { account: account.into(), epoch: self.epoch, secret: secret(rng) };
        let ticket = ticket.sign(self.signer(now))?;
        Ok(Invitation::new(self.trust.clone(), self.modality.clone(), self.threshold, ticket)?)
    }

    pub(crate) fn command<R: CryptoRng + ?Sized>(
        &self,
        action: Action,
        now: u64,
        rng: &mut R,
    ) -> Result<Envelope> {
        Command { nonce: *secret(rng), action }.sign(self.signer(now))
    }

    pub(crate) fn read_reply(
        &self,
        command: &Envelope,
        status: u16,
        reply: &[u8],
    ) -> Result<Account> {
        match self.trust.read_reply(command.digest(), status, reply)?.0 {
            Answer::Done { account } => Ok(account),
            _ => Err(Error::unexpected_answer()),
        }
    }

    pub(crate) fn record_revocations(&mut self, devices: &[Id]) -> Result<()> {
        if self.revoked.len() + devices.len() > MAX_REVOCATIONS {
            return Err(Error::Invalid(format!(
                "an operator can revoke {MAX_REVOCATIONS} devices"
            )));
        }
        self.revoked.extend(devices);
        self.revoked.sort_unstable();
        self.revoked.dedup();
        Ok(())
    }

    /// Takes the time if it can, so that a folder from an old backup still passes the server's epoch.
    pub(crate) fn raise_epoch(&mut self, now: u64) {
        self.epoch = self.epoch.saturating_add(1).max(now);
    }

    fn signer(&self, time: u64) -> Signer<'_> {
        let recipient = address(self.trust.server.serial);
        Signer { key: &self.key, deployment: self.trust.deployment, recipient, time }
    }
}
