//! Why a step was refused. No error carries anything about a person.

use crate::error::TemplateError;

/// Why a step of the cosine login was refused. A probe that doesn't match is not an error, and nor is
/// an invalid proof: see [`Judgement`](super::Judgement).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bytes are not a valid object, or a size is outside its range.
    #[error(transparent)]
    Core(#[from] fe_core::Error),
    /// A capture is malformed, or its layout or version is not the enrolment's.
    #[error(transparent)]
    Template(#[from] TemplateError),
    /// The threshold is not from 0.01 to 0.99.
    #[error("the threshold is {0}, but must be from 0.01 to 0.99")]
    Threshold(f64),
    /// The mean is not finite, or is too long to be an average of vectors of length 1.
    #[error(
        "the mean must be finite and shorter than 1: scale each embedding to length 1, and then average them"
    )]
    Mean,
    /// The capture is not of the kind that the deployment serves.
    #[error("this login takes {expected}, and not {found}")]
    #[non_exhaustive]
    OtherModality {
        /// What the deployment serves.
        expected: String,
        /// What it was given.
        found: String,
    },
    /// Too much of an iris is masked.
    #[error("less than 20% of the iris is valid: capture it again")]
    TooFewValid,
    /// A capture for an enrolment couldn't log in against its own template: an iris is nearly blank,
    /// or a few entries hold most of an embedding's length.
    #[error(
        "it has too little detail to reach the threshold even against itself: capture it again"
    )]
    Featureless,
    /// A capture for an enrolment doesn't reach the threshold against the first.
    #[error("it doesn't match the first capture: enrol from captures of one eye or one person")]
    Mismatch,
    /// One of an enrolment's captures is at fault.
    #[error("capture {}: {cause}", index + 1)]
    #[non_exhaustive]
    Capture {
        /// Which one, from 0.
        index: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The proof's ciphertext doesn't have the hash that the device sent before the coin.
    #[error("the proof's ciphertext doesn't have the hash that the device sent first")]
    OtherCiphertext,
    /// The proof was made for an enrolment with another layout or length.
    #[error("the proof is for an enrolment with another layout or length")]
    OtherShape,
}

impl Error {
    pub(super) fn in_capture(self, index: usize) -> Self {
        Self::Capture { index, cause: Box::new(self) }
    }
}
