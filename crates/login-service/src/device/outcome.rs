//! How a login ends.

use std::fmt;

use zeroize::Zeroizing;

use crate::error::{Error, Result};
use crate::protocol::messages::Answer;

/// How a login ended. The server signed this answer, and its signature covers this login's request.
#[derive(Debug)]
#[non_exhaustive]
#[must_use]
pub enum Outcome {
    /// The capture matches.
    Accepted(Token),
    /// The capture doesn't match. That cost one of the account's five tries.
    Rejected,
    /// The account has no try left, until the operator unlocks it.
    Locked,
    /// The device can never log in again.
    Revoked,
    /// A device counts its logins, and the server has seen this count before. So the device was copied,
    /// or restored from a backup. Tell the user, since a thief may hold the copy.
    Copied,
    /// The device has had its logins for the day, or has left too many unfinished.
    #[non_exhaustive]
    Wait {
        /// How long until the device may begin another login.
        seconds: u64,
    },
}

impl Outcome {
    /// One word for a program to read: the variant's name in lower case.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Accepted(_) => "accepted",
            Self::Rejected => "rejected",
            Self::Locked => "locked",
            Self::Revoked => "revoked",
            Self::Copied => "copied",
            Self::Wait { .. } => "wait",
        }
    }

    /// The answers that either request of a login may get.
    pub(super) fn from_refusal(answer: &Answer) -> Result<Self> {
        match *answer {
            Answer::Locked => Ok(Self::Locked),
            Answer::Revoked => Ok(Self::Revoked),
            Answer::Copied => Ok(Self::Copied),
            Answer::Wait { seconds } => Ok(Self::Wait { seconds }),
            Answer::Closed => Err(Error::AttemptClosed),
            _ => Err(Error::unexpected_answer()),
        }
    }
}

/// A sentence for the user, which never holds the token.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Accepted(_) => "Accepted.",
            Self::Rejected => "Rejected: the capture doesn't match.",
            Self::Locked => {
                "The account is locked after five failures. Ask the operator to unlock it."
            }
            Self::Revoked => "This device is revoked. Ask the operator for a new invitation.",
            Self::Copied => {
                "This device was copied, or restored from a backup. Ask the operator to revoke it, \
                 and enrol again."
            }
            Self::Wait { seconds } => {
                let minutes = seconds.div_ceil(60);
                return write!(f, "This device has tried too often. Try again in {minutes} min.");
            }
        })
    }
}

/// A JSON Web Token that names the account. Whoever holds it has the session.
pub struct Token(pub(super) Zeroizing<String>);

impl Token {
    /// The token in its compact form, as for `Authorization: Bearer`.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}
