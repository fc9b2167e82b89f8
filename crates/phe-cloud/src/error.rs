//! Why something failed.

use std::io;
use std::path::PathBuf;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an owner and the cloud can disagree about a stream's keys or grants.
pub(crate) const OUT_OF_STEP: &str = "this copy of the key file is out of date, \
    or the cloud has been restored from a backup and needs `Client::recover`";

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value or a size is out of range, a sum could overflow, or bytes are not a valid object.
    #[error(transparent)]
    Core(#[from] fe_core::Error),
    /// A signature or a seal is not what it should be.
    #[error(transparent)]
    Message(#[from] envelope::Error),
    /// The call breaks a rule, which the text names.
    #[error("{0}")]
    NotAllowed(String),
    /// The identity provider doesn't vouch for this name.
    #[error("the identity provider has no user {0:?}")]
    UnknownUser(String),
    /// The key file has no stream of this name.
    #[error("the key file has no stream {0:?}")]
    UnknownStream(String),
    /// The identity provider failed, or contradicts a key that the cloud gave.
    #[error("an identity can't be confirmed: {0}")]
    Identity(String),
    /// The cloud answered, and said no.
    #[error("the cloud refused: {reason}")]
    #[non_exhaustive]
    Refused {
        /// What sort of refusal it is.
        refusal: Refusal,
        /// The cloud's words.
        reason: String,
    },
    /// No answer came. The request may have taken effect, and repeating the call is safe.
    #[error("the cloud can't be reached: {0}")]
    Unreachable(String),
    /// The answer makes no sense.
    #[error("the cloud's reply is malformed: {0}")]
    BadReply(String),
    /// A file can't be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The server can't start, or its database failed.
    #[error("{0}")]
    Server(String),
    /// An export and its stream disagree about the readings of one time. See
    /// [`OnClash`](crate::OnClash).
    #[error("the stream has another value at time {time}")]
    #[non_exhaustive]
    Clash {
        /// The earliest such time.
        time: i64,
    },
}

/// The sorts of refusal. Each has an HTTP status of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The request is not well formed.
    Malformed,
    /// The signature is wrong, or the request is too old or a replay.
    Unauthenticated,
    /// The caller may not do this.
    Forbidden,
    /// There is no such stream, group or route.
    NotFound,
    /// The request took too long to arrive.
    TooSlow,
    /// The request contradicts what the cloud holds, as when it comes from an old copy of a key file,
    /// or the cloud has been restored from a backup.
    Conflict,
    /// A grant or a group has changed since the client last looked.
    Outdated,
    /// A size, or the work that a query needs, is past its limit.
    TooLarge,
    /// A sum would have more terms than its split leaves room for.
    Overflow,
    /// The database is busy or away. Try again.
    Unavailable,
    /// Anything else.
    Other,
}

const STATUSES: [(Refusal, u16); 10] = [
    (Refusal::Malformed, 400),
    (Refusal::Unauthenticated, 401),
    (Refusal::Forbidden, 403),
    (Refusal::NotFound, 404),
    (Refusal::TooSlow, 408),
    (Refusal::Conflict, 409),
    (Refusal::Outdated, 412),
    (Refusal::TooLarge, 413),
    (Refusal::Overflow, 422),
    (Refusal::Unavailable, 503),
];

impl Refusal {
    pub(crate) fn from_status(status: u16) -> Self {
        let known = STATUSES.iter().find(|known| known.1 == status);
        known.map_or(Self::Other, |known| known.0)
    }

    #[cfg(feature = "server")]
    pub(crate) fn status(self) -> u16 {
        let known = STATUSES.iter().find(|known| known.0 == self);
        known.map_or(500, |known| known.1)
    }

    pub(crate) fn because(self, reason: impl ToString) -> Error {
        Error::Refused { refusal: self, reason: reason.to_string() }
    }
}

impl Error {
    /// The sort of refusal, if the cloud refused.
    pub fn refusal(&self) -> Option<Refusal> {
        match self {
            Self::Refused { refusal, .. } => Some(*refusal),
            _ => None,
        }
    }

    /// Adds advice to a refusal, or to a failure to reach the cloud.
    pub(crate) fn noting(mut self, advice: String) -> Self {
        if let Self::Refused { reason: text, .. } | Self::Unreachable(text) = &mut self {
            *text = format!("{text}; {advice}");
        }
        self
    }

    pub(crate) fn not_allowed(rule: impl Into<String>) -> Self {
        Self::NotAllowed(rule.into())
    }

    pub(crate) fn bad_reply(fault: impl ToString) -> Self {
        Self::BadReply(fault.to_string())
    }
}
