//! Why a request failed, and what its sender is told.

use std::fmt::Display;

use service::http;

use crate::error::{Error, Refusal};
use crate::protocol::limits::at_most;

pub(super) type Result<T, E = Failure> = std::result::Result<T, E>;

/// The database's failures are kept apart, since handlers act on some and no caller sees their type.
pub(super) enum Failure {
    Database(service::Error),
    Other(Error),
}

impl From<service::Error> for Failure {
    fn from(error: service::Error) -> Self {
        Self::Database(error)
    }
}

macro_rules! others {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::Other(error.into())
            }
        }
    )*};
}
others!(Error, fe_core::Error, envelope::Error);

impl Failure {
    pub(super) fn is_full_disk(&self) -> bool {
        matches!(self, Self::Database(service::Error::Full(_)))
    }

    /// What the client is told. The server's own troubles go only to the log.
    pub(super) fn explain(self) -> http::Refusal {
        let answer =
            |refusal: Refusal, why: &dyn Display| http::Refusal::new(refusal.status(), why);
        let error = match self {
            Self::Database(service::Error::Full(fault)) => {
                let reason = "the cloud's disk is full, so data can only be deleted";
                return answer(Refusal::Unavailable, &reason).logging(fault);
            }
            Self::Database(error) => to_public(error),
            Self::Other(error) => error,
        };
        match &error {
            Error::Refused { refusal, reason } => answer(*refusal, reason),
            Error::Core(fe_core::Error::CouldOverflow { .. }) => answer(Refusal::Overflow, &error),
            Error::Core(_) | Error::Message(_) => answer(Refusal::Malformed, &error),
            _ => http::Refusal::fault(error),
        }
    }
}

pub(super) fn to_public(error: service::Error) -> Error {
    match error {
        service::Error::File { path, cause } => Error::File { path, cause },
        service::Error::Busy => Refusal::Unavailable.because(error),
        _ => Error::Server(error.to_string()),
    }
}

pub(super) fn refuse(refusal: Refusal, reason: impl ToString) -> Failure {
    refusal.because(reason).into()
}

/// What the database holds is not what this server wrote.
pub(super) fn damaged(fault: impl Display) -> Failure {
    service::Error::damaged(fault).into()
}

pub(super) fn check_size(name: &'static str, found: usize, limit: usize) -> Result<()> {
    at_most(name, found, limit).map_err(|fault| refuse(Refusal::TooLarge, fault))
}
