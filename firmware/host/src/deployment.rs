//! Everyone but the devices: the owner, who makes their keys, the storage and an analyst.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use ec_mife::SetupId;
use ec_mife::multi_client::{Authority, Epoch, MemoryLedgerStore, Policy};
use ec_mife::prelude::*;
use ec_mife::protocol::{
    Analyst, Directory, Keys, MemoryReadingStore, Owner, Received, Request, SigningKey, Storage,
};

use crate::emulator::Board;

pub struct Deployment {
    owner: Owner,
    ledger: MemoryLedgerStore,
    storage: Storage,
    database: MemoryReadingStore,
    analyst: Analyst,
    weights: Vec<i64>,
}

impl Deployment {
    /// Makes every key, and programs a board for each device.
    pub fn new(firmware: &Path, bounds: Bounds) -> Result<(Self, Vec<Board>)> {
        let rng = &mut rand::rng();
        let (roster, master, devices) = Epoch::new(SetupId::random(rng), 1, bounds)?.setup(rng);
        let [owner_key, storage_key, analyst_key] = [(); 3].map(|()| SigningKey::generate(rng));

        let (mut boards, mut device_keys) = (Vec::new(), Vec::new());
        for device in devices {
            // Both secrets are dropped here. A second copy of `device` could use a round twice, and
            // whoever kept `key` could sign as the device.
            let (board, key) = (Board::new(firmware)?, SigningKey::generate(rng));
            board.program("device", &device)?;
            board.program("signing-key", &key)?;
            board.program("storage-key", &storage_key.verifying_key())?;
            boards.push(board);
            device_keys.push(key.verifying_key());
        }

        let directory = Directory::new(
            roster,
            owner_key.verifying_key(),
            storage_key.verifying_key(),
            device_keys,
        )?;
        let (authority, ledger) = Authority::new(master, Policy::new())?;
        let deployment = Self {
            owner: Owner::new(&directory, owner_key, authority, [analyst_key.verifying_key()])?,
            ledger: MemoryLedgerStore::new(ledger),
            storage: Storage::new(&directory, storage_key)?,
            database: MemoryReadingStore::new(),
            analyst: Analyst::new(&directory, analyst_key),
            weights: vec![1; boards.len()],
        };
        Ok((deployment, boards))
    }

    /// Storage checks a device's message and keeps it.
    pub fn receive(&self, m1: &[u8], now: u64) -> Result<Received> {
        Ok(self.storage.receive(m1, now, &self.database)?)
    }

    /// The analyst fetches the readings, checks their signatures, and decrypts each round's sum.
    pub fn sums(&self, rounds: RangeInclusive<u64>, now: u64) -> Result<Vec<(u64, i64)>> {
        let access = self.ask_owner(Request::access(&self.weights, rounds.clone()), now)?;
        let (m4, mut pending) =
            self.analyst.request_readings(&access, rounds, now, &mut rand::rng())?;
        let m5 = self.storage.answer(&m4, now, &self.database)?;
        let rounds = self.analyst.accept_readings(&mut pending, &m5, now)?;

        let missing = rounds.iter().map(|round| (round.number(), round.missing()));
        let tokens = self.ask_owner(Request::tokens(&self.weights, missing), now)?;
        (rounds.iter()).map(|round| Ok((round.number(), tokens.decrypt(round)?[0]))).collect()
    }

    fn ask_owner(&self, request: Request, now: u64) -> Result<Keys> {
        let rng = &mut rand::rng();
        let (m2, mut pending) = self.analyst.request_keys(request, now, rng)?;
        let m3 = self.owner.answer(&m2, now, &self.ledger, rng)?;
        Ok(self.analyst.accept_keys(&mut pending, &m3, now)?)
    }
}
