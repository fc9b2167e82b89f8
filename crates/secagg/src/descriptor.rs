//! The settings of a round, which every message of it is bound to.

use envelope::{Envelope, Route};
use fe_core::stored::{Field, Kind, Reader, encode, records};
use fe_core::{Error as CoreError, Stored};
use noise::gaussian::Gaussian;

use crate::mask::Packing;
use crate::messages::{EVERYONE, hash};
use crate::privacy::MAX_LENGTH_BOUND;
use crate::{Encoding, Error, Group, Identity, Submission};

/// The settings of one round of a [`Group`]. The aggregator makes it with [`Descriptor::new`], and
/// everyone else gets it with [`Descriptor::open`].
#[derive(Clone, Debug)]
pub struct Descriptor {
    group: Group,
    settings: Settings,
    pub(crate) packing: Packing,
    /// The hash of the settings.
    pub(crate) digest: [u8; 32],
}

records! {
    #[derive(Clone, Debug)]
    struct Settings {
        // It fixes the roster, the committee, the minimum and the budget.
        group: [u8; 32],
        number: u64,
        length: usize,
        encoding: Encoding,
        // Of each client's noise. It is sent, so that no two parties must agree on a logarithm.
        deviation: Option<u64>,
        model: [u8; 32],
    }
}

impl Descriptor {
    /// The most values in a vector.
    pub const MAX_LENGTH: usize = 1 << 26;

    /// Describes round `number`, for vectors of `length` values. Clients and members refuse a number
    /// that is not above that of their last round.
    ///
    /// `model` is the bytes of the model that the clients are to start from, or a hash of them. A
    /// client that was given another model can't be in this round's sum. If there is no model, the
    /// aggregator and the clients all pass an empty slice.
    ///
    /// # Errors
    ///
    /// If the length is out of range, or a sum could overflow. In a private group, also if the
    /// encoding has weights or a bound above 2^31, or if the budget's δ is too small for this length.
    pub fn new(
        group: &Group,
        number: u64,
        length: usize,
        encoding: Encoding,
        model: &[u8],
    ) -> Result<Self, Error> {
        let deviation = (group.privacy())
            .map(|privacy| privacy.budget.deviation(privacy.release(length, encoding.bound)))
            .transpose()?;
        let model = model_digest(model);
        Self::check(
            group,
            Settings { group: group.digest(), number, length, encoding, deviation, model },
        )
    }

    /// The descriptor in the aggregator's [announcement](crate::Aggregator::announcement), checked
    /// against the caller's own copy of the group.
    ///
    /// # Errors
    ///
    /// If it is forged, invalid or for another group. Retrying is safe.
    pub fn open(group: &Group, announcement: &[u8]) -> Result<Self, Error> {
        let message = Envelope::from_bytes(announcement)?;
        let verified = message.verify_archived(route(group), &group.aggregator().verifying);
        let verified = verified.map_err(|error| match error {
            envelope::Error::WrongDeployment => Error::OtherGroup,
            other => other.into(),
        })?;
        Self::check(group, Reader::parse(verified.body(), Settings::read)?)
    }

    /// The group whose round it is.
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// The round's number.
    pub fn number(&self) -> u64 {
        self.settings.number
    }

    /// The number of values in a vector.
    pub fn length(&self) -> usize {
        self.settings.length
    }

    /// Whether the values are integers or real numbers, and their limits.
    pub fn encoding(&self) -> Encoding {
        self.settings.encoding
    }

    /// The length in bytes of an honest client's submission in this round. A transport can refuse a
    /// longer one without reading it.
    pub fn submission_len(&self) -> usize {
        Submission::len_in(self)
    }

    /// In a private group, the standard deviation of the noise that each client adds to each value.
    /// The noise in a mean of n clients has this deviation divided by √n.
    pub fn noise_deviation(&self) -> Option<f64> {
        self.deviation().map(|deviation| deviation as f64 * self.encoding().unit())
    }

    /// The same, in the integers that are masked.
    pub(crate) fn deviation(&self) -> Option<u64> {
        self.settings.deviation
    }

    pub(crate) fn sampler(&self) -> Result<Option<Gaussian>, CoreError> {
        let invalid = CoreError::invalid("the deviation of the noise is not from 32 to 2^59");
        self.deviation().map(|deviation| Gaussian::new(deviation as f64).ok_or(invalid)).transpose()
    }

    pub(crate) fn check_model(&self, model: &[u8]) -> Result<(), Error> {
        if model_digest(model) == self.settings.model { Ok(()) } else { Err(Error::OtherModel) }
    }

    pub(crate) fn announce(&self, aggregator: &Identity) -> Result<Vec<u8>, Error> {
        let body = encode(|body| self.settings.write(body));
        Ok(aggregator.signing.sign(route(&self.group), self.number(), &body[..])?.to_bytes())
    }

    fn check(group: &Group, settings: Settings) -> Result<Self, Error> {
        let Settings { length, encoding, deviation, .. } = settings;
        if settings.group != group.digest() || deviation.is_some() != group.privacy().is_some() {
            return Err(Error::OtherGroup);
        }
        CoreError::check_range("the length", length as u64, 1..=Self::MAX_LENGTH as u64)?;
        if deviation.is_some() {
            let name = "the bound in a private group";
            CoreError::check_range(name, encoding.bound, 1..=MAX_LENGTH_BOUND)?;
            if encoding.max_weight().is_some() {
                let reason = "a private group can't have weights, whose total would have no noise";
                return Err(Error::WrongEncoding { reason });
            }
        }
        // The sampler gives nothing beyond 10 deviations.
        let bound = deviation.unwrap_or(0).saturating_mul(10).saturating_add(encoding.bound);
        let descriptor = Self {
            group: group.clone(),
            packing: Packing::new(group.clients(), bound, length + encoding.weight_digits())?,
            digest: hash("descriptor", |body| settings.write(body)),
            settings,
        };
        descriptor.sampler()?;
        Ok(descriptor)
    }
}

fn route(group: &Group) -> Route {
    Route::new(Kind::SECAGG_ANNOUNCEMENT, group.setup_id(), group.aggregator().id(), EVERYONE)
}

fn model_digest(model: &[u8]) -> [u8; 32] {
    hash("model", |body| body.bytes(model))
}
