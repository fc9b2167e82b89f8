//! Devices, for the tests of the multi-client mode.

use std::convert::Infallible;

use ec_mife::multi_client::{Device, Epoch, Reading};
use ec_mife::{Bounds, SetupId};

pub(crate) const DEPLOYMENT: SetupId = SetupId::new([7; 16]);

pub(crate) fn epoch(number: u64, devices: usize) -> Epoch {
    Epoch::new(DEPLOYMENT, number, Bounds::new(devices, 1000, 100_000).unwrap()).unwrap()
}

pub(crate) fn saved(_: &Device) -> Result<(), Infallible> {
    Ok(())
}

/// The first devices each encrypt one of `values`.
pub(crate) fn readings(devices: &mut [Device], round: u64, values: &[i64]) -> Vec<Reading> {
    let encrypt =
        |(device, &value): (&mut Device, _)| device.encrypt(round, &[value], saved).unwrap();
    devices.iter_mut().zip(values).map(encrypt).collect()
}
