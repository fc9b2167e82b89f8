//! Sums over devices that each encrypt alone.
//!
//! This is the scheme of Chotard, Dufour Sans, Gay, Phan and Pointcheval, "Decentralized
//! Multi-Client Functional Encryption for Inner Product". Device i sends xᵢG + sᵢU + tᵢV, where U and
//! V are hashes of the round, so only readings of one round combine.
//!
//! [`Epoch`], [`Device`] and [`Reading`] need no allocator. The rest needs the feature `std`.

mod device;
mod epoch;
mod reading;

#[cfg(feature = "std")]
mod master_key;
#[cfg(feature = "std")]
mod roster;
#[cfg(feature = "std")]
mod round;
#[cfg(feature = "std")]
mod standing_key;
#[cfg(feature = "std")]
mod token;

pub use device::Device;
pub use epoch::Epoch;
pub use reading::Reading;
#[cfg(feature = "std")]
pub use {
    master_key::MasterKey, roster::Roster, round::Round, standing_key::StandingKey, token::Token,
};

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(
    Epoch,
    Device,
    Reading,
    MasterKey,
    Roster,
    StandingKey,
    Token
);
