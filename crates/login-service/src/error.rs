//! Why a call failed.

use std::fmt::Display;
use std::path::PathBuf;

use crate::protocol::invitation::InvitationFault;

/// A result whose error is this crate's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const MAX_REASON_LEN: usize = 300;

/// Why a call failed. A login that the server turns down is no error, but an
/// [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A capture can't be used. That costs no try.
    #[error(transparent)]
    Capture(#[from] biometric::cosine::Error),
    /// Stored bytes are damaged, or hold another kind of object.
    #[error(transparent)]
    Core(#[from] fe_core::Error),
    /// An argument can't work, and the text says why.
    #[error("{0}")]
    Invalid(String),
    /// A file or folder can't be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// No answer came, or the server has a fault. Trying again is safe.
    #[error("can't reach the server: {0}")]
    Unreachable(String),
    /// This address has sent too many requests. Trying again later is safe.
    #[error("the server is limiting requests: {0}")]
    RateLimited(String),
    /// The server or a proxy refused the request, with an HTTP status and an unsigned reason.
    #[error("the server refused the request: {0}")]
    Refused(String),
    /// The server will never take this enrolment, so ask the operator for a new invitation.
    #[error("{0}")]
    Invitation(InvitationFault),
    /// This login took over 120 s, was replaced by a later one, or has had its verdict. Begin another.
    #[error("this login has expired, or another has replaced it: log in again")]
    AttemptClosed,
    /// The reply is not the server's answer to this request.
    #[error("the reply can't be trusted: {0}")]
    BadReply(String),
    /// The server can't start, or can't make a backup.
    #[error("{0}")]
    Server(String),
}

impl Error {
    /// Whether the server has signed that it will never enrol this device, which can then be
    /// deleted. After any other error the device may be enrolled, so keep it.
    pub fn ends_enrolment(&self) -> bool {
        matches!(self, Self::Invitation(_))
    }

    pub(crate) fn invalid(reason: impl Display) -> Self {
        Self::Invalid(reason.to_string())
    }

    pub(crate) fn bad_reply(fault: impl Display) -> Self {
        Self::BadReply(fault.to_string())
    }

    pub(crate) fn unexpected_answer() -> Self {
        Self::bad_reply("it answers another kind of request")
    }

    /// What a status other than 200 means. Anyone on the way may have written `body`.
    pub(crate) fn from_status(status: u16, body: &[u8]) -> Self {
        let text = String::from_utf8_lossy(&body[..body.len().min(MAX_REASON_LEN)]);
        let reason = match text.replace(char::is_control, " ").trim() {
            // A proxy's page of HTML says no more than its status.
            text if text.is_empty() || text.starts_with('<') => format!("HTTP {status}"),
            text => format!("{text} (HTTP {status})"),
        };
        match status {
            429 => Self::RateLimited(reason),
            408 | 500.. => Self::Unreachable(reason),
            _ => Self::Refused(reason),
        }
    }
}
