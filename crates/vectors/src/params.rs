//! What a setup serves.

use std::fmt;

use fe_core::Bounds;
use fe_core::stored::{Reader, Writer};
use zeroize::Zeroizing;

use crate::Error;
use crate::error::Short;
use crate::rounding::{MAX_STEPS, Rounding};

/// The most weights in one set of keys, and in a master key's record.
pub(crate) const MAX_WEIGHTS: usize = 1 << 24;
pub(crate) const MAX_KEYS_AT_ONCE: usize = 4096;
/// A key that hides its weights takes 96 bytes for each, where the others take 8.
const MAX_HIDDEN_WEIGHTS: usize = 1 << 20;
/// A result on the curve is found by a search, which by default reaches a little under 2^49.
const MAX_CURVE_RESULT: u64 = 1 << 48;

/// The encryption scheme that a setup uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// `rlwe-ipfe`: post-quantum, and fast for many rows, with a large public key.
    #[default]
    Lattice,
    /// `ec-mife`, in its adaptive mode: small keys, and much more time for each value.
    Curve,
    /// `fh-ipfe`, in its compact mode: keys hide their weights. It has no public key, so the master
    /// key encrypts, and it takes a pairing for each value.
    Hiding,
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lattice => "lattice",
            Self::Curve => "curve",
            Self::Hiding => "hiding",
        })
    }
}

/// The choices for a new setup. [`MasterKey::new`](crate::MasterKey::new) checks them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    length: usize,
    max_x: f64,
    max_y: f64,
    decimals: Option<u32>,
    pub(crate) max_keys: usize,
    scheme: Scheme,
}

impl Options {
    /// Asks for rows of `length` values, which can be at most 65,536. The data must lie within
    /// ±`max_x`, and the weights within ±`max_y`. Both must be whole numbers, unless you call
    /// [`Options::with_decimals`].
    pub fn new(length: usize, max_x: f64, max_y: f64) -> Self {
        let (max_keys, scheme) = (length.div_ceil(2), Scheme::default());
        Self { length, max_x, max_y, decimals: None, max_keys, scheme }
    }

    /// Allows fractions. Data and weights are rounded to this many decimals, from 0 to 9, with halves
    /// going to the even neighbour.
    #[must_use]
    pub fn with_decimals(self, decimals: u32) -> Self {
        Self { decimals: Some(decimals), ..self }
    }

    /// Sets the budget of independent keys, which by default is half the length, rounded up. A
    /// budget of the length or more refuses nothing, except with [`Scheme::Hiding`], which counts
    /// every key.
    #[must_use]
    pub fn with_max_keys(self, max_keys: usize) -> Self {
        Self { max_keys, ..self }
    }

    /// Chooses the scheme, which by default is [`Scheme::Lattice`].
    #[must_use]
    pub fn with_scheme(self, scheme: Scheme) -> Self {
        Self { scheme, ..self }
    }
}

/// A setup's scheme, length, bounds and decimals. They are public, and are stored in each of its keys
/// and ciphertexts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Params {
    scheme: Scheme,
    pub(crate) data: Rounding,
    pub(crate) weights: Rounding,
    /// In steps, as the scheme has them.
    pub(crate) bounds: Bounds,
}

impl Params {
    pub(crate) const MAX_LENGTH: usize = 1 << 16;
    /// A result has twice as many, and 10^18 is exact in a float.
    const MAX_DECIMALS: u32 = 9;
    pub(crate) const STORED_LEN: u64 = 22;
    const NO_DECIMALS: u8 = u8::MAX;

    /// Checks the options, or gives the rule that they break.
    pub(crate) fn new(options: Options) -> Result<Self, String> {
        let Options { length, max_x, max_y, decimals, scheme, .. } = options;
        if !(1..=Self::MAX_LENGTH).contains(&length) {
            let most = Self::MAX_LENGTH;
            return Err(format!("the length is {length}, but must be from 1 to {most}"));
        }
        if let Some(decimals) = decimals.filter(|&decimals| decimals > Self::MAX_DECIMALS) {
            let most = Self::MAX_DECIMALS;
            return Err(format!("{decimals} decimals are too many: the most is {most}"));
        }
        let (data, weights) = (rounding("x", max_x, decimals)?, rounding("y", max_y, decimals)?);
        let too_large = |limit: &str| {
            format!(
                "a result could pass {limit} in units of its last decimal; \
                 use lower bounds or fewer decimals"
            )
        };
        let bounds = Bounds::new(length, data.max_steps(), weights.max_steps())
            .map_err(|_| too_large("2^62"))?;
        if scheme == Scheme::Curve && bounds.max_result() > MAX_CURVE_RESULT {
            return Err(too_large("the curve's limit of 2^48") + ", or the lattice");
        }
        if scheme == Scheme::Hiding && bounds.max_result() > fh_ipfe::Params::MAX_RESULT {
            return Err(too_large("the hiding scheme's limit of 2^48"));
        }
        Ok(Self { scheme, data, weights, bounds })
    }

    /// The scheme.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// The number of values in a row.
    pub fn length(&self) -> usize {
        self.bounds.length()
    }

    /// The largest magnitude of a value of the data.
    pub fn max_x(&self) -> f64 {
        self.data.bound()
    }

    /// The largest magnitude of a weight.
    pub fn max_y(&self) -> f64 {
        self.weights.bound()
    }

    /// The decimals that values are rounded to, or `None` if they must be whole numbers.
    pub fn decimals(&self) -> Option<u32> {
        self.data.decimals()
    }

    /// The decimals of a result, which are twice those of a value.
    pub fn result_decimals(&self) -> u32 {
        2 * self.decimals().unwrap_or(0)
    }

    /// The most rows of weights in one call of `key_gen`. It is 4,096, or fewer if the rows would
    /// hold more than 2^24 weights in all, or 2^20 with [`Scheme::Hiding`].
    pub fn max_keys_at_once(&self) -> usize {
        let weights = match self.scheme {
            Scheme::Lattice | Scheme::Curve => MAX_WEIGHTS,
            Scheme::Hiding => MAX_HIDDEN_WEIGHTS,
        };
        MAX_KEYS_AT_ONCE.min(weights / self.length())
    }

    /// Checks one row of weights as `key_gen` will, for a caller that reads them one by one.
    #[doc(hidden)] // For Keyhole's crates: no promise.
    pub fn check_weights(&self, row: u64, weights: &[f64]) -> Result<(), Error> {
        self.weights.round(row, weights, &mut Zeroizing::new(vec![0; self.length()]))
    }

    /// Passes if a scheme's own object, which was stored after these, has their bounds.
    pub(crate) fn check_bounds(&self, bounds: Bounds) -> Result<(), fe_core::Error> {
        if bounds == self.bounds {
            return Ok(());
        }
        Err(fe_core::Error::invalid("the scheme's bounds are not those of the setup"))
    }

    pub(crate) fn write(&self, body: &mut Writer<'_>) {
        body.u8(match self.scheme {
            Scheme::Lattice => 1,
            Scheme::Curve => 2,
            Scheme::Hiding => 3,
        });
        body.count(self.length());
        body.u8(self.decimals().map_or(Self::NO_DECIMALS, |decimals| decimals as u8));
        body.u64(self.max_x().to_bits());
        body.u64(self.max_y().to_bits());
    }

    pub(crate) fn read(body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let scheme = match body.u8()? {
            1 => Scheme::Lattice,
            2 => Scheme::Curve,
            3 => Scheme::Hiding,
            _ => return Err(fe_core::Error::invalid("the scheme is unknown, so upgrade Keyhole")),
        };
        let length = body.u32()? as usize;
        let decimals = Some(body.u8()?).filter(|&byte| byte != Self::NO_DECIMALS).map(u32::from);
        let (max_x, max_y) = (f64::from_bits(body.u64()?), f64::from_bits(body.u64()?));
        Self::new(Options { decimals, scheme, ..Options::new(length, max_x, max_y) })
            .map_err(|_| fe_core::Error::invalid("no setup has these bounds"))
    }
}

fn rounding(side: &str, bound: f64, decimals: Option<u32>) -> Result<Rounding, String> {
    let rounding = Rounding::new(bound, decimals);
    let rule = if !bound.is_finite() || bound <= 0.0 {
        "must be a number above 0"
    } else if decimals.is_none() && bound.fract() != 0.0 {
        "without decimals it must be a whole number"
    } else if rounding.max_steps() == 0 {
        "that rounds to 0; use more decimals"
    } else if rounding.max_steps() > MAX_STEPS {
        "must be at most 2^50 in units of its last decimal"
    } else {
        return Ok(rounding);
    };
    Err(format!("the bound on {side} is {}, but {rule}", Short(bound)))
}
