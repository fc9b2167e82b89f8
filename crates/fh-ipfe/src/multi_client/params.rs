//! Parameters.

use fe_core::stored::{Field, Reader, Writer};
use fe_core::{Bounds, Error};

use crate::layers::EXTRA_POINTS;

/// The number of clients, and the vectors that each of them encrypts. They are public.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    clients: usize,
    bounds: Bounds,
}

impl Params {
    /// The most clients.
    pub const MAX_CLIENTS: usize = 4096;
    /// The most entries in all the clients' vectors together.
    pub const MAX_ENTRIES: usize = 1 << 16;
    /// Of all the clients together.
    pub(super) const MAX_POINTS: usize = Self::MAX_ENTRIES + (1 + EXTRA_POINTS) * Self::MAX_CLIENTS;
    pub(super) const LEN: usize = 4 + 20;

    /// Parameters for two or more clients, each with vectors and weights within `bounds`.
    ///
    /// # Errors
    ///
    /// If there are too few clients, too many clients or entries, or the sum over all of them could
    /// exceed [`MAX_RESULT`](crate::Params::MAX_RESULT). Retrying won't help.
    pub fn new(clients: usize, bounds: Bounds) -> Result<Self, Error> {
        Error::check_range("the number of clients", clients as u64, 2..=Self::MAX_CLIENTS as u64)?;
        let entries = clients as u64 * bounds.length() as u64;
        Error::check_range("clients × length", entries, 2..=Self::MAX_ENTRIES as u64)?;
        if bounds.max_result().saturating_mul(clients as u64) > crate::Params::MAX_RESULT {
            let reason = "clients × length × largest |x| × largest |y| must be at most 2^48";
            return Err(Error::UnservedBounds { reason });
        }
        Ok(Self { clients, bounds })
    }

    /// The number of clients.
    pub fn clients(&self) -> usize {
        self.clients
    }

    /// The length of one client's vector, and the bounds on its entries and weights.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The largest magnitude of a sum over all the clients.
    pub fn max_result(&self) -> u64 {
        self.clients as u64 * self.bounds.max_result()
    }

    /// The entries of one client's vector, with the label's.
    pub(super) fn width(&self) -> usize {
        self.bounds.length() + 1
    }

    /// The points of one client's ciphertext, and of its part of a key.
    pub(super) fn points(&self) -> usize {
        self.width() + EXTRA_POINTS
    }
}

impl Field for Params {
    fn write(&self, body: &mut Writer<'_>) {
        body.count(self.clients);
        self.bounds.write(body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        Self::new(body.u32()? as usize, Bounds::read(body)?)
    }
}
