//! What lets one device join an account.

use std::fmt;

use biometric::cosine::{Modality, Threshold};
use envelope::Envelope;
use fe_core::stored::{Field, Reader, Writer, choice, records};
use fe_core::{Error, Kind, SetupId, Stored};
use zeroize::Zeroizing;

use super::codec::{LIMITS, Message, messages};
use super::limits::{INVITATION_LIFE, MAX_DEVICES, MAX_LIVE_DEVICES};
use super::trust::Trust;

records! {
    /// What the operator signs. Whoever holds that envelope can enrol, so it travels only in a seal.
    pub(crate) struct Ticket {
        pub(crate) account: String,
        /// A restore raises this, which voids the tickets from before it.
        pub(crate) epoch: u64,
        pub(crate) secret: Zeroizing<[u8; 32]>,
    }
}

messages!(Ticket = LOGIN_TICKET);

/// The operator's permission for one device to join one account, within an hour. It holds the server's
/// public keys, so the device needs only the server's URL besides.
///
/// Send it as the bytes of [`Stored::to_bytes`], and privately, since whoever holds it can use it.
pub struct Invitation {
    pub(crate) trust: Trust,
    pub(crate) modality: Modality,
    pub(crate) threshold: Threshold,
    pub(crate) ticket: Envelope,
    account: String,
    issued: u64,
}

impl Invitation {
    pub(crate) fn new(
        trust: Trust,
        modality: Modality,
        threshold: Threshold,
        ticket: Envelope,
    ) -> Result<Self, Error> {
        let (Ticket { account, .. }, issued) =
            Ticket::open(&ticket, trust.deployment, &trust.operator)
                .map_err(|_| Error::invalid("the invitation is not signed by its operator"))?;
        Ok(Self { trust, modality, threshold, ticket, account, issued })
    }

    /// The account that the device joins.
    pub fn account(&self) -> &str {
        &self.account
    }

    /// The kind of capture that the deployment takes.
    pub fn modality(&self) -> &Modality {
        &self.modality
    }

    /// The last time at which it works, in seconds since 1970.
    pub fn expires(&self) -> u64 {
        self.issued.saturating_add(INVITATION_LIFE)
    }
}

impl Stored for Invitation {
    const KIND: Kind = Kind::LOGIN_INVITATION;
    const MAX_BODY_LEN: u64 = 48 << 10;

    fn setup_id(&self) -> SetupId {
        self.trust.deployment
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.trust.write(body);
        self.modality.write(body);
        self.threshold.write(body);
        self.ticket.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        body.within(LIMITS, |it| {
            Self::new(Field::read(it)?, Field::read(it)?, Field::read(it)?, Field::read(it)?)
        })
    }
}

impl fmt::Debug for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Invitation").field("account", &self.account).finish_non_exhaustive()
    }
}

choice! {
    /// Why the server won't take an invitation.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum InvitationFault {
        /// Another device has used it.
        Used = 0,
        /// It is over an hour old, or the keys that it names no longer serve.
        Expired = 1,
        /// The server has been restored from a backup since it was made.
        Voided = 2,
        /// The account has all the devices that it may.
        AccountFull = 3,
    }
}

impl fmt::Display for InvitationFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Used => f.write_str("the invitation has been used: ask for another"),
            Self::Expired => f.write_str("the invitation has expired: ask for another"),
            Self::Voided => {
                f.write_str("a restore of the server voided the invitation: ask for another")
            }
            Self::AccountFull => write!(
                f,
                "an account may have {MAX_LIVE_DEVICES} devices, and {MAX_DEVICES} with its revoked \
                 ones: ask the operator to revoke one"
            ),
        }
    }
}
