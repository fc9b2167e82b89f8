//! The modes in which one party encrypts the whole vector: U = rA, V = rB and Eᵢ = xᵢG + rPᵢ.

mod ciphertext;
mod function_key;
mod master_key;
mod params;
mod public_key;

pub use ciphertext::Ciphertext;
pub use function_key::FunctionKey;
pub use master_key::MasterKey;
pub use params::{Mode, Params};
pub use public_key::PublicKey;
