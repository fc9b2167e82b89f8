//! Runs the firmware on six emulated boards, and checks its messages, its refusals and its cost.

mod cost;
mod deployment;
mod emulator;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cost::Cost;
use deployment::Deployment;
use ec_mife::Bounds;
use ec_mife::protocol::Received;
use emulator::{Board, Log};

const HOUR: u64 = 3600;
const FIRST_ROUND: u64 = 500_000;
const MAX_VALUE: i64 = 1_000_000;
/// A row for each round. Device 0's last value is out of bounds, so it misses that round.
const VALUES: [[i64; 6]; 3] = [
    [373, 160, 151, 0, 2012, 48],
    [MAX_VALUE, -MAX_VALUE, -1, 999_999, -654_321, 7],
    [MAX_VALUE + 1, -250, -1864, 36, -58, 1],
];

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let (Some(firmware), None) = (arguments.next().map(PathBuf::from), arguments.next()) else {
        eprintln!("usage: host FIRMWARE.elf");
        return ExitCode::from(2);
    };
    match run(&firmware) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}: {error:#}", firmware.display());
            ExitCode::FAILURE
        }
    }
}

fn run(firmware: &Path) -> Result<()> {
    let flash = cost::flash_bytes(&fs::read(firmware)?)?;
    let bounds = Bounds::new(VALUES[0].len(), MAX_VALUE as u64, 1)?;
    let (deployment, boards) = Deployment::new(firmware, bounds)?;

    let (mut logs, mut expected) = (Vec::new(), Vec::new());
    for (round, values) in (FIRST_ROUND..).zip(VALUES) {
        for (index, (board, value)) in boards.iter().zip(values).enumerate() {
            let log = report(&deployment, board, round, value);
            logs.push(log.with_context(|| format!("device {index}, round {round}"))?);
        }
        expected.push((round, values.into_iter().filter(|&v| in_bounds(v)).sum()));
    }
    let message = &logs[0].messages()?[0];
    println!(
        "Device 0 sent {} as {} bytes:\n{}\n",
        VALUES[0][0],
        message.len(),
        hex::encode(message)
    );

    let end = FIRST_ROUND + VALUES.len() as u64;
    let sums = deployment.sums(FIRST_ROUND..=end - 1, end * HOUR)?;
    for ((round, sum), (_, plain)) in sums.iter().zip(&expected) {
        println!("Round {round}: decrypted {sum}, plaintext {plain}");
    }
    ensure!(sums == expected, "the sums are {sums:?}, not {expected:?}");

    // A folder in place of the spare page makes every save fail.
    fs::create_dir(boards[0].slot("spare"))?;
    expect_silence(&boards[0], end, "that can't write its flash")?;
    let mut state = fs::read(boards[1].slot("device"))?;
    let middle = state.len() / 2;
    state[middle] ^= 1;
    fs::write(boards[1].slot("device"), state)?;
    expect_silence(&boards[1], end, "whose state is damaged")?;

    let cost = Cost::new(&logs, flash)?;
    println!("{cost}");
    cost.check()
}

fn in_bounds(value: i64) -> bool {
    value.abs() <= MAX_VALUE
}

/// Resets a board, has it report `value`, and gives its messages to storage. It is also offered a
/// value for the round before the reset, and a second one for this round, and must refuse both.
fn report(deployment: &Deployment, board: &Board, round: u64, value: i64) -> Result<Log> {
    let (now, restarted) = (round * HOUR, round > FIRST_ROUND);
    let mut samples = Vec::from_iter(restarted.then_some((now - 1, 0)));
    samples.extend([(now, value), (now + 1, -value)]);
    let log = board.run(now, &samples)?;
    if let Some(cause) = log.all("stopped").next() {
        bail!("the firmware stopped: {cause}");
    }

    let messages = log.messages()?;
    let received = messages.iter().map(|m1| deployment.receive(m1, now));
    let received = received.collect::<Result<Vec<_>>>()?;
    let mut expected = Vec::from_iter(restarted.then_some(Received::Retry));
    expected.extend(in_bounds(value).then_some(Received::New));
    ensure!(received == expected, "storage got {received:?}, not {expected:?}");
    let (refused, expected) =
        (log.all("refused").count(), samples.len() - usize::from(in_bounds(value)));
    ensure!(refused == expected, "it refused {refused} values, not {expected}");
    Ok(log)
}

/// Checks that a faulty board stops with no message sent.
fn expect_silence(board: &Board, round: u64, fault: &str) -> Result<()> {
    let log = board.run(round * HOUR, &[(round * HOUR, 1)])?;
    let (Some(cause), []) = (log.all("stopped").next(), &log.messages()?[..]) else {
        bail!("a board {fault} went on");
    };
    println!("A board {fault} sends nothing: {cause}");
    Ok(())
}
