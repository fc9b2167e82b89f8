//! Calls into `ntt` that can't fail.

/// Unwraps a call into `ntt`, whose lengths and moduli all come from checked parameters.
#[expect(clippy::expect_used, reason = "no input can make it fail")]
#[track_caller]
pub(crate) fn checked<T>(result: Result<T, ntt::Error>) -> T {
    result.expect("the parameters fix every length and modulus")
}
