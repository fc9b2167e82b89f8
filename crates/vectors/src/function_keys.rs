//! The keys for one or more rows of weights.

use std::fmt;

use ec_mife::FunctionKey as Curve;
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Bounds, Decrypt, SetupId, Stored};
use fh_ipfe::FunctionKey as Hiding;
use platform::parallel;
use rlwe_ipfe::FunctionKey as Lattice;
use zeroize::Zeroizing;

use crate::block::{Block, Rows};
use crate::params::{MAX_KEYS_AT_ONCE, MAX_WEIGHTS};
use crate::{Error, Params, Scheme};

/// The function keys for one or more rows of weights. Each reveals the inner product of its weights
/// with every encrypted vector of the setup.
///
/// Send them only to the party who may learn those results. That party can also read the weights,
/// except with [`Scheme::Hiding`].
#[derive(Clone)]
pub struct FunctionKeys {
    params: Params,
    setup: SetupId,
    max_error: f64,
    keys: Keys,
}

#[derive(Clone)]
pub(crate) enum Keys {
    Lattice(Vec<Lattice>),
    Curve(Vec<Curve>),
    Hiding(Vec<Hiding>),
}

impl FunctionKeys {
    pub(crate) fn new(params: Params, setup: SetupId, max_error: f64, keys: Keys) -> Self {
        Self { params, setup, max_error, keys }
    }

    /// The setup's scheme, length, bounds and decimals.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// How many keys there are: at least one.
    pub fn count(&self) -> usize {
        match &self.keys {
            Keys::Lattice(keys) => keys.len(),
            Keys::Curve(keys) => keys.len(),
            Keys::Hiding(keys) => keys.len(),
        }
    }

    /// The most that any result of these keys can differ from the exact inner product of the
    /// unrounded data and weights. It is 0 for a setup with no decimals. With [`Scheme::Hiding`] it
    /// is the worst case over all possible weights, so that it reveals nothing about the real ones.
    ///
    /// If the setup has decimals, the bound also covers what floats lose: in parsing the inputs from
    /// decimal text, and in [`Results::to_floats`](crate::Results::to_floats).
    pub fn max_error(&self) -> f64 {
        self.max_error
    }

    /// The result of each key for the block's first row, then for its second, and so on.
    pub(crate) fn open(&self, block: &Block) -> Result<Zeroizing<Vec<i64>>, Error> {
        if (block.setup, block.params) != (self.setup, self.params) {
            return Err(Error::ForeignSetup);
        }
        let count = self.count();
        let mut results = Zeroizing::new(vec![0; block.rows() * count]);
        match (&self.keys, &block.rows) {
            (Keys::Lattice(keys), Rows::Lattice(slots)) => {
                let columns = Zeroizing::new(slots.decrypt_with(keys)?);
                for (slot, row) in results.chunks_exact_mut(count).enumerate() {
                    row.iter_mut().zip(&*columns).for_each(|(result, key)| *result = key[slot]);
                }
            }
            (Keys::Curve(keys), Rows::Curve(rows)) => {
                // A few at a time, since with the wrong points every search runs to its end.
                let at_once = 16 * parallel::threads();
                for (first, results) in (0..).step_by(at_once).zip(results.chunks_mut(at_once)) {
                    let open = |place: usize| keys[place % count].decrypt(&rows[place / count]);
                    let found = parallel::map(results.len(), 1, |index| open(first + index));
                    for (result, found) in results.iter_mut().zip(found) {
                        *result = found?;
                    }
                }
            }
            (Keys::Hiding(keys), Rows::Hiding(packed)) => {
                // A key at a time, since a prepared one is over a hundred times its stored size.
                for (column, key) in keys.iter().enumerate() {
                    let scores = Zeroizing::new(key.decrypt_batch(packed)?);
                    let rows = results.chunks_exact_mut(count);
                    rows.zip(&*scores).for_each(|(row, &score)| row[column] = score);
                }
            }
            _ => return Err(Error::ForeignSetup),
        }
        Ok(results)
    }
}

impl Stored for FunctionKeys {
    const KIND: Kind = Kind::VECTORS_FUNCTION_KEYS;
    /// Beside its weights and its parameters, a key on the lattice has up to 32,768 coefficients.
    const MAX_BODY_LEN: u64 =
        Params::STORED_LEN + 12 + (8 * MAX_WEIGHTS + MAX_KEYS_AT_ONCE * (25 + (8 << 15))) as u64;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write(body);
        body.u64(self.max_error.to_bits());
        body.count(self.count());
        match &self.keys {
            Keys::Lattice(keys) => keys.iter().for_each(|key| key.write_body(body)),
            Keys::Curve(keys) => keys.iter().for_each(|key| key.write_body(body)),
            Keys::Hiding(keys) => keys.iter().for_each(|key| key.write_body(body)),
        }
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let (params, max_error) = (Params::read(body)?, f64::from_bits(body.u64()?));
        let exact = params.decimals().is_none();
        if !max_error.is_finite() || max_error.is_sign_negative() || exact != (max_error == 0.0) {
            return Err(fe_core::Error::invalid("the bound on the error is not valid"));
        }
        let keys = match params.scheme() {
            Scheme::Lattice => {
                Keys::Lattice(read_keys(&params, setup, body, Lattice::params, |p| p.bounds())?)
            }
            Scheme::Curve => {
                Keys::Curve(read_keys(&params, setup, body, Curve::params, |p| p.bounds())?)
            }
            Scheme::Hiding => {
                Keys::Hiding(read_keys(&params, setup, body, Hiding::params, |p| p.bounds())?)
            }
        };
        Ok(Self { params, setup, max_error, keys })
    }
}

/// Reads keys that all have the same parameters, since each other set would have its own tables.
fn read_keys<K: Stored, P: PartialEq>(
    params: &Params,
    setup: SetupId,
    body: &mut Reader<'_>,
    params_of: fn(&K) -> &P,
    bounds_of: fn(&P) -> Bounds,
) -> Result<Vec<K>, fe_core::Error> {
    let (count, most) = (body.u32()?.into(), params.max_keys_at_once() as u64);
    fe_core::Error::check_range("the number of keys", count, 1..=most)?;
    let mut keys = vec![K::read_body(setup, body)?];
    params.check_bounds(bounds_of(params_of(&keys[0])))?;
    for _ in 1..count {
        let key = K::read_body(setup, body)?;
        if params_of(&key) != params_of(&keys[0]) {
            return Err(fe_core::Error::invalid("the keys have different parameters"));
        }
        keys.push(key);
    }
    Ok(keys)
}

impl fmt::Debug for FunctionKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionKeys").field("setup", &self.setup).finish_non_exhaustive()
    }
}
