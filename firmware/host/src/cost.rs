//! What the firmware costs, against its budgets.

use std::fmt;

use anyhow::{Context, Result, ensure};
use elf::endian::LittleEndian;
use elf::{ElfBytes, abi};

use crate::emulator::Log;

const MAX_ENCRYPT_INSTRUCTIONS: u64 = 4_000_000;
const MAX_STACK_BYTES: u64 = 8 * 1024;
const MAX_FLASH_BYTES: u64 = 128 * 1024;

/// The bytes that a programmer would write to the chip: vectors, code, constants and initial data.
pub fn flash_bytes(firmware: &[u8]) -> Result<u64> {
    let file = ElfBytes::<LittleEndian>::minimal_parse(firmware)?;
    ensure!(file.ehdr.e_machine == abi::EM_ARM, "it is not built for Arm");
    let segments = file.segments().context("it is not linked")?.into_iter();
    let loaded = segments.filter(|segment| segment.p_type == abi::PT_LOAD);
    Ok(loaded.map(|segment| segment.p_filesz).sum())
}

/// The worst of every run.
pub struct Cost {
    encrypt: u64,
    sign: u64,
    stack: u64,
    flash: u64,
}

impl Cost {
    pub fn new(logs: &[Log], flash: u64) -> Result<Self> {
        let figures = |word: &str| {
            let figures = logs.iter().flat_map(|log| log.all(word)).map(str::parse);
            figures.collect::<Result<Vec<u64>, _>>()
        };
        let most = |word: &str| -> Result<u64> {
            let most = figures(word)?.into_iter().max();
            (most.filter(|&most| most > 0)).with_context(|| format!("no {word} were measured"))
        };
        // Keys and values differ from run to run, and the time must not. Refusals are far shorter.
        let longest = most("encrypt-ticks")?;
        for ticks in figures("encrypt-ticks")? {
            ensure!(
                ticks < longest / 10 || longest - ticks <= 1,
                "encrypting took {ticks} ticks and also {longest}, so its time may leak a secret"
            );
        }
        let (known, ticks) = (most("calibration-instructions")?, most("calibration-ticks")?);
        let instructions_in_tick = (known + ticks / 2) / ticks;
        ensure!(instructions_in_tick > 0, "the timer isn't counting instructions");
        Ok(Self {
            encrypt: longest * instructions_in_tick,
            sign: most("sign-ticks")? * instructions_in_tick,
            stack: most("stack-bytes")?,
            flash,
        })
    }

    pub fn check(&self) -> Result<()> {
        for (name, used, budget) in self.rows() {
            if let Some(budget) = budget {
                ensure!(used <= budget, "{name}: {used} is over the budget of {budget}");
            }
        }
        Ok(())
    }

    fn rows(&self) -> [(&str, u64, Option<u64>); 4] {
        [
            ("Instructions to encrypt and save", self.encrypt, Some(MAX_ENCRYPT_INSTRUCTIONS)),
            ("Instructions to sign", self.sign, None),
            ("Bytes of stack", self.stack, Some(MAX_STACK_BYTES)),
            ("Bytes of flash", self.flash, Some(MAX_FLASH_BYTES)),
        ]
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows().into_iter().try_for_each(|(name, used, budget)| {
            write!(f, "\n{name:<33}{used:>8}")?;
            budget.map_or(Ok(()), |budget| write!(f, " of {budget}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(encrypt_ticks: u64, stack: u64, flash: u64) -> Result<(), String> {
        let log = Log(format!(
            "calibration-ticks 25001\ncalibration-instructions 1000000\nencrypt-ticks 0\n\
             encrypt-ticks {encrypt_ticks}\nsign-ticks 9\nstack-bytes {stack}\n"
        ));
        let checked = Cost::new(&[log], flash).and_then(|cost| cost.check());
        checked.map_err(|error| error.to_string())
    }

    #[test]
    fn each_budget_fails_just_above_its_limit() {
        assert_eq!(check(100_000, 8192, 131_072), Ok(()));
        assert!(check(100_001, 8192, 131_072).is_err_and(|e| e.contains("encrypt")));
        assert!(check(100_000, 8193, 131_072).is_err_and(|e| e.contains("stack")));
        assert!(check(100_000, 8192, 131_073).is_err_and(|e| e.contains("flash")));
    }

    #[test]
    fn a_time_that_varies_is_an_error() {
        let log = Log("encrypt-ticks 90000\nencrypt-ticks 90002\n".into());
        assert!(Cost::new(&[log], 1).is_err_and(|e| e.to_string().contains("leak")));
    }

    #[test]
    fn a_timer_that_stands_still_is_an_error() {
        assert!(check(0, 1, 1).is_err_and(|e| e.contains("no encrypt-ticks")));
    }
}
