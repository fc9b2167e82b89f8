//! Tables of readings, as people save them. `docs/tables.md` lists the forms and the rules.

mod arguments;
mod checks;
mod columns;
mod header;
mod layout;
mod shape;
mod time;
mod times;
mod values;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;

use self::columns::{Devices, Wanted};
pub use self::{arguments::Arguments, time::DateOrder, time::parse_time};
use crate::error::{Error, Fault, Warning};
use crate::text::Text;

const MAX_MIB: u64 = 128;
/// Blank ones too. It leaves room for one after each row.
const MAX_LINES: u64 = 1 << 23;

/// The readings of a file, and what its owner should be told about them.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    readings: Vec<Reading>,
    devices: Vec<String>,
    warnings: Vec<Warning>,
}

/// One value of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    line: u32,
    device: u32,
    time: DateTime,
    value: Option<i64>,
    is_repeat: bool,
}

/// Reads one series from a file or a pipe.
///
/// # Errors
///
/// The file can't be read, is past a limit, or is ambiguous. Nothing is changed, so it is safe to
/// try again.
pub fn read(path: &Path, arguments: &Arguments) -> Result<Table, Error> {
    table(path, arguments, Devices::One).map_err(|fault| fault.of(path))
}

/// Reads the series of several devices. Either `device_column` names each row's device, or `--value`
/// lists a column for each device.
///
/// # Errors
///
/// As for [`read`].
pub fn read_devices(
    path: &Path,
    arguments: &Arguments,
    device_column: Option<&str>,
) -> Result<Table, Error> {
    let devices = device_column.map_or(Devices::InColumns, Devices::NamedBy);
    table(path, arguments, devices).map_err(|fault| fault.of(path))
}

fn table(path: &Path, arguments: &Arguments, devices: Devices<'_>) -> Result<Table, Fault> {
    let wanted = Wanted::new(arguments, devices)?;
    let mut warnings = Vec::new();
    let rows = layout::rows(&text(path)?, &wanted, arguments.skip_last, &mut warnings)?;
    let times = times::read(&rows, arguments.date_order, &mut warnings)?;
    let values = values::read(&rows, arguments)?;
    let mut readings: Vec<Reading> = (rows.rows.iter().zip(times).zip(values.units))
        .map(|((row, time), value)| Reading {
            line: row.line,
            device: row.device,
            time,
            value,
            is_repeat: false,
        })
        .collect();
    checks::mark_repeats(&mut readings, &rows.rows);
    warnings.extend(checks::total(&readings, values.rounded, arguments));
    Ok(Table {
        path: path.to_owned(),
        readings,
        devices: rows.devices,
        warnings: warnings.into_iter().map(|fault| Warning(fault.of(path))).collect(),
    })
}

fn text(path: &Path) -> Result<String, Fault> {
    let too_large = || Fault::in_file(format!("it is larger than {MAX_MIB} MiB"));
    let file = File::open(path).map_err(Fault::in_file)?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_MIB << 20) {
        return Err(too_large());
    }
    // A pipe has no length.
    let mut file = file.take((MAX_MIB << 20) + 1);
    let text = all_lines(&mut file);
    if file.limit() == 0 { Err(too_large()) } else { text }
}

fn all_lines(file: impl Read) -> Result<String, Fault> {
    let (mut source, mut text) = (Text::new(file, usize::MAX)?, String::new());
    while let Some(lines) = source.next_lines()? {
        if source.line() > MAX_LINES + 1 {
            return Err(Fault::in_file(format!("it has over {MAX_LINES} lines")));
        }
        text += &lines;
    }
    Ok(text)
}

impl Table {
    /// The readings, in the file's order. There is at least one.
    pub fn readings(&self) -> &[Reading] {
        &self.readings
    }

    /// Each device's name, in the order of their first readings. A single series has none.
    pub fn devices(&self) -> &[String] {
        &self.devices
    }

    /// What a command should print to standard error.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Says how many readings are [repeats](Reading::is_repeat), if any are, and then `handling`,
    /// which is what the command does with them.
    pub fn repeats(&self, handling: &str) -> Option<Warning> {
        let mut repeats = self.readings.iter().filter(|reading| reading.is_repeat);
        let (first, count) = (repeats.next()?, 1 + repeats.count());
        let cause = match count {
            1 => format!("1 reading repeats an earlier one; {handling}"),
            _ => format!("from here on, {count} readings repeat earlier ones; {handling}"),
        };
        Some(Warning(Fault::at(first.line(), cause).of(&self.path)))
    }
}

impl Reading {
    /// Where the row starts, counted from 1 as an editor does.
    pub fn line(&self) -> u64 {
        self.line.into()
    }

    /// The device's place in [`Table::devices`], or 0 in a single series.
    pub fn device(&self) -> usize {
        self.device as usize
    }

    /// In UTC if the file gives an offset, and otherwise as written.
    pub fn time(&self) -> DateTime {
        self.time
    }

    /// In units of 10^-decimals. `None` is a missing reading.
    pub fn value(&self) -> Option<i64> {
        self.value
    }

    /// Whether an earlier reading has this device, time and value, and its row has the same text in
    /// the columns that no flag names.
    pub fn is_repeat(&self) -> bool {
        self.is_repeat
    }
}
