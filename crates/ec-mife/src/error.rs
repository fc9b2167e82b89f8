//! The error of a call that writes to the caller's storage.

use fe_core::Error;

/// Why a call that uses the caller's storage gave nothing out: it was refused with `R`, or the
/// storage failed with `E`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError<E, R = Error> {
    /// The call was refused.
    #[error(transparent)]
    Refused(#[from] R),
    /// The storage failed.
    #[error("the store failed: {0}")]
    Store(E),
}
