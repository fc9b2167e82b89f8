//! The stores on disk: against those in memory, and with other processes that race or are killed.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use ec_mife::SetupId;
use ec_mife::multi_client::{Authority, FileLedgerStore, Ledger, LedgerStore, Policy};
use ec_mife::protocol::{FileReadingStore, MemoryReadingStore, ReadingStore, Received, Request};
use rand::RngExt;
use rand::seq::IndexedRandom;
use tempfile::TempDir;

use crate::fleet::{DEPLOYMENT, epoch};
use crate::world::{ALL, NOW, World, m1};
use crate::{refused, seeded};

// These tell a test that it is a child: where the store is, and which child it is.
const PATH: &str = "KEYHOLE_TEST_STORE";
const NUMBER: &str = "KEYHOLE_TEST_CHILD";
const RACES: u64 = 30;

/// Runs the calling test again, in another process.
fn child(path: &Path, number: u64) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(PATH, path)
        .env(NUMBER, number.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn as_child() -> Option<(PathBuf, u64)> {
    Some((env::var_os(PATH)?.into(), env::var(NUMBER).ok()?.parse().ok()?))
}

/// The numbers that a child says, as it says them.
fn said(child: &mut Child) -> impl Iterator<Item = u64> + use<> {
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    lines.filter_map(|line| line.unwrap().split_once("said ")?.1.parse().ok())
}

/// Has two children attempt each round at the same moment. Gives the number of each round's winner.
fn race(path: &Path) -> Vec<u64> {
    let mut children = [0, 1].map(|number| child(path, number));
    let mut answers = children.each_mut().map(said);
    let winners = (0..RACES).map(|round| {
        children.iter_mut().for_each(|child| writeln!(child.stdin.as_mut().unwrap()).unwrap());
        let won = answers.each_mut().map(|answers| answers.next().unwrap());
        assert_eq!(won[0] + won[1], 1, "round {round}");
        won[1]
    });
    let winners = winners.collect();
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    winners
}

/// A child's side of [`race`].
fn compete(wins: impl Fn(u64) -> bool) {
    for round in 0..RACES {
        std::io::stdin().read_line(&mut String::new()).unwrap();
        println!("said {}", u64::from(wins(round)));
    }
}

/// Kills eight children in turn, each at work on its own rounds. Gives the rounds that they finished.
fn kill(path: &Path) -> Vec<u64> {
    let one = |number| {
        let mut child = child(path, number);
        let mut rounds = said(&mut child);
        let first = rounds.next().unwrap();
        // Only so that the kills fall at different steps.
        thread::sleep(Duration::from_micros(700 * number));
        child.kill().unwrap();
        child.wait().unwrap();
        rounds.chain([first])
    };
    (0..8).flat_map(one).collect()
}

/// A child's side of [`kill`].
fn work(number: u64, step: impl Fn(u64)) {
    for round in number << 32.. {
        step(round);
        println!("said {round}");
    }
}

/// The same in every process.
fn authority() -> (Authority, Ledger) {
    Authority::new(epoch(1, 7).setup(&mut seeded(1)).1, Policy::new()).unwrap()
}

fn new_ledger() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("ledger");
    FileLedgerStore::create(&path, &authority().1).unwrap();
    (folder, path)
}

/// Whether the token for all devices but one is issued. Two that leave out different ones conflict.
fn issued(path: &Path, round: u64, left_out: u64) -> bool {
    let mut weights = ALL;
    weights[left_out as usize] = 0;
    let store = FileLedgerStore::open(path).unwrap();
    authority().0.issue_tokens(&[(round, weights)], &store).unwrap()[0].is_ok()
}

#[test]
fn a_ledger_is_never_replaced_by_an_empty_one() {
    let (folder, path) = new_ledger();
    assert!(issued(&path, 1, 0));
    let again = FileLedgerStore::create(&path, &authority().1);
    assert_eq!(again.unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert!(!issued(&path, 1, 1) && issued(&path, 1, 0));
    assert_eq!(
        FileLedgerStore::open(folder.path().join("lost")).unwrap_err().kind(),
        ErrorKind::NotFound
    );

    let store = FileLedgerStore::open(&path).unwrap();
    fs::write(&path, &fs::read(&path).unwrap()[..100]).unwrap();
    refused(FileLedgerStore::open(&path), "ledger: the bytes are cut short");
    refused(authority().0.issue_tokens(&[(2, ALL)], &store), "ledger: the bytes are cut short");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_ledger_is_the_same_ledger() {
    let (folder, path) = new_ledger();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    assert!(issued(&link, 1, 0) && !issued(&path, 1, 1));
}

#[test]
fn of_two_racing_processes_one_gets_its_token() {
    if let Some((path, number)) = as_child() {
        return compete(|round| issued(&path, round, number));
    }
    let (_folder, path) = new_ledger();
    for (round, winner) in (0..).zip(race(&path)) {
        assert!(!issued(&path, round, 1 - winner), "round {round}");
    }
}

#[test]
fn a_killed_process_forgets_no_token() {
    if let Some((path, number)) = as_child() {
        return work(number, |round| assert!(issued(&path, round, 0)));
    }
    let (folder, path) = new_ledger();
    let rounds = kill(&path);
    let store = FileLedgerStore::open(&path).unwrap();
    assert!(store.load().unwrap().version() >= rounds.len() as u64);
    let rivals: Vec<_> = rounds.into_iter().map(|round| (round, ALL)).collect();
    assert!(authority().0.issue_tokens(&rivals, &store).unwrap().iter().all(Result::is_err));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "the ledger and its lock");
}

#[test]
fn the_files_answer_as_the_store_in_memory_does() {
    let (folder, rng) = (TempDir::new().unwrap(), &mut seeded(2));
    let (files, memory) =
        (FileReadingStore::open(folder.path()).unwrap(), MemoryReadingStore::new());
    let rounds = [0, 9, 10, 255, 256, 65_535, NOW, 1 << 56, u64::MAX - 1, u64::MAX];
    // What a killed writer and a file manager leave.
    let empty = folder.path().join(format!("{DEPLOYMENT}/0/0/0/0/0/0/0/5"));
    fs::create_dir_all(&empty).unwrap();
    fs::write(empty.join(".1.keyhole-a1b2c3"), "half").unwrap();
    fs::write(empty.with_file_name(".DS_Store"), "").unwrap();

    for step in 0..60 {
        let epoch = *[DEPLOYMENT, SetupId::NONE].choose(rng).unwrap();
        let (round, device) = (*rounds.choose(rng).unwrap(), rng.random_range(9..11));
        assert_eq!(
            files.get(epoch, round, device).unwrap(),
            memory.get(epoch, round, device).unwrap()
        );
        let expected = memory.insert(epoch, round, device, &[step]).unwrap();
        assert_eq!(files.insert(epoch, round, device, &[step]).unwrap(), expected);
        for from in rounds.into_iter().flat_map(|round| [round, round.wrapping_add(1)]) {
            assert_eq!(
                files.first_from(epoch, from).unwrap(),
                memory.first_from(epoch, from).unwrap()
            );
        }
    }
    refused(files.insert(DEPLOYMENT, 1, 0, &[0; 444]), "at most 443 bytes");
}

#[test]
fn an_analyst_gets_the_sum_of_readings_that_were_stored_before_a_restart() {
    let (folder, mut world) = (TempDir::new().unwrap(), World::new(70));
    let store = || FileReadingStore::open(folder.path()).unwrap();
    for device in 0..7 {
        let m1 = m1(device as u64, &world.reading(device, 300, 10 + device as i64), NOW);
        assert_eq!(world.storage.receive(&m1, NOW, &store()).unwrap(), Received::New);
        assert_eq!(world.storage.receive(&m1, NOW + 9999, &store()).unwrap(), Received::Retry);
    }
    let access = world.ask(Request::access(&ALL, 0..=999)).unwrap();
    let (m4, mut pending) = world.m4(&access, 0..=999);
    let m5 = world.storage.answer(&m4, NOW, &store()).unwrap();
    let rounds = world.analyst.accept_readings(&mut pending, &m5, NOW).unwrap();
    let tokens = world.ask(Request::tokens(&ALL, [(300, rounds[0].missing())])).unwrap();
    assert_eq!(tokens.decrypt(&rounds[0]).unwrap(), [91]);
}

#[test]
fn of_two_racing_processes_one_stores_its_reading() {
    if let Some((path, number)) = as_child() {
        let store = FileReadingStore::open(path).unwrap();
        return compete(|round| {
            let earlier = store.insert(DEPLOYMENT, round, 0, &[number as u8; 219]).unwrap();
            earlier.inspect(|earlier| assert_eq!(*earlier, [1 - number as u8; 219])).is_none()
        });
    }
    let folder = TempDir::new().unwrap();
    let store = FileReadingStore::open(folder.path()).unwrap();
    for (round, winner) in (0..).zip(race(folder.path())) {
        assert_eq!(store.get(DEPLOYMENT, round, 0).unwrap().unwrap(), [winner as u8; 219]);
    }
}

#[test]
fn a_killed_process_loses_no_reading_and_leaves_no_part_of_one() {
    let m1 = |round: u64| round.to_le_bytes().repeat(30);
    if let Some((path, number)) = as_child() {
        let store = FileReadingStore::open(path).unwrap();
        return work(number, |round| {
            assert!(store.insert(DEPLOYMENT, round, 3, &m1(round)).is_ok())
        });
    }
    let folder = TempDir::new().unwrap();
    let finished = kill(folder.path());
    let (store, mut found) = (FileReadingStore::open(folder.path()).unwrap(), Vec::new());
    while let Some((round, reports)) =
        store.first_from(DEPLOYMENT, found.last().map_or(0, |last| last + 1)).unwrap()
    {
        assert_eq!(reports, [(3, m1(round))].into());
        found.push(round);
    }
    assert!(finished.iter().all(|round| found.contains(round)));
}
