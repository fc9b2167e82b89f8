//! Fields that several messages have.

use std::ops::RangeInclusive;

use fe_core::Error;
use fe_core::stored::{Reader, Writer};
use rand_core::CryptoRng;

pub(super) const NONCE_LEN: usize = 16;

pub(super) type Rounds = RangeInclusive<u64>;

pub(super) fn nonce<R: CryptoRng + ?Sized>(rng: &mut R) -> [u8; NONCE_LEN] {
    let mut nonce = [0; NONCE_LEN];
    rng.fill_bytes(&mut nonce);
    nonce
}

pub(super) fn check_rounds(rounds: &Rounds) -> Result<(), Error> {
    Error::check_range("the last round", *rounds.end(), *rounds.start()..=u64::MAX)
}

pub(super) fn write_rounds(rounds: &Rounds, body: &mut Writer<'_>) {
    body.u64(*rounds.start());
    body.u64(*rounds.end());
}

pub(super) fn read_rounds(body: &mut Reader<'_>) -> Result<Rounds, Error> {
    let rounds = body.u64()?..=body.u64()?;
    check_rounds(&rounds).map(|()| rounds)
}

pub(super) fn write_devices(devices: &[usize], body: &mut Writer<'_>) {
    body.count(devices.len());
    devices.iter().for_each(|&device| body.count(device));
}

/// Reads a rising list of indices below `devices`.
pub(super) fn read_devices(devices: usize, body: &mut Reader<'_>) -> Result<Vec<usize>, Error> {
    let list = (0..body.count("the number of devices", devices, 4)?)
        .map(|_| body.u32().map(|device| device as usize))
        .collect::<Result<Vec<_>, _>>()?;
    if !list.is_sorted_by(|a, b| a < b) || list.last() >= Some(&devices) {
        return Err(Error::invalid("a list of devices is out of order or out of range"));
    }
    Ok(list)
}
