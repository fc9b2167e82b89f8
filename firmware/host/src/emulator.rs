//! One emulated board: a folder that is its flash, and QEMU.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ec_mife::prelude::*;
use tempfile::TempDir;
use wait_timeout::ChildExt;

/// With `-icount`, the board's clock counts instructions, so every run gives the same figures.
const QEMU_FLAGS: &str = "-M mps2-an386 -display none -monitor none -serial none -nic none \
                          -icount shift=0 -semihosting-config enable=on,target=native";
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Board {
    firmware: PathBuf,
    flash: TempDir,
}

impl Board {
    pub fn new(firmware: &Path) -> Result<Self> {
        Ok(Self { firmware: firmware.canonicalize()?, flash: TempDir::new()? })
    }

    /// The file that stands for a slot of flash.
    pub fn slot(&self, name: &str) -> PathBuf {
        self.flash.path().join(name)
    }

    pub fn program(&self, slot: &str, object: &impl Stored) -> Result<()> {
        Ok(fs::write(self.slot(slot), object.to_bytes())?)
    }

    /// Resets the board at the time `now`, and runs it until it has taken each (time, value).
    pub fn run(&self, now: u64, samples: &[(u64, i64)]) -> Result<Log> {
        let mut recording = now.to_le_bytes().to_vec();
        for (time, value) in samples {
            recording.extend(time.to_le_bytes());
            recording.extend(value.to_le_bytes());
        }
        fs::write(self.slot("sensor"), recording)?;

        let (console, errors) = (self.slot("console"), self.slot("errors"));
        let mut qemu = Command::new("qemu-system-arm")
            .args(QEMU_FLAGS.split_whitespace())
            .arg("-kernel")
            .arg(&self.firmware)
            .current_dir(&self.flash)
            .stdin(Stdio::null())
            .stdout(File::create(&console)?)
            .stderr(File::create(&errors)?)
            .spawn()
            .context("starting qemu-system-arm, which must be installed")?;
        let Some(status) = qemu.wait_timeout(TIME_LIMIT)? else {
            qemu.kill()?;
            qemu.wait()?;
            bail!("the firmware was still running after {TIME_LIMIT:?}");
        };
        let log = Log(fs::read_to_string(console)?);
        if !status.success() && log.all("stopped").next().is_none() {
            bail!("QEMU ended with {status}: {}", fs::read_to_string(errors)?);
        }
        Ok(log)
    }
}

/// What the firmware printed. Each line is a word that says what it is, and then the rest.
pub struct Log(pub String);

impl Log {
    /// The rest of each line that starts with `word`.
    pub fn all(&self, word: &str) -> impl Iterator<Item = &str> {
        let lines = self.0.lines().filter_map(|line| line.split_once(' '));
        lines.filter(move |line| line.0 == word).map(|line| line.1)
    }

    pub fn messages(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.all("m1").map(hex::decode).collect::<Result<_, _>>()?)
    }
}
