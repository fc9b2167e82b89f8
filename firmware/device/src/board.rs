//! Flash, a sensor with a clock, and a radio. QEMU's board has none of them, so files and the
//! console stand in, through semihosting.

use core::ffi::CStr;

use ec_mife::multi_client::Device;
use ec_mife::prelude::*;
use semihosting::fs::{self, File};
use semihosting::io::{self, Read};
use semihosting::{print, println, process};
use zeroize::Zeroizing;

/// `Device` is the largest thing that is stored.
const SLOT_LEN: usize = Device::MAX_STORED_LEN;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("flash slot {0:?}: {1}")]
    Flash(Slot, io::Error),
    #[error("flash slot {0:?}: {1}")]
    Contents(Slot, ec_mife::Error),
    #[error("the sensor: {0}")]
    Sensor(io::Error),
    #[error("the sensor gave an incomplete sample")]
    Sample,
}

/// A place in flash. On a real chip, turn on read-out protection: two of these are secret.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    /// The encryption key and the last round. It is written again for every reading.
    Device,
    /// Signs this device's messages.
    SigningKey,
    /// Public. It names the storage that messages are for.
    StorageKey,
}

impl Slot {
    fn file(self) -> &'static CStr {
        match self {
            Self::Device => c"device",
            Self::SigningKey => c"signing-key",
            Self::StorageKey => c"storage-key",
        }
    }
}

/// Reads a slot. The stored form has a checksum, so damage is an error.
#[inline(never)] // Its buffer would stay on the caller's stack.
pub fn load<T: Stored>(slot: Slot) -> Result<T, Error> {
    let mut buffer = Zeroizing::new([0; SLOT_LEN]);
    let len = File::open(slot.file())
        .and_then(|mut file| fill(&mut file, &mut *buffer))
        .map_err(|error| Error::Flash(slot, error))?;
    T::from_bytes(&buffer[..len]).map_err(|error| Error::Contents(slot, error))
}

/// Replaces the stored device. Losing power must leave the old state or the new, and once this
/// returns, only the new. On real flash that takes two pages, or a log.
pub fn save(device: &Device) -> Result<(), Error> {
    let (slot, mut buffer) = (Slot::Device, Zeroizing::new([0; SLOT_LEN]));
    let bytes = (device.to_slice(&mut *buffer)).map_err(|error| Error::Contents(slot, error))?;
    fs::write(c"spare", bytes)
        .and_then(|()| fs::rename(c"spare", slot.file()))
        .map_err(|error| Error::Flash(slot, error))
}

/// Plays a recording of 8-byte numbers: the time of the reset, then a time and a value for each sample.
pub struct Sensor {
    recording: File,
    now: u64,
}

impl Sensor {
    pub fn start() -> Result<Self, Error> {
        let mut recording = File::open(c"sensor").map_err(Error::Sensor)?;
        let now = u64::from_le_bytes(next_number(&mut recording)?.ok_or(Error::Sample)?);
        Ok(Self { recording, now })
    }

    /// The Unix time, in seconds.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// Waits for the next value. `None` means that the recording has ended.
    pub fn wait(&mut self) -> Result<Option<i64>, Error> {
        let Some(time) = next_number(&mut self.recording)? else {
            return Ok(None);
        };
        self.now = u64::from_le_bytes(time);
        let value = next_number(&mut self.recording)?.ok_or(Error::Sample)?;
        Ok(Some(i64::from_le_bytes(value)))
    }
}

fn next_number(recording: &mut File) -> Result<Option<[u8; 8]>, Error> {
    let mut bytes = [0; 8];
    match fill(recording, &mut bytes).map_err(Error::Sensor)? {
        0 => Ok(None),
        8 => Ok(Some(bytes)),
        _ => Err(Error::Sample),
    }
}

/// Reads until the buffer is full or the file ends, and gives the length.
fn fill(file: &mut File, buffer: &mut [u8]) -> io::Result<usize> {
    let mut len = 0;
    while len < buffer.len() {
        match file.read(&mut buffer[len..])? {
            0 => break,
            read => len += read,
        }
    }
    Ok(len)
}

/// Sends a message. The link needn't be private or authenticated.
pub fn transmit(message: &[u8]) {
    print!("m1 ");
    message.iter().for_each(|byte| print!("{byte:02x}"));
    println!();
}

/// The default handler would loop for ever.
#[allow(unsafe_code, reason = "cortex-m-rt declares this handler unsafe")]
#[cortex_m_rt::exception]
unsafe fn HardFault(frame: &cortex_m_rt::ExceptionFrame) -> ! {
    println!("stopped a fault at {:#010x}", frame.pc());
    process::exit(1)
}
