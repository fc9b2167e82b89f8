//! Each inner-product command against the library calls under it, for rows of 384 values:
//! `cargo bench -p keyhole-cli`. It fails if a target is missed.
//!
//! A command is timed as a whole process. The `library` column is the calls to `vectors` that do the
//! same job with the same key files, on rows that are already in memory, or for CSV that the reader
//! gives. The `scheme` column is `rlwe-ipfe` alone, from bytes to bytes, with no rounding, budget or
//! disk. It has no target.

mod calls;
mod data;
mod measure;

use std::process::ExitCode;

use platform::console::{Result, exit, say};

use crate::calls::Job;
use crate::measure::Cost;

const MAX_RATIO: f64 = 1.5;
/// From 10,000 to 100,000 rows, the most that time and peak memory may be multiplied by.
const MAX_GROWTH: (f64, f64) = (11.0, 1.2);
const ROWS: [usize; 2] = [10_000, 100_000];
const CURVE_ROWS: usize = 100;
const RUNS: usize = 3;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    exit(run().map(|met| if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}

fn run() -> Result<bool> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    std::env::set_current_dir(&folder)?;
    data::save(1, "npy")?;
    data::save(100, "npy")?;
    say(format!(
        "The least of {RUNS} runs, in seconds, on {} threads",
        platform::parallel::threads()
    ))?;
    let names = ["command", "library", "ratio", "by CPU", "scheme", "peak MB"];
    say(format!("{:34}{}", "", names.map(|name| format!("{name:>9}")).concat()))?;

    let mut met = true;
    let mut row = |job: Job| -> Result<Cost> {
        let (cost, ratio) = compare(job)?;
        met &= ratio <= MAX_RATIO;
        Ok(cost)
    };
    row(Job::Setup { curve: false })?;
    row(Job::Keygen { keys: 100 })?;
    row(Job::Keygen { keys: 1 })?;
    let mut sizes = Vec::new();
    for rows in ROWS {
        data::save(rows, "csv")?;
        data::save(rows, "npy")?;
        let from_csv = row(Job::Encrypt { rows, format: "csv" })?;
        let from_npy = row(Job::Encrypt { rows, format: "npy" })?;
        sizes.push([from_csv, from_npy, row(Job::Decrypt { rows })?]);
    }

    row(Job::Setup { curve: true })?;
    row(Job::Keygen { keys: 100 })?;
    row(Job::Keygen { keys: 1 })?;
    row(Job::Encrypt { rows: CURVE_ROWS, format: "npy" })?;
    row(Job::Decrypt { rows: CURVE_ROWS })?;

    say(format!("\nFrom {} to {} rows", ROWS[0], ROWS[1]))?;
    for (index, name) in ["encrypt, csv", "encrypt, npy", "decrypt"].iter().enumerate() {
        let (few, many) = (sizes[0][index], sizes[1][index]);
        let (time, cpu, memory) = (many.time / few.time, many.cpu / few.cpu, many.peak / few.peak);
        say(format!("{name:14}time × {time:.1}, CPU time × {cpu:.1}, peak memory × {memory:.2}"))?;
        // Where memory can't be measured it is NaN, which misses no target.
        met &= !(time > MAX_GROWTH.0 || memory > MAX_GROWTH.1);
    }
    say(if met { "\nEvery target is met." } else { "\nA target is missed." })?;
    Ok(met)
}

/// Prints a job's row, and gives the command's cost and its ratio to the library's. The two take
/// turns, so that a busy moment slows both.
fn compare(job: Job) -> Result<(Cost, f64)> {
    let (mut commands, mut libraries) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        job.prepare()?;
        libraries.push(measure::calls(|| job.library())?);
        job.prepare()?;
        commands.push(measure::command(&job.command())?);
    }
    let (command, library) = (Cost::of_runs(&commands), Cost::of_runs(&libraries));
    let scheme = job.scheme()?.map_or("-".to_owned(), |seconds| format!("{seconds:.3}"));
    let ratio = command.time / library.time;
    say(format!(
        "{:34}{:9.3}{:9.3}{ratio:9.2}{:9.2}{scheme:>9}{:9.0}",
        job.name()?,
        command.time,
        library.time,
        command.cpu / library.cpu,
        command.peak / 1e6,
    ))?;
    Ok((command, ratio))
}
