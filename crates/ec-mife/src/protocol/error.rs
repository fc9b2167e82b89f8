//! Why a role refused. No error carries a reading or a key, so any can be sent to the other party.

use envelope::Id;

use crate::multi_client::Refusal;

/// Why a message was refused, or couldn't be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are malformed, or the scheme or the policy refused.
    #[error(transparent)]
    Core(#[from] fe_core::Error),
    /// A message is forged, stale, replayed or misdirected.
    #[error(transparent)]
    Message(#[from] envelope::Error),
    /// A device's m1 is forged, stale or misdirected, at storage or inside m5.
    #[error("the report of device {device} was refused: {cause}")]
    #[non_exhaustive]
    Report {
        /// The device that it should be from.
        device: usize,
        /// What is wrong with it.
        cause: envelope::Error,
    },
    /// A device signed a reading that bears another's index.
    #[error("device {device} signed a reading as device {claimed}")]
    #[non_exhaustive]
    WrongDevice {
        /// The signer.
        device: usize,
        /// The index in the reading.
        claimed: usize,
    },
    /// A device sent a second, different reading for a round. The first is kept.
    #[error("device {device} has already reported another reading for round {round}")]
    #[non_exhaustive]
    ConflictingReading {
        /// The device.
        device: usize,
        /// The round.
        round: u64,
    },
    /// The sender is not a device in the directory, or not an analyst that the owner serves.
    #[error("{id} is not a known {role}")]
    #[non_exhaustive]
    UnknownSender {
        /// The sender that the message names.
        id: Id,
        /// What it had to be.
        role: &'static str,
    },
    /// A role was given a signing key that is not the directory's.
    #[error("this signing key is not the {role}'s in the directory")]
    #[non_exhaustive]
    WrongKey {
        /// The role.
        role: &'static str,
    },
    /// The owner's grant doesn't allow a request for readings.
    #[error("the grant {reason}")]
    #[non_exhaustive]
    NotGranted {
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A reply is genuine, but not to this request.
    #[error("the reply answers another request")]
    WrongReply,
    /// The readings asked for don't fit one message.
    #[error(
        "the readings pass 64 MiB at round {round}: ask for the rounds before it, then the rest"
    )]
    #[non_exhaustive]
    TooManyReadings {
        /// The first round that doesn't fit.
        round: u64,
    },
    /// The owner was not asked for a key to this round.
    #[error("there is no key or token for round {round}")]
    #[non_exhaustive]
    NoKey {
        /// The round.
        round: u64,
    },
    /// A noisy token would have taken a device past its budget, so this holds [`Refusal::OverBudget`].
    /// A noisy token for too few devices is refused with [`Error::Core`], as an exact one is.
    #[error(transparent)]
    Budget(Refusal),
}
