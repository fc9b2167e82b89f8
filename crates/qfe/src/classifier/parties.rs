//! All that a sender and a service each need, with no model at hand.

use std::ops::RangeInclusive;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Encrypt, SetupId, Stored};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::encoding::{Encoding, FeatureRange};
use super::model::logits;
use super::{ClassifierKey, InputError, Model};
use crate::{Ciphertext, Error, Input, MasterKey, PublicKey};

/// All that a sender needs: the public key, and the rule that rounds pixels or features to the
/// integers that it encrypts. It holds none of the model's weights, and no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SenderKey {
    public: PublicKey,
    encoding: Encoding,
}

impl SenderKey {
    /// The key for senders of `model`'s inputs.
    ///
    /// # Errors
    ///
    /// If `public` is not from a setup with [`Model::bounds`]. Retrying won't help.
    pub fn new(public: PublicKey, model: &Model) -> Result<Self, Error> {
        if public.params().bounds() != model.bounds() {
            return Err(Error::ForeignSetup { object: "public key" });
        }
        Ok(Self { public, encoding: model.encoding })
    }

    /// The number of pixels or features in an input.
    pub fn features(&self) -> usize {
        self.encoding.features()
    }

    /// The range of a feature, if the model states one. Otherwise features run from 0 to 1.
    pub fn feature_range(&self) -> Option<RangeInclusive<f64>> {
        self.encoding.stated_range()
    }

    /// Builds the tables of [`PublicKey::prepare`]. That saves time if you encrypt more than once.
    pub fn prepare(&self) {
        self.public.prepare();
    }

    /// Encrypts an image, whose pixels run from 0 to 255. It rounds them as [`Model::input`] does.
    ///
    /// # Errors
    ///
    /// If the image has another number of pixels. Retrying won't help.
    pub fn encrypt_pixels<R: CryptoRng + ?Sized>(
        &self,
        pixels: &[u8],
        rng: &mut R,
    ) -> Result<Ciphertext, InputError> {
        self.encrypt(self.encoding.pixels(pixels)?, rng)
    }

    /// Encrypts features in the model's own units. It rounds them as
    /// [`Model::input_from_features`] does.
    ///
    /// # Errors
    ///
    /// If there is another number of features, or one is outside the range. Retrying won't help.
    pub fn encrypt_features<R: CryptoRng + ?Sized>(
        &self,
        features: &[f64],
        rng: &mut R,
    ) -> Result<Ciphertext, InputError> {
        self.encrypt(self.encoding.values(features)?, rng)
    }

    fn encrypt<R: CryptoRng + ?Sized>(
        &self,
        vector: Vec<i64>,
        rng: &mut R,
    ) -> Result<Ciphertext, InputError> {
        Ok(self.public.encrypt(&Input::same(&Zeroizing::new(vector)), rng)?)
    }
}

impl Stored for SenderKey {
    const KIND: Kind = Kind::QFE_CLASSIFIER_PUBLIC;
    const MAX_BODY_LEN: u64 = PublicKey::MAX_BODY_LEN + 17;

    fn setup_id(&self) -> SetupId {
        self.public.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.bool(self.encoding.stated.is_some());
        if let Some(FeatureRange { min, max }) = self.encoding.stated {
            body.u64(min.to_bits());
            body.u64(max.to_bits());
        }
        self.public.write_body(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let mut stated = None;
        if body.bool()? {
            let range = FeatureRange::new(f64::from_bits(body.u64()?), f64::from_bits(body.u64()?));
            stated = Some(range.ok_or(Error::invalid("the features' range is empty or too wide"))?);
        }
        let public = PublicKey::read_body(setup, body)?;
        let bounds = public.params().bounds();
        let bound = bounds.max_input();
        if bounds.length() < 2 || bound != bounds.max_weight() || bound > Model::MAX_INPUT_BOUND {
            return Err(Error::invalid("the public key's bounds are not those of a model"));
        }
        Ok(Self { public, encoding: Encoding { bounds, stated } })
    }
}

/// All that a service needs: a [`ClassifierKey`], and the scale that turns its scores into
/// [logits](ServiceKey::logits). It is a secret.
#[derive(Clone, Debug)]
pub struct ServiceKey {
    key: ClassifierKey,
    score_unit: f64,
}

impl ServiceKey {
    /// Makes the key for `model`, from the master key of a setup with [`Model::bounds`].
    ///
    /// # Errors
    ///
    /// If the setup's length is not the model's, its bounds could overflow a score, or a float can't
    /// hold the model's logits. Retrying won't help.
    pub fn new(master: &MasterKey, model: &Model) -> Result<Self, Error> {
        let score_unit = check_unit(model.weights.score_unit)?;
        Ok(Self { key: ClassifierKey::new(master, model)?, score_unit })
    }

    /// The score of each class, exactly as [`Model::scores`] gives it.
    ///
    /// # Errors
    ///
    /// If the ciphertext is from another setup, or the search for a score gives up. Retrying is safe,
    /// but only a solver with higher limits can help: see [`ServiceKey::classifier_key`].
    pub fn scores(&self, ciphertext: &Ciphertext) -> Result<Vec<i64>, Error> {
        self.key.scores(ciphertext)
    }

    /// Converts `scores` to *logits*: the outputs of the model before it was rounded to integers,
    /// apart from the error of that rounding. It gives the same as [`Model::logits`].
    pub fn logits(&self, scores: &[i64]) -> Vec<f64> {
        logits(scores, self.score_unit)
    }

    /// The key inside. Use it to project and decrypt in separate steps, or with your own solver.
    pub fn classifier_key(&self) -> &ClassifierKey {
        &self.key
    }
}

/// Passes a unit under which every score has a finite logit, in the same order as the scores.
fn check_unit(unit: f64) -> Result<f64, Error> {
    if (1e-280..=1e280).contains(&unit) {
        Ok(unit)
    } else {
        Err(Error::CouldOverflow { reason: "the logits are too large or too small for a float" })
    }
}

impl Stored for ServiceKey {
    const KIND: Kind = Kind::QFE_CLASSIFIER_SCORER;
    const MAX_BODY_LEN: u64 = ClassifierKey::MAX_BODY_LEN + 8;

    fn setup_id(&self) -> SetupId {
        self.key.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.u64(self.score_unit.to_bits());
        self.key.write_body(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let score_unit = check_unit(f64::from_bits(body.u64()?))?;
        Ok(Self { key: ClassifierKey::read_body(setup, body)?, score_unit })
    }
}

#[cfg(feature = "serde")]
fe_core::serde_via_stored!(SenderKey, ServiceKey);
