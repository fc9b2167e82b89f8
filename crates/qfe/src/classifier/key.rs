//! The key that opens a model's scores.

use std::fmt;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{KeyGen, SetupId, Stored, check_length};

use super::Model;
use crate::{Ciphertext, Error, Function, FunctionKey, MasterKey, Projection, Solver};

/// A secret that opens one model's scores, for every input encrypted under one setup.
///
/// It holds the model's projection and a function key for each class, so it is all that a
/// classifying party needs.
#[derive(Clone)]
pub struct ClassifierKey {
    setup: SetupId,
    projection: Projection,
    /// One for each class, in the setup that the projection leads to.
    keys: Vec<FunctionKey>,
}

impl ClassifierKey {
    /// Makes the key for `model`, from the master key of a setup with [`Model::bounds`].
    pub fn new(master: &MasterKey, model: &Model) -> Result<Self, Error> {
        check_length("the model's input", model.bounds().length(), master.length())?;
        // A bias is the weight of one more hidden value: the input's first entry, which is constant.
        let biased = model.output_bias().iter().any(|&bias| bias != 0);
        let mut constant = vec![0; master.length()];
        constant[0] = 1;
        let rows = model.projection().chain(biased.then_some(&constant[..]));
        let projection = Projection::new(&rows.collect::<Vec<_>>())?;
        let projected = master.project(&projection)?;
        let keys = model.output().zip(model.output_bias()).map(|(row, bias)| {
            let weights: Vec<i64> = row.iter().chain(biased.then_some(bias)).copied().collect();
            projected.key_gen(&Function::diagonal(&weights)?)
        });
        Ok(Self { setup: master.setup_id(), keys: keys.collect::<Result<_, _>>()?, projection })
    }

    /// The score of each class: [`project`](Self::project), and then [`decrypt`](Self::decrypt).
    pub fn scores(&self, ciphertext: &Ciphertext) -> Result<Vec<i64>, Error> {
        self.decrypt(&self.project(ciphertext)?)
    }

    /// Turns an encrypted input into its encrypted hidden values. This step uses no secret.
    pub fn project(&self, ciphertext: &Ciphertext) -> Result<Ciphertext, Error> {
        ciphertext.setup_id().check(self.setup, "key")?;
        ciphertext.project(&self.projection)
    }

    /// The score of each class, for a ciphertext that [`project`](Self::project) gave.
    pub fn decrypt(&self, projected: &Ciphertext) -> Result<Vec<i64>, Error> {
        self.decrypt_using(projected, Solver::shared())
    }

    /// [`decrypt`](Self::decrypt), with a solver that has its own table or limits. Scores that the
    /// shared solver gives up on need one.
    pub fn decrypt_using(
        &self,
        projected: &Ciphertext,
        solver: &Solver,
    ) -> Result<Vec<i64>, Error> {
        if projected.setup_id() == self.setup {
            return Err(Error::NotProjected);
        }
        projected.decrypt_using(&self.keys, solver)
    }
}

impl Stored for ClassifierKey {
    const KIND: Kind = Kind::QFE_CLASSIFIER_KEY;
    // A class's key takes 16 bytes for each hidden value, and a little more.
    const MAX_BODY_LEN: u64 = Projection::MAX_BODY_LEN + 17 * (Model::MAX_ROWS as u64).pow(2);

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.object(&self.projection);
        body.count(self.keys.len());
        self.keys.iter().for_each(|key| body.object(key));
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let projection: Projection = body.object()?;
        let classes = body.u32()?;
        Error::check_range("the number of classes", classes.into(), 1..=Model::MAX_ROWS as u64)?;
        let projected = projection.setup_id_after(setup);
        let mut keys = Vec::new();
        for _ in 0..classes {
            let key: FunctionKey = body.object()?;
            projected.check(key.setup_id(), "key for a class")?;
            keys.push(key);
        }
        Ok(Self { setup, projection, keys })
    }
}

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(ClassifierKey);

impl fmt::Debug for ClassifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClassifierKey")
            .field("setup", &self.setup)
            .field("classes", &self.keys.len())
            .finish_non_exhaustive()
    }
}
