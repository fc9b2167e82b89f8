//! Function keys: Decrypt, and the search of many records.

use std::{fmt, slice};

use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Decrypt, Error, SetupId, Stored};
use platform::parallel;

use crate::points::{KeyPoints, WRONG_SHAPE};
use crate::{Ciphertext, Params, Solver};

/// How many ciphertexts each thread takes before their scores are sought. The search for a forged
/// one runs to its end, so this bounds the work that comes before the error.
const AT_ONCE: usize = 16;

/// The key that reveals each record's *score*: its inner product with one vector of weights.
///
/// It doesn't show the weights. It holds only the setup's parameters, and points that look random.
#[derive(Clone)]
pub struct FunctionKey {
    pub(crate) setup: SetupId,
    pub(crate) params: Params,
    pub(crate) points: KeyPoints,
}

impl FunctionKey {
    /// The parameters of its setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Computes and keeps the part of decryption that depends only on the key, so that later
    /// decryptions are faster. Calling it is optional.
    ///
    /// The key and its clones then share 13 KB for each of the points that its [`Mode`](crate::Mode)
    /// gives it. With AVX2 or AVX-512, a key of 16 points or more is faster unprepared, and for such
    /// a key this does nothing.
    pub fn prepare(&self) {
        self.points.prepare();
    }

    /// [`decrypt`](Decrypt::decrypt), with a solver that has its own table or limits.
    ///
    /// # Errors
    ///
    /// [`Error::BatchCiphertext`] if the ciphertext holds several records, and those of
    /// [`FunctionKey::decrypt_batch_using`]. Retrying is safe.
    pub fn decrypt_using(&self, ciphertext: &Ciphertext, solver: &Solver) -> Result<i64, Error> {
        self.check(ciphertext)?;
        if ciphertext.records > 1 {
            return Err(Error::BatchCiphertext { vectors: ciphertext.records });
        }
        Ok(self.decrypt_batch_using(slice::from_ref(ciphertext), solver)?[0])
    }

    /// Gives the score of every record in `ciphertexts`, in order. A packed ciphertext gives several.
    ///
    /// It shares the ciphertexts among the threads. Where that is faster, it also
    /// [prepares](FunctionKey::prepare) a copy of the key for this call, in at most 107 MB.
    ///
    /// # Errors
    ///
    /// [`Error::ForeignSetup`] for a ciphertext of another setup, and [`Error::NotInInterval`] for
    /// one that was changed so that its result is out of bounds. Retrying is safe. To find the
    /// ciphertext at fault, pass each one alone.
    pub fn decrypt_batch(&self, ciphertexts: &[Ciphertext]) -> Result<Vec<i64>, Error> {
        self.decrypt_batch_using(ciphertexts, Solver::shared())
    }

    /// [`FunctionKey::decrypt_batch`], with a solver that has its own table or limits.
    ///
    /// # Errors
    ///
    /// Those of [`FunctionKey::decrypt_batch`], or [`Error::SearchGaveUp`] at the solver's limit.
    /// Retrying is safe.
    pub fn decrypt_batch_using(
        &self,
        ciphertexts: &[Ciphertext],
        solver: &Solver,
    ) -> Result<Vec<i64>, Error> {
        ciphertexts.iter().try_for_each(|ciphertext| self.check(ciphertext))?;
        let prepared = self.points.for_search(ciphertexts.len());
        let (key, packing) = (prepared.as_ref().unwrap_or(&self.points), self.params.packing());

        let mut scores = Vec::with_capacity(ciphertexts.iter().map(Ciphertext::records).sum());
        for some in ciphertexts.chunks(AT_ONCE * parallel::threads()) {
            let points: Vec<_> = some.iter().map(|ciphertext| &ciphertext.points.0[..]).collect();
            let intervals = some.iter().map(|ciphertext| packing.interval(ciphertext.records));
            let searches: Vec<_> = key.pair_each(&points).into_iter().zip(intervals).collect();
            for (packed, ciphertext) in solver.inner().solve_batch(&searches)?.iter().zip(some) {
                scores.extend(packing.unpack(*packed, ciphertext.records));
            }
        }
        Ok(scores)
    }

    fn check(&self, ciphertext: &Ciphertext) -> Result<(), Error> {
        ciphertext.setup.check(self.setup, "key")?;
        let fits = ciphertext.points.0.len() == self.params.points()
            && ciphertext.records <= self.params.records_per_ciphertext();
        if fits { Ok(()) } else { Err(WRONG_SHAPE) }
    }
}

impl Decrypt for FunctionKey {
    type Ciphertext = Ciphertext;
    type Output = i64;

    /// Gives the score of a ciphertext that holds one record. For those of
    /// [`encrypt_batch`](crate::MasterKey::encrypt_batch), use [`FunctionKey::decrypt_batch`].
    ///
    /// # Errors
    ///
    /// [`Error::BatchCiphertext`] if the ciphertext holds several records, and those of
    /// [`FunctionKey::decrypt_batch`]. Retrying is safe.
    fn decrypt(&self, ciphertext: &Ciphertext) -> Result<i64, Error> {
        self.decrypt_using(ciphertext, Solver::shared())
    }
}

impl Stored for FunctionKey {
    const KIND: Kind = Kind::FH_FUNCTION_KEY;
    const MAX_BODY_LEN: u64 = (Params::MAX_LEN + KeyPoints::stored_len(Params::MAX_POINTS)) as u64;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn body_len(&self) -> u64 {
        self.params.body_len() + KeyPoints::stored_len(self.params.points()) as u64
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write(body);
        self.points.write(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let params = Params::read(body)?;
        Ok(Self { setup, params, points: KeyPoints::read(body, 1, params.points())? })
    }
}

impl fmt::Debug for FunctionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
