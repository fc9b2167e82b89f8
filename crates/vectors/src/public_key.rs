//! The public key.

use std::fmt;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};
use rand_core::CryptoRng;

use crate::block::{MAX_CURVE_POINTS, MAX_LATTICE_VALUES, Rows};
use crate::{Params, Scheme};

/// The key with which anyone can encrypt rows.
///
/// With [`Scheme::Lattice`] it is large: 63 MB for 384 values within ±1, with three decimals.
#[derive(Clone)]
pub struct PublicKey {
    params: Params,
    key: Public,
}

#[derive(Clone)]
pub(crate) enum Public {
    Lattice(rlwe_ipfe::PublicKey),
    Curve(ec_mife::PublicKey),
}

impl PublicKey {
    pub(crate) fn new(params: Params, key: Public) -> Self {
        Self { params, key }
    }

    /// The setup's scheme, length, bounds and decimals.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// How many rows make a full block.
    pub(crate) fn block_rows(&self) -> usize {
        let length = self.params.length();
        match &self.key {
            // The lattice works on a power of two of slots, however many are filled.
            Public::Lattice(key) => {
                key.params().degree().min(8192).min(1 << (MAX_LATTICE_VALUES / length).ilog2())
            }
            Public::Curve(_) => (MAX_CURVE_POINTS / (length + 2)).max(1),
        }
    }

    /// Encrypts at most a block of rows, which follow each other in `steps`.
    pub(crate) fn encrypt(&self, steps: &[i64], rng: &mut dyn CryptoRng) -> Result<Rows, Error> {
        let rows: Vec<_> = steps.chunks_exact(self.params.length()).collect();
        match &self.key {
            Public::Lattice(key) => key.encrypt_batch(&rows, rng).map(Rows::Lattice),
            Public::Curve(key) => key.encrypt_batch(&rows, rng).map(Rows::Curve),
        }
    }
}

impl Stored for PublicKey {
    const KIND: Kind = Kind::VECTORS_PUBLIC_KEY;
    const MAX_BODY_LEN: u64 = Params::STORED_LEN + rlwe_ipfe::PublicKey::MAX_BODY_LEN;

    fn setup_id(&self) -> SetupId {
        match &self.key {
            Public::Lattice(key) => key.setup_id(),
            Public::Curve(key) => key.setup_id(),
        }
    }

    fn body_len(&self) -> u64 {
        Params::STORED_LEN
            + match &self.key {
                Public::Lattice(key) => key.body_len(),
                Public::Curve(key) => key.body_len(),
            }
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write(body);
        match &self.key {
            Public::Lattice(key) => key.write_body(body),
            Public::Curve(key) => key.write_body(body),
        }
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let params = Params::read(body)?;
        let key = match params.scheme() {
            Scheme::Lattice => Public::Lattice(Stored::read_body(setup, body)?),
            Scheme::Curve => Public::Curve(Stored::read_body(setup, body)?),
            Scheme::Hiding => return Err(Error::invalid("the hiding scheme has no public key")),
        };
        params.check_bounds(match &key {
            Public::Lattice(key) => key.params().bounds(),
            Public::Curve(key) => key.params().bounds(),
        })?;
        Ok(Self { params, key })
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicKey").field("setup", &self.setup_id()).finish_non_exhaustive()
    }
}
