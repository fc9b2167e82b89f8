//! `keyhole cloud upload`.

use std::path::PathBuf;

use files::Decimal;
use files::table::{self, Table};
use phe_cloud::{Error, Grid, Mode, OnClash, Reading, Split, StreamOptions};
use platform::console::{InFile, Result, warn};
use serde_json::json;

use super::connection::{Session, Task};
use super::times::{self, micros};
use crate::printer::{Printer, counted};
use crate::progress;

const DEFAULT_MIN_COUNT: u64 = 5;
/// A new stream has room for values this many times the file's largest.
const HEADROOM: u128 = 256;

/// Encrypt a table's readings, and add to a stream those that it lacks
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud upload pulse pulse.csv --time Time --value Value --buckets 1h

The first upload makes the stream, and fixes its decimals, bits and buckets. Uploading a file again
adds nothing, and an export that has grown adds only its new rows.")]
pub(super) struct Upload {
    /// The stream's name, which the server never learns
    stream: String,
    /// A CSV file with one reading in each row
    file: PathBuf,
    #[command(flatten)]
    table: table::Arguments,
    /// Allow grants of sums over buckets of this length, such as 15m, 1h or 1d
    #[arg(long, value_name = "LENGTH", value_parser = times::parse_width)]
    buckets: Option<u64>,
    /// When one of the buckets starts [default: 1970-01-01]
    #[arg(long, value_name = "TIME", requires = "buckets", value_parser = times::parse)]
    origin: Option<i64>,
    /// The fewest readings of a bucket whose sum is shared [default: 5]
    #[arg(long, value_name = "N", requires = "buckets")]
    #[arg(value_parser = clap::value_parser!(u64).range(2..))]
    min_count: Option<u64>,
    /// The size of a value, with its sign and decimals. Each 16 bits cost as much again
    /// [default: 32, or more if the file needs it]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    bits: Option<u32>,
    /// Where the file and the stream have different values at one time, take the file's
    #[arg(long, conflicts_with = "keep_both")]
    replace: bool,
    /// Where they have different values at one time, keep both
    #[arg(long)]
    keep_both: bool,
}

impl Task for Upload {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let (client, stream) = (&mut session.client, &self.stream);
        let existing = client.stream_options(stream).ok();
        existing.map(|options| self.check_unchanged(options)).transpose()?;
        let decimals = existing.map_or(self.table.decimals(), |options| options.decimals());
        let table = table::read(&self.file, &self.table.clone().with_decimals(decimals))?;
        table.warnings().iter().chain(&table.repeats("each is kept")).for_each(warn);
        let reading = |row: &table::Reading| Some(Reading::new(micros(row.time()), row.value()?));
        let readings: Vec<_> = table.readings().iter().filter_map(reading).collect();
        let options = existing.map_or_else(|| self.new_options(&readings), Ok)?;
        self.check_sizes(&table, options)?;

        client.create_stream(stream, options)?;
        let on_clash = match (self.replace, self.keep_both) {
            (true, _) => OnClash::Replace,
            (_, true) => OnClash::KeepBoth,
            _ => OnClash::Refuse,
        };
        let bar = progress::bar(Some(readings.len() as u64), "readings");
        let uploaded = match client.upload(stream, &readings, on_clash, |n| bar.set_position(n)) {
            Err(Error::Clash { time, .. }) => return self.refuse_clash(&table, time),
            uploaded => uploaded?,
        };
        drop(bar);

        let (added, deleted) = (uploaded.added(), uploaded.deleted());
        let present = (readings.len() as u64).saturating_sub(added);
        let missing = table.readings().len() - readings.len();
        let repeated = table.readings().iter().filter(|row| row.is_repeat()).count();
        let mut lines = vec![format!("Added {} to {stream:?}.", counted(added, "reading"))];
        let notes = [
            (present > 0, format!("It had the file's other {present} already.")),
            (deleted > 0, format!("The file's values replaced {deleted} of the stream's.")),
            (missing > 0, format!("Skipped {} with no value.", counted(missing as u64, "row"))),
            (existing.is_none(), "The stream is new: back up the key file.".into()),
        ];
        lines.extend(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
        let object = json!({
            "added": added, "present": present, "deleted": deleted,
            "missing": missing, "repeated": repeated,
        });
        printer.print(object, lines.join(" "))
    }
}

impl Upload {
    fn new_options(&self, readings: &[Reading]) -> Result<StreamOptions> {
        let largest = readings.iter().map(|reading| reading.value().unsigned_abs()).max();
        let roomy = |bits: &u32| u128::from(largest.unwrap_or(0)) * HEADROOM <= 1 << (bits - 1);
        let bits = self.bits.or([32, 48].into_iter().find(roomy)).unwrap_or(64);
        let options = StreamOptions::new(Mode::Sharing, Split::limbs(bits)?)
            .with_decimals(self.table.decimals());
        let Some(width) = self.buckets else { return Ok(options) };
        let min_count = self.min_count.unwrap_or(DEFAULT_MIN_COUNT);
        Ok(options.with_grid(Grid::new(self.origin.unwrap_or(0), width, min_count)?))
    }

    /// Refuses a flag that contradicts what the stream was made with.
    fn check_unchanged(&self, options: StreamOptions) -> Result<()> {
        fn differs<T: PartialEq>(flag: Option<T>, made: Option<T>) -> bool {
            flag.is_some() && flag != made
        }
        let (grid, bits) = (options.grid(), options.split().bits());
        let decimals = Some(self.table.decimals()).filter(|&decimals| decimals > 0);
        let made = if differs(decimals, Some(options.decimals())) {
            format!("--decimals {}", options.decimals())
        } else if differs(self.bits, Some(bits)) {
            format!("--bits {bits}")
        } else if differs(self.buckets, grid.map(|grid| grid.width()))
            || differs(self.origin, grid.map(|grid| grid.origin()))
            || differs(self.min_count, grid.map(|grid| grid.min_count()))
        {
            grid.map_or("no --buckets".into(), |grid| {
                let (width, origin) = (times::show_width(grid), times::show(grid.origin()));
                format!("--buckets {width} --origin {origin} --min-count {}", grid.min_count())
            })
        } else {
            return Ok(());
        };
        let cause = format!("the stream {:?} was made with {made}", self.stream);
        Err(format!("{cause}, which can't change; leave the flag out, or use a new stream").into())
    }

    fn check_sizes(&self, table: &Table, options: StreamOptions) -> Result<()> {
        let bits = options.split().bits();
        let (bound, show) =
            (1 << (bits - 1), |units: i128| Decimal::new(units, options.decimals()));
        for row in table.readings() {
            if let Some(value) = row.value().map(i128::from).filter(|value| value.abs() > bound) {
                let (line, value, bound) = (row.line(), show(value), show(bound));
                return Err(format!(
                    "line {line}: {value} is past ±{bound}, the most that {bits} bits hold; \
                     it needs a new stream with more --bits"
                ))
                .in_file(&self.file);
            }
        }
        Ok(())
    }

    fn refuse_clash(&self, table: &Table, time: i64) -> Result<()> {
        let at_time = |row: &&table::Reading| row.value().is_some() && micros(row.time()) == time;
        let line = table.readings().iter().find(at_time).map_or(0, table::Reading::line);
        Err(format!(
            "line {line}: the stream has another value at {}; \
             give --replace if the file corrects it, or --keep-both if both are readings",
            times::show(time)
        ))
        .in_file(&self.file)
    }
}
