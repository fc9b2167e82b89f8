//! How much memory a decoder may take.

pub(crate) use ::meter::peak;

/// What a decoder may hold for each byte of its input, the bytes that it encodes again included.
const FACTOR: usize = 16;
/// What it may hold beyond that, unless its entry in a table says more.
pub(crate) const ALLOWANCE: usize = 64 << 10;

#[track_caller]
pub(crate) fn check(held: usize, input_len: usize, allowance: usize) {
    assert!(held <= FACTOR * input_len + allowance, "{input_len} bytes of input took {held}");
}
