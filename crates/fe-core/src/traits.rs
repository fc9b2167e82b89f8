//! The four operations of functional encryption, each a capability of one type.

use rand_core::CryptoRng;

use crate::{Bounds, Error};
use sealed::Object;

/// Parameters that can make a pair of keys.
pub trait Setup {
    /// The key that encrypts.
    type PublicKey;
    /// The secret from which function keys are made. It opens everything.
    type MasterKey;

    /// Makes a fresh pair of keys.
    fn setup<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> (Self::PublicKey, Self::MasterKey);
}

/// A key that encrypts.
pub trait Encrypt {
    /// The data: `[i64]` for inner products.
    type Input: ?Sized;
    /// The encrypted data.
    type Ciphertext;

    /// Encrypts `input`, or says which entry breaks the setup's bounds.
    fn encrypt<R: CryptoRng + ?Sized>(
        &self,
        input: &Self::Input,
        rng: &mut R,
    ) -> Result<Self::Ciphertext, Error>;
}

/// A master key.
pub trait KeyGen {
    /// What describes a function: its weights, `[i64]`, for inner products.
    type Function: ?Sized;
    /// The key that opens that function.
    type FunctionKey;

    /// Makes the key for `function`. Keys combine: whoever holds several learns every linear
    /// combination of their functions.
    fn key_gen(&self, function: &Self::Function) -> Result<Self::FunctionKey, Error>;
}

/// The master key of a scheme whose function keys hide their functions.
///
/// Such a scheme has no public key. Someone who could encrypt would work out a key's function, by
/// decrypting inputs of their choice with it. So the master key implements [`Encrypt`] too.
pub trait HidingKeyGen {
    /// What describes a function: its weights, `[i64]`, for inner products.
    type Function: ?Sized;
    /// The key that opens that function, and doesn't show it.
    type FunctionKey;

    /// Makes a fresh key for `function`. Whoever holds several keys also learns every linear
    /// combination of their results.
    ///
    /// # Errors
    ///
    /// The function breaks the setup's bounds. Trying again is safe.
    fn key_gen<R: CryptoRng + ?Sized>(
        &self,
        function: &Self::Function,
        rng: &mut R,
    ) -> Result<Self::FunctionKey, Error>;
}

/// A function key.
pub trait Decrypt {
    /// The encrypted data.
    type Ciphertext;
    /// The function's value.
    type Output;

    /// Gives this key's function of the encrypted data.
    fn decrypt(&self, ciphertext: &Self::Ciphertext) -> Result<Self::Output, Error>;
}

mod sealed {
    pub trait Object: crate::Stored + Clone + core::fmt::Debug + Send + Sync + 'static {}

    impl<T: crate::Stored + Clone + core::fmt::Debug + Send + Sync + 'static> Object for T {}
}

/// The parameters of an inner-product scheme: the one bound that generic code needs.
///
/// They, the keys and the ciphertexts are all [`Stored`](crate::Stored), `Clone`, `Debug`, `Send`,
/// `Sync` and `'static`. So only Keyhole's schemes implement it.
pub trait InnerProduct:
    Object
    + Setup<
        PublicKey: Object + Encrypt<Input = [i64], Ciphertext = Self::Ciphertext>,
        MasterKey: Object + KeyGen<Function = [i64], FunctionKey = Self::FunctionKey>,
    >
{
    /// An encrypted vector.
    type Ciphertext: Object;
    /// The key for one vector of weights.
    type FunctionKey: Object + Decrypt<Ciphertext = Self::Ciphertext, Output = i64>;

    /// The scheme's default parameters for `bounds`.
    fn for_bounds(bounds: Bounds) -> Result<Self, Error>;
}
