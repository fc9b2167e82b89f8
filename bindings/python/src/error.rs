//! Which subclass of `keyhole.Error` each of the crates' errors becomes.

use std::fmt::Display;
use std::io;
use std::path::Path;

use fe_core::{ReadError, StoreError};
use pyo3::{PyErr, import_exception};

import_exception!(keyhole._errors, BudgetError);
import_exception!(keyhole._errors, FileError);
import_exception!(keyhole._errors, InputError);
import_exception!(keyhole._errors, ProtocolError);
import_exception!(keyhole._errors, ServerError);

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    Budget(String),
    File(String),
    Input(String),
    Protocol(String),
    Server(String),
    Python(PyErr),
}

pub fn input(cause: impl Display) -> Error {
    Error::Input(cause.to_string())
}

/// For a step that takes another party's message. Malformed bytes are then that party's fault, and
/// not bad input of the caller's.
pub fn refused(error: impl Into<Error>) -> Error {
    match error.into() {
        Error::Input(text) => Error::Protocol(text),
        other => other,
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Budget(text) => BudgetError::new_err(text),
            Error::File(text) => FileError::new_err(text),
            Error::Input(text) => InputError::new_err(text),
            Error::Protocol(text) => ProtocolError::new_err(text),
            Error::Server(text) => ServerError::new_err(text),
            Error::Python(error) => error,
        }
    }
}

pub trait About<T> {
    /// Puts `subject`, such as a row, in front of the error's text.
    fn about(self, subject: impl Display) -> Result<T>;

    fn in_file(self, path: &Path) -> Result<T>
    where
        Self: Sized,
    {
        self.about(path.display())
    }
}

impl<T, E: Into<Error>> About<T> for std::result::Result<T, E> {
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| error.into().about(&subject))
    }
}

impl Error {
    fn about(mut self, subject: &dyn Display) -> Self {
        if let Self::Budget(text)
        | Self::File(text)
        | Self::Input(text)
        | Self::Protocol(text)
        | Self::Server(text) = &mut self
        {
            *text = format!("{subject}: {text}");
        }
        self
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::File(error.to_string())
    }
}

macro_rules! bad_input {
    ($($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                input(error)
            }
        }
    )*};
}

bad_input!(
    biometric::TemplateError,
    biometric::Error,
    biometric::cosine::Error,
    fe_core::Error,
    qfe::classifier::InputError,
    qfe::classifier::ModelError,
    secagg::BudgetError,
    std::net::AddrParseError
);

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Io(error) => error.into(),
            _ => input(error),
        }
    }
}

impl From<vectors::Error> for Error {
    fn from(error: vectors::Error) -> Self {
        use vectors::Error::*;
        match error {
            OverBudget { .. } | MasterKeyFull { .. } => Self::Budget(error.to_string()),
            Io(_) => Self::File(error.to_string()),
            _ => input(error),
        }
    }
}

impl From<login_service::Error> for Error {
    fn from(error: login_service::Error) -> Self {
        use login_service::Error::*;
        match error {
            Capture(_) | Core(_) | Invalid(_) => input(error),
            File { .. } => Self::File(error.to_string()),
            _ => Self::Server(error.to_string()),
        }
    }
}

impl From<phe_cloud::Error> for Error {
    fn from(error: phe_cloud::Error) -> Self {
        use phe_cloud::Error::*;
        let text = error.to_string().replace("`Client::recover`", "Client.recover()");
        match error {
            Refused { .. } | Unreachable(_) | BadReply(_) | Server(_) => Self::Server(text),
            File { .. } => Self::File(text),
            _ => Self::Input(text),
        }
    }
}

impl From<secagg::Error> for Error {
    fn from(error: secagg::Error) -> Self {
        use secagg::Error::*;
        match error {
            Budget(_) => Self::Budget(error.to_string()),
            Core(_)
            | CommitteeSize { .. }
            | RepeatedParty { .. }
            | BadClip { .. }
            | CouldOverflow { .. }
            | WrongEncoding { .. }
            | NotANumber { .. } => input(error),
            _ => Self::Protocol(error.to_string()),
        }
    }
}

impl From<StoreError<io::Error, secagg::Error>> for Error {
    fn from(error: StoreError<io::Error, secagg::Error>) -> Self {
        error.refusal().map_or_else(|error| Self::from(error).about(&"the ledger"), Self::from)
    }
}
