//! The rows of a table, arranged as devices and rounds.

use std::collections::{BTreeMap, HashMap};

use ec_mife::multi_client::{Epoch, Ledger};
use ec_mife::{Bounds, Error};
use jiff::civil::{DateTime, date};

use crate::common::Result;
use crate::table::{Decimal, Reading};

/// The search that ends a decryption reaches a little further than this.
const MAX_SUM: u64 = 1 << 48;

pub(crate) struct Data {
    /// Each device's name, by index.
    pub(crate) names: Vec<String>,
    /// In order of time. A round's number is its place here.
    pub(crate) rounds: Vec<Round>,
    pub(crate) decimals: u32,
    pub(crate) bounds: Bounds,
}

pub(crate) struct Round {
    pub(crate) time: DateTime,
    /// By device, in units of 10^-decimals.
    pub(crate) values: BTreeMap<usize, i64>,
}

impl Data {
    pub(crate) fn new(rows: &[Reading], decimals: u32) -> Result<Self> {
        let (mut names, mut indices) = (Vec::new(), HashMap::new());
        let mut rounds = BTreeMap::<DateTime, BTreeMap<usize, (i64, u64)>>::new();
        for row in rows {
            let name = row.device.as_deref().unwrap_or_default();
            let device = *indices.entry(name).or_insert_with(|| {
                names.push(name.to_owned());
                names.len() - 1
            });
            let round = rounds.entry(row.time).or_default();
            let Some(value) = row.value else { continue };
            let (first, line) = *round.entry(device).or_insert((value, row.line));
            if first != value {
                let [first, value] =
                    [first, value].map(|units| Decimal::new(units.into(), decimals));
                return Err(format!(
                    "line {}: device {name:?} has two different readings at {}: {value} here, and {first} on line {line}",
                    row.line, row.time
                )
                .into());
            }
        }
        check_size(names.len(), rounds.len())?;
        let mut largest = 1;
        for (time, round) in &rounds {
            let mut total = 0u64;
            for &(value, line) in round.values() {
                largest = largest.max(value.unsigned_abs());
                total = total.saturating_add(value.unsigned_abs());
                if total > MAX_SUM {
                    let limit = Decimal::new(MAX_SUM.into(), decimals);
                    return Err(format!(
                        "line {line}: the sizes of the readings at {time} add up to more than {limit}, the limit with --decimals {decimals}"
                    )
                    .into());
                }
            }
        }
        let rounds = rounds.into_iter().map(|(time, round)| Round {
            time,
            values: round.into_iter().map(|(device, (value, _))| (device, value)).collect(),
        });
        Ok(Self {
            // The bound is public, so a real deployment takes it from the sensor's range.
            bounds: Bounds::new(names.len(), largest, 1)?,
            names,
            rounds: rounds.collect(),
            decimals,
        })
    }

    /// Seven step counters over a morning. Some are still on their chargers at first.
    pub(crate) fn demonstration(decimals: u32) -> Result<Self> {
        const STEPS: [&[i64]; 5] = [
            &[112, 0, 48],
            &[640, 385, 910, 77, 1204],
            &[1530, 822, 264, 1985, 410, 96, 733],
            &[208, 1174, 59, 340, 0, 1612, 487],
            &[95, 431, 2260, 518, 302, 149],
        ];
        let mut rows = Vec::new();
        for (hour, steps) in (6..).zip(STEPS) {
            for (name, count) in ('A'..).zip(steps) {
                rows.push(Reading {
                    line: rows.len() as u64 + 1,
                    device: Some(name.into()),
                    time: date(2024, 5, 6).at(hour, 0, 0, 0),
                    value: Some(count.saturating_mul(10i64.pow(decimals))),
                });
            }
        }
        Self::new(&rows, decimals)
    }

    pub(crate) fn readings(&self) -> usize {
        self.rounds.iter().map(|round| round.values.len()).sum()
    }
}

/// Refuses at once what the ledger might refuse after much work.
fn check_size(devices: usize, times: usize) -> Result<(), Error> {
    let check =
        |name, value: usize, most: usize| Error::check_range(name, value as u64, 1..=most as u64);
    check("the number of devices", devices, Epoch::MAX_DEVICES)?;
    let most = Ledger::MAX_ROUNDS.min(Ledger::MAX_ENTRIES / devices);
    check("the number of distinct times, for so many devices,", times, most)
}
