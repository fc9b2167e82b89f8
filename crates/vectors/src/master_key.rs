//! The master key, with the record of what it has served.

use std::fmt;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{SetupId, Stored};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::function_keys::Keys;
use crate::params::MAX_WEIGHTS;
use crate::public_key::Public;
use crate::{Error, FunctionKeys, Options, Params, PublicKey, Scheme, rank, rounding};

/// The secret that makes function keys. Whoever holds it can decrypt every value of the setup.
///
/// It has a budget of keys. It records the rounded weights for which it has made keys, and refuses
/// to let more than [`MasterKey::max_keys`] of them be linearly independent. With
/// [`Scheme::Hiding`] it records no weights, and counts every key instead.
///
/// The record is in memory, and stored bytes have only the record as it was when they were written.
/// So if the key must outlive its process, keep it in a `MasterFile`, which saves each change. The
/// key isn't `Clone`, since each copy would spend a budget of its own.
pub struct MasterKey {
    params: Params,
    max_keys: usize,
    /// Independent rows of weights, in steps, that span all that were served. Empty if the weights
    /// are secret.
    served: Vec<i64>,
    secret: Secret,
}

enum Secret {
    Lattice(rlwe_ipfe::MasterKey),
    Curve(ec_mife::MasterKey),
    Hiding { key: fh_ipfe::MasterKey, keys_made: usize },
}

impl MasterKey {
    /// Makes the master key of a fresh setup.
    ///
    /// # Errors
    ///
    /// [`Error::BadOptions`], which names the rule that the options break. Nothing is stored, so it
    /// is safe to try again with others.
    pub fn new<R: CryptoRng + ?Sized>(options: Options, rng: &mut R) -> Result<Self, Error> {
        let refuse = |reason: String| Error::BadOptions { reason };
        let (params, max_keys) = (Params::new(options).map_err(refuse)?, options.max_keys);
        fe_core::Error::check_range("the budget of keys", max_keys as u64, 1..=u32::MAX.into())
            .map_err(|error| refuse(error.to_string()))?;
        let secret = match params.scheme() {
            Scheme::Lattice => {
                rlwe_ipfe::Params::new(params.bounds).map(|p| Secret::Lattice(p.master_key(rng)))
            }
            Scheme::Curve => {
                ec_mife::Params::new(params.bounds).map(|p| Secret::Curve(p.master_key(rng)))
            }
            Scheme::Hiding => fh_ipfe::Params::new(params.bounds).map(|p| Secret::Hiding {
                key: fh_ipfe::MasterKey::generate(p, rng),
                keys_made: 0,
            }),
        };
        let secret = secret.map_err(|error| match params.decimals() {
            Some(1..) => {
                refuse(format!("{error}; each decimal makes both bounds ten times as large"))
            }
            _ => refuse(error.to_string()),
        })?;
        Ok(Self { params, max_keys, served: Vec::new(), secret })
    }

    /// The setup's scheme, length, bounds and decimals.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The budget of independent keys, or with [`Scheme::Hiding`] of all keys.
    pub fn max_keys(&self) -> usize {
        self.max_keys
    }

    /// How much of the budget is used.
    pub fn keys_used(&self) -> usize {
        match self.secret {
            Secret::Lattice(_) | Secret::Curve(_) => self.served.len() / self.params.length(),
            Secret::Hiding { keys_made, .. } => keys_made,
        }
    }

    /// The key that encrypts, if the scheme has no public one.
    pub(crate) fn hiding(&self) -> Option<&fh_ipfe::MasterKey> {
        match &self.secret {
            Secret::Lattice(_) | Secret::Curve(_) => None,
            Secret::Hiding { key, .. } => Some(key),
        }
    }

    /// Derives the public key, the same one each time.
    ///
    /// # Errors
    ///
    /// [`Error::NoPublicKey`] for [`Scheme::Hiding`], which encrypts with [`MasterKey::encryptor`].
    pub fn public_key(&self) -> Result<PublicKey, Error> {
        let key = match &self.secret {
            Secret::Lattice(secret) => Public::Lattice(secret.public_key()),
            Secret::Curve(secret) => Public::Curve(secret.public_key()),
            Secret::Hiding { .. } => return Err(Error::NoPublicKey),
        };
        Ok(PublicKey::new(self.params, key))
    }

    /// Makes a key for each row of weights, and counts them against the budget. A row that is a
    /// linear combination of earlier ones, such as a repeat, reveals nothing new and is free. With
    /// [`Scheme::Hiding`] every row costs one key.
    ///
    /// # Errors
    ///
    /// - [`Error::WrongLength`] or [`Error::BadValue`], if a row is not valid.
    /// - [`Error::NoRows`] or [`Error::TooManyKeys`], if there are no rows or too many for one call.
    /// - [`Error::OverBudget`] or [`Error::MasterKeyFull`], if the master key may make no more.
    ///
    /// After any error no key is made and nothing is counted, so trying again is safe.
    pub fn key_gen<R: CryptoRng + ?Sized>(
        &mut self,
        weights: &[impl AsRef<[f64]>],
        rng: &mut R,
    ) -> Result<FunctionKeys, Error> {
        self.serve(&weights.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &mut &mut *rng)
    }

    fn serve(
        &mut self,
        weights: &[&[f64]],
        rng: &mut dyn CryptoRng,
    ) -> Result<FunctionKeys, Error> {
        let (length, limit) = (self.params.length(), self.params.max_keys_at_once());
        match weights.len() {
            0 => return Err(Error::NoRows),
            rows if rows > limit => return Err(Error::TooManyKeys { limit }),
            _ => {}
        }
        let mut steps = Zeroizing::new(vec![0; weights.len() * length]);
        for (row, (y, steps)) in (0..).zip(weights.iter().zip(steps.chunks_exact_mut(length))) {
            self.params.weights.round(row, y, steps)?;
        }
        let rows: Vec<&[i64]> = steps.chunks_exact(length).collect();
        let served = self.served_with(&rows, rng)?;
        let keys = match &mut self.secret {
            Secret::Lattice(secret) => Keys::Lattice(secret.key_gen_batch(&rows)?),
            Secret::Curve(secret) => Keys::Curve(secret.key_gen_batch(&rows)?),
            Secret::Hiding { key, keys_made } => {
                let keys = key.key_gen_batch(&rows, rng)?;
                *keys_made += keys.len();
                Keys::Hiding(keys)
            }
        };
        self.served = served;
        Ok(FunctionKeys::new(self.params, self.setup_id(), self.max_error(weights, &rows), keys))
    }

    /// The bound that goes into the keys for `weights`, which were rounded to `rows`.
    fn max_error(&self, weights: &[&[f64]], rows: &[&[i64]]) -> f64 {
        let params = &self.params;
        if params.scheme() == Scheme::Hiding {
            return rounding::max_error_of_any(&params.data, &params.weights, params.length());
        }
        let errors =
            weights.iter().zip(rows).map(|(y, row)| rounding::max_error(&params.data, y, row));
        errors.fold(0.0, f64::max)
    }

    /// The record as it would be after serving `rows`, if the budget allows them.
    fn served_with(&self, rows: &[&[i64]], rng: &mut dyn CryptoRng) -> Result<Vec<i64>, Error> {
        let (length, used, max_keys) = (self.params.length(), self.keys_used(), self.max_keys);
        if self.params.scheme() == Scheme::Hiding {
            return match max_keys - used {
                left if left < rows.len() => {
                    Err(Error::OverBudget { row: left as u64, used, max_keys })
                }
                _ => Ok(Vec::new()),
            };
        }
        let limit = MAX_WEIGHTS / length;
        let all: Vec<&[i64]> = self.served.chunks_exact(length).chain(rows.to_vec()).collect();
        let basis = rank::independent(&all, max_keys.min(limit) + 1, rng.next_u32())
            .ok_or(fe_core::Error::NotIssued { reason: "no prime gives the weights' rank" })?;
        if let Some(index) = basis.get(max_keys) {
            return Err(Error::OverBudget { row: (index - used) as u64, used, max_keys });
        }
        if basis.len() > limit {
            return Err(Error::MasterKeyFull { limit });
        }
        Ok(basis.into_iter().flat_map(|index| all[index]).copied().collect())
    }
}

impl Stored for MasterKey {
    const KIND: Kind = Kind::VECTORS_MASTER_KEY;
    // The lattice's master key is the longest.
    const MAX_BODY_LEN: u64 =
        Params::STORED_LEN + rlwe_ipfe::MasterKey::MAX_BODY_LEN + 8 + 8 * MAX_WEIGHTS as u64;

    fn setup_id(&self) -> SetupId {
        match &self.secret {
            Secret::Lattice(secret) => secret.setup_id(),
            Secret::Curve(secret) => secret.setup_id(),
            Secret::Hiding { key, .. } => key.setup_id(),
        }
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write(body);
        match &self.secret {
            Secret::Lattice(secret) => secret.write_body(body),
            Secret::Curve(secret) => secret.write_body(body),
            Secret::Hiding { key, .. } => key.write_body(body),
        }
        body.count(self.max_keys);
        body.count(self.keys_used());
        for row in self.served.chunks_exact(self.params.length()) {
            body.bytes(row.iter().map(|w| w.to_le_bytes()).collect::<Vec<_>>().as_flattened());
        }
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let params = Params::read(body)?;
        let mut secret = match params.scheme() {
            Scheme::Lattice => Secret::Lattice(Stored::read_body(setup, body)?),
            Scheme::Curve => Secret::Curve(Stored::read_body(setup, body)?),
            Scheme::Hiding => Secret::Hiding { key: Stored::read_body(setup, body)?, keys_made: 0 },
        };
        params.check_bounds(match &secret {
            Secret::Lattice(secret) => secret.params().bounds(),
            Secret::Curve(secret) => secret.params().bounds(),
            Secret::Hiding { key, .. } => key.params().bounds(),
        })?;
        let (length, max_keys) = (params.length(), body.u32()? as usize);
        fe_core::Error::check_range("the budget of keys", max_keys as u64, 1..=u32::MAX.into())?;
        if let Secret::Hiding { keys_made, .. } = &mut secret {
            *keys_made = body.count("the number of keys used", max_keys, 0)?;
            return Ok(Self { params, max_keys, served: Vec::new(), secret });
        }
        let most = max_keys.min(length).min(MAX_WEIGHTS / length);
        let used = body.count("the number of keys used", most, 8 * length)?;
        // A row at a time, since a stream of a secret has no buffer.
        let (mut served, mut row) = (Vec::new(), vec![[0; 8]; length]);
        for _ in 0..used {
            body.fill(row.as_flattened_mut())?;
            served.extend(row.iter().copied().map(i64::from_le_bytes));
        }
        fe_core::check_entries("", &served, params.bounds.max_weight())
            .map_err(|_| fe_core::Error::invalid("a weight that was served is too large"))?;
        Ok(Self { params, max_keys, served, secret })
    }
}

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MasterKey").field("setup", &self.setup_id()).finish_non_exhaustive()
    }
}
