//! Function keys: Decrypt, and the proof of its result.

use std::fmt;

use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{Decrypt, Error, SetupId, Stored};

use super::{Ciphertext, Params, PublicKey};
use crate::secret::Secret;
use crate::{Proof, Solver, weights};

/// The key for one vector of weights. It holds the weights, and doesn't hide them.
#[derive(Clone)]
pub struct FunctionKey {
    pub(super) params: Params,
    pub(super) setup: SetupId,
    pub(super) weights: Vec<i64>,
    pub(super) secret: Secret,
}

impl FunctionKey {
    /// The parameters of its setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The weights that it opens.
    pub fn weights(&self) -> &[i64] {
        &self.weights
    }

    /// Decrypts with a solver that has its own table or limits.
    pub fn decrypt_using(&self, ciphertext: &Ciphertext, solver: &Solver) -> Result<i64, Error> {
        ciphertext.check(self.setup, &self.params, "key")?;
        let multiple =
            ciphertext.weighted_sum(&self.weights)? - self.secret.mask(&ciphertext.bases());
        let max_result =
            weights::max_result(self.params.bounds(), &self.weights) * ciphertext.terms;
        weights::logarithm(solver, &multiple, max_result)
    }

    /// Decrypts, and proves the result to anyone who has `public`. The proof verifies only with the
    /// same `context`, which can name its purpose or its audience.
    pub fn prove(
        &self,
        public: &PublicKey,
        ciphertext: &Ciphertext,
        context: &[u8],
    ) -> Result<(i64, Proof), Error> {
        self.setup.check(public.setup, "public key")?;
        let value = self.decrypt(ciphertext)?;
        let statement = public.statement(ciphertext, &self.weights, value, context);
        Ok((value, Proof::new(statement, &self.secret, &[ciphertext.bases()])))
    }
}

impl Decrypt for FunctionKey {
    type Ciphertext = Ciphertext;
    type Output = i64;

    fn decrypt(&self, ciphertext: &Ciphertext) -> Result<i64, Error> {
        self.decrypt_using(ciphertext, Solver::shared())
    }
}

impl Stored for FunctionKey {
    const KIND: Kind = Kind::MIFE_FUNCTION_KEY;
    const MAX_BODY_LEN: u64 = Params::MAX_BODY_LEN + Secret::LEN + 8 * Params::MAX_LENGTH as u64;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write_body(body);
        self.secret.write(body);
        weights::write(&self.weights, body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let (params, secret) = (Params::read_body(setup, body)?, Secret::read(body)?);
        Ok(Self { params, setup, weights: weights::read(params.bounds(), body)?, secret })
    }
}

impl fmt::Debug for FunctionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
