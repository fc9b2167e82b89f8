//! The coordinate fields of G1 and G2, behind one trait.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use blst::*;

/// Calls a `blst` function that writes its first argument whole, and gives that value.
macro_rules! returning {
    ($function:ident($($argument:expr),*)) => {{
        let mut output = MaybeUninit::uninit();
        // SAFETY: every argument is a plain value or a reference to the type that the function
        // takes, and it fills the output without reading it.
        unsafe {
            $function(output.as_mut_ptr(), $($argument),*);
            output.assume_init()
        }
    }};
}
pub(crate) use returning;

/// Fp or Fp2. Zero is the default. Only the comparison takes variable time.
pub trait Coordinate: Copy + Default + PartialEq + Send + Sync {
    fn add(&self, other: &Self) -> Self;
    fn sub(&self, other: &Self) -> Self;
    fn mul(&self, other: &Self) -> Self;
    fn square(&self) -> Self;
    fn invert(&self) -> Self;
    fn negated_if(&self, negate: bool) -> Self;
}

macro_rules! coordinate {
    ($field:ty: $add:ident, $sub:ident, $mul:ident, $square:ident, $invert:ident, $negate:ident) => {
        impl Coordinate for $field {
            #[inline]
            fn add(&self, other: &Self) -> Self {
                returning!($add(self, other))
            }

            #[inline]
            fn sub(&self, other: &Self) -> Self {
                returning!($sub(self, other))
            }

            #[inline]
            fn mul(&self, other: &Self) -> Self {
                returning!($mul(self, other))
            }

            #[inline]
            fn square(&self) -> Self {
                returning!($square(self))
            }

            #[inline]
            fn invert(&self) -> Self {
                returning!($invert(self))
            }

            #[inline]
            fn negated_if(&self, negate: bool) -> Self {
                returning!($negate(self, negate))
            }
        }
    };
}

coordinate!(blst_fp: blst_fp_add, blst_fp_sub, blst_fp_mul, blst_fp_sqr, blst_fp_inverse, blst_fp_cneg);
coordinate!(blst_fp2: blst_fp2_add, blst_fp2_sub, blst_fp2_mul, blst_fp2_sqr, blst_fp2_inverse, blst_fp2_cneg);
