//! What the parties of one epoch agree on before there are keys.

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Bounds, Error, SetupId, Stored};

use crate::group::Bases;
use crate::hash::Hash;

/// The public settings of one set of devices and keys. To add a device, or to revoke a device or
/// a standing key, start an epoch with a new number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch {
    deployment: SetupId,
    number: u64,
    bounds: Bounds,
    components: u8,
    scale: u64,
    /// A hash of all the above.
    id: SetupId,
}

impl Epoch {
    /// The most devices.
    pub const MAX_DEVICES: usize = 1 << 17;
    /// The most values in one reading.
    pub const MAX_COMPONENTS: usize = 8;

    /// Epoch `number` of a `deployment`, which is any id of your choice, such as a random one. The
    /// length in `bounds` is the number of devices. Each reading is one value, at scale 1.
    pub fn new(deployment: SetupId, number: u64, bounds: Bounds) -> Result<Self, Error> {
        let devices = bounds.length() as u64;
        Error::check_range("the number of devices", devices, 1..=Self::MAX_DEVICES as u64)?;
        Ok(Self { deployment, number, bounds, components: 1, scale: 1, id: SetupId::NONE }
            .identified())
    }

    /// Makes each reading so many values, such as a temperature and a humidity. Each is summed
    /// separately, under the same weights.
    pub fn with_components(self, components: usize) -> Result<Self, Error> {
        Ok(Self { components: check_components(components)?, ..self }.identified())
    }

    /// States that values count steps of 1/`scale` of their unit. Nothing is converted, but a
    /// device that was given another scale is in another epoch, and its readings are refused.
    pub fn with_scale(self, scale: u64) -> Result<Self, Error> {
        Error::check_range("the scale", scale, 1..=u64::MAX)?;
        Ok(Self { scale, ..self }.identified())
    }

    /// The deployment that it is an epoch of.
    pub fn deployment(&self) -> SetupId {
        self.deployment
    }

    /// Its number in the deployment.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The number of devices, and the largest value and weight.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The number of devices.
    pub fn devices(&self) -> usize {
        self.bounds.length()
    }

    /// The number of values in each reading.
    pub fn components(&self) -> usize {
        self.components.into()
    }

    /// The number of steps in each unit.
    pub fn scale(&self) -> u64 {
        self.scale
    }

    fn identified(mut self) -> Self {
        let hash = self.hash("epoch").number(self.devices() as u64);
        let hash = hash.number(self.bounds.max_input()).number(self.bounds.max_weight());
        self.id = SetupId::new(hash.number(self.components.into()).number(self.scale).digest());
        self
    }

    fn hash(&self, domain: &str) -> Hash {
        Hash::new(domain).bytes(self.deployment.as_bytes()).number(self.number)
    }

    /// The U and V of one label.
    #[inline(never)]
    pub(crate) fn bases(&self, round: u64, component: usize) -> Bases {
        let point =
            |side| self.hash("label").number(round).number(component as u64).number(side).point();
        [point(0), point(1)]
    }

    pub(crate) fn check_device(&self, device: usize) -> Result<usize, Error> {
        match self.devices() {
            devices if device >= devices => Err(Error::UnknownDevice { device, devices }),
            _ => Ok(device),
        }
    }
}

pub(super) fn check_components(components: usize) -> Result<u8, Error> {
    let most = Epoch::MAX_COMPONENTS as u64;
    Error::check_range("the number of components", components as u64, 1..=most)?;
    Ok(components as u8)
}

impl Stored for Epoch {
    const KIND: Kind = Kind::MIFE_EPOCH;
    const MAX_BODY_LEN: u64 = 16 + 8 + 20 + 1 + 8;

    fn setup_id(&self) -> SetupId {
        self.id
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.bytes(self.deployment.as_bytes());
        body.u64(self.number);
        self.bounds.write(body);
        body.u8(self.components);
        body.u64(self.scale);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Self::new(SetupId::new(body.array()?), body.u64()?, Bounds::read(body)?)?
            .with_components(body.u8()?.into())?
            .with_scale(body.u64()?)
    }
}
