//! Why a call was refused.

use std::{fmt, io};

use fe_core::ReadError;

/// Why a call was refused. Rows and columns are counted from 0.
///
/// An error about a value includes that value, so don't send the error to another party.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options are not valid, or ask for more than the scheme can do.
    #[error("{reason}")]
    #[non_exhaustive]
    BadOptions {
        /// The rule that they break.
        reason: String,
    },
    /// A row has the wrong number of values.
    #[error("row {row} has {found} values, but must have {expected}")]
    #[non_exhaustive]
    WrongLength {
        /// The row.
        row: u64,
        /// The setup's length.
        expected: usize,
        /// The row's length.
        found: usize,
    },
    /// A value is outside its bound, is NaN, or is a fraction where the setup has no decimals.
    #[error("row {row}, column {column}: {fault}")]
    #[non_exhaustive]
    BadValue {
        /// Its row.
        row: u64,
        /// Its column, which is the first one at fault.
        column: usize,
        /// The value, and the rule that it breaks.
        fault: ValueFault,
    },
    /// There is nothing to encrypt, or to make keys for.
    #[error("there are no rows")]
    NoRows,
    /// One call asked for too many keys.
    #[error("at most {limit} keys can be made at once; split the rows")]
    #[non_exhaustive]
    TooManyKeys {
        /// [`Params::max_keys_at_once`](crate::Params::max_keys_at_once).
        limit: usize,
    },
    /// The keys would exceed the budget, so none of them was made.
    #[error("row {row} would pass the budget of keys, which is {max_keys}, with {used} used")]
    #[non_exhaustive]
    OverBudget {
        /// The first row that doesn't fit.
        row: u64,
        /// How much of the budget was used before the call, and still is.
        used: usize,
        /// The budget.
        max_keys: usize,
    },
    /// The master key has no room to record more weights, so no key was made.
    #[error("at this length a master key can record at most {limit} independent keys")]
    #[non_exhaustive]
    MasterKeyFull {
        /// The most that it can record.
        limit: usize,
    },
    /// A setup that hides its weights was asked for a public key.
    #[error("the hiding scheme has no public key: its master key encrypts")]
    NoPublicKey,
    /// The master key of a setup that has a public key was asked to encrypt.
    #[error("expected a public key: a master key encrypts only in the hiding scheme")]
    NeedsPublicKey,
    /// The keys and the ciphertexts come from different setups.
    #[error("the key and the ciphertexts belong to different setups")]
    ForeignSetup,
    /// A stream of ciphertexts was cut, damaged, reordered or joined with another.
    #[error("after {rows} rows: {reason}")]
    #[non_exhaustive]
    BrokenStream {
        /// The rows that came before the fault.
        rows: u64,
        /// What is wrong.
        reason: String,
    },
    /// Stored bytes are not valid, or the scheme refused them.
    #[error(transparent)]
    Invalid(#[from] fe_core::Error),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Invalid(error) => Self::Invalid(error),
            ReadError::Io(error) => Self::Io(error),
            other => Self::Io(io::Error::other(other)),
        }
    }
}

/// What is wrong with a value.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueFault {
    /// It is NaN.
    #[error("the value is NaN")]
    NotANumber,
    /// It is too large, or infinite.
    #[error("{} is outside ±{}", Short(*value), Short(*bound))]
    #[non_exhaustive]
    OutOfBounds {
        /// The value.
        value: f64,
        /// The largest magnitude allowed.
        bound: f64,
    },
    /// It is a fraction, and the setup has no decimals.
    #[error("{} is not a whole number, and the setup has no decimals", Short(*value))]
    #[non_exhaustive]
    Fraction {
        /// The value.
        value: f64,
    },
}

/// Shows 1e300 as that, and not as 301 digits.
pub(crate) struct Short(pub(crate) f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{:?}", self.0).trim_end_matches(".0"))
    }
}
