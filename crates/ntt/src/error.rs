//! Why a plan or its input was refused.

use crate::{Backend, Plan};

/// Why a plan or its input was refused. The input is then unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The degree is not a power of two, or is too large.
    #[error("the degree is {degree}, but must be a power of two up to {}", Plan::MAX_DEGREE)]
    BadDegree {
        /// The degree asked for.
        degree: usize,
    },
    /// The modulus has no transform of this degree.
    #[error("the modulus {modulus} is not a prime that is 1 modulo 2 × {degree}")]
    BadModulus {
        /// The modulus asked for.
        modulus: u32,
        /// The degree asked for.
        degree: usize,
    },
    /// The processor lacks the backend that was asked for by name.
    #[error("this processor doesn't have {backend}")]
    MissingBackend {
        /// The backend asked for.
        backend: Backend,
    },
    /// A slice has the wrong length.
    #[error("a slice has {found} values, but must have {expected}")]
    WrongLength {
        /// The length needed.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A number of samples doesn't divide the degree.
    #[error("{samples} samples can't be spaced evenly over {degree} coefficients")]
    BadSampleCount {
        /// The number asked for.
        samples: usize,
        /// The plan's degree.
        degree: usize,
    },
    /// A value that must be reduced is not.
    #[error("value {index} is not below the modulus {modulus}")]
    NotReduced {
        /// The first value at fault.
        index: usize,
        /// The plan's modulus.
        modulus: u32,
    },
}
