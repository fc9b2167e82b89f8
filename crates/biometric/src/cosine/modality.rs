//! The kinds of capture, and the one kind that a deployment serves.

use std::fmt;

use fe_core::stored::{Field, Kind, Limits, Reader, Writer, stored};

use super::decision::Threshold;
use super::error::Error;
use super::shape::Shape;
use crate::template::capture::Template;
use crate::template::embedding::Embedding;
use crate::template::fixed::UNIT_BITS;

/// The longest mean, so that no unit vector is left with nothing when it is taken away.
const MAX_MEAN_NORM: i128 = (1 << UNIT_BITS) * 999 / 1000;

/// One reading of a person, to enrol or to log in with. It is wiped on drop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Capture {
    /// An iris code of 2048 to 32,768 bits, in at least 32 columns.
    Iris(Template),
    /// A model's output, as for a face.
    Embedding(Embedding),
}

impl Capture {
    /// The kind of capture that this is. For an embedding, the result has no mean.
    pub fn modality(&self) -> Modality {
        match self {
            Self::Iris(_) => Modality::iris(),
            Self::Embedding(embedding) => Modality { length: Some(embedding.length()), mean: None },
        }
    }
}

impl From<Template> for Capture {
    fn from(iris: Template) -> Self {
        Self::Iris(iris)
    }
}

impl From<Embedding> for Capture {
    fn from(embedding: Embedding) -> Self {
        Self::Embedding(embedding)
    }
}

/// The kind of capture that a deployment serves: irises, or embeddings of one length. The devices and
/// the server must agree on it, because a [`Threshold`] suits only one kind. It is not a secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Modality {
    /// An embedding's. Irises have none.
    length: Option<usize>,
    /// On the scale of a unit vector.
    pub(super) mean: Option<Vec<i32>>,
}

impl Modality {
    /// The longest stored body.
    pub(super) const MAX_LEN: usize = 6 + 4 * Embedding::MAX_LEN;

    /// Irises, in any layout. Each probe must have the layout of its enrolment's captures.
    pub fn iris() -> Self {
        Self { length: None, mean: None }
    }

    /// Embeddings of `length` numbers, from a model whose outputs average to about zero.
    ///
    /// # Errors
    ///
    /// [`Error::Core`], if `length` is not from 128 to 4096.
    pub fn embedding(length: usize) -> Result<Self, Error> {
        Shape::embedding(length)?;
        Ok(Self { length: Some(length), mean: None })
    }

    /// Embeddings from a model whose outputs all lean one way, so that the average face would match
    /// many people. The device subtracts `mean` from every capture, which removes that likeness.
    ///
    /// To get `mean`, scale many people's embeddings to length 1, and average them.
    ///
    /// # Errors
    ///
    /// [`Error::Core`], if `mean` doesn't have from 128 to 4096 numbers. [`Error::Mean`], if it is not
    /// finite or its norm is above 0.999.
    pub fn embedding_with_mean(mean: &[f64]) -> Result<Self, Error> {
        Shape::embedding(mean.len())?;
        let fixed = mean.iter().map(|value| (value * f64::from(1 << UNIT_BITS)).round() as i32);
        let fixed: Vec<i32> = fixed.collect();
        if mean.iter().any(|value| value.is_nan()) || !is_short(&fixed) {
            return Err(Error::Mean);
        }
        Ok(Self { length: Some(mean.len()), mean: Some(fixed) })
    }

    /// How many numbers an embedding has, or `None` for irises.
    pub fn embedding_length(&self) -> Option<usize> {
        self.length
    }

    /// [`Threshold::IRIS`] for irises. An embedding's threshold depends on its model, so it has none.
    pub fn default_threshold(&self) -> Option<Threshold> {
        self.length.is_none().then_some(Threshold::IRIS)
    }

    pub(super) fn has_shape(&self, shape: Shape) -> bool {
        match shape {
            Shape::Iris(_) => self.length.is_none(),
            Shape::Embedding(length) => self.length == Some(length),
        }
    }

    pub(super) fn check(&self, capture: &Capture) -> Result<(), Error> {
        let found = capture.modality();
        if found.length == self.length {
            return Ok(());
        }
        Err(Error::OtherModality { expected: self.to_string(), found: found.to_string() })
    }
}

fn is_short(mean: &[i32]) -> bool {
    mean.iter().map(|&value| i128::from(value).pow(2)).sum::<i128>() <= MAX_MEAN_NORM.pow(2)
}

impl Field for Modality {
    fn write(&self, body: &mut Writer<'_>) {
        self.length.write(body);
        if self.length.is_some() {
            body.bool(self.mean.is_some());
            self.mean.iter().flatten().for_each(|&value| body.i32(value));
        }
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let Some(length) = Field::read(body)? else { return Ok(Self::iris()) };
        Shape::embedding(length)?;
        let mean: Option<Vec<i32>> =
            body.bool()?.then(|| (0..length).map(|_| body.i32()).collect()).transpose()?;
        if mean.as_ref().is_some_and(|mean| !is_short(mean)) {
            return Err(fe_core::Error::invalid("the mean is too long"));
        }
        Ok(Self { length: Some(length), mean })
    }
}

stored!(Modality, Kind::COSINE_MODALITY, Modality::MAX_LEN, Limits::NONE);

impl fmt::Display for Modality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length {
            Some(length) => write!(f, "embeddings of {length} numbers"),
            None => f.write_str("irises"),
        }
    }
}

impl fmt::Debug for Modality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Modality({self}{})", if self.mean.is_some() { ", less a mean" } else { "" })
    }
}
