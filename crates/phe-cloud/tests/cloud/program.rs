//! The server as a process of its own: its command line, and being killed in the middle of its work.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread::{self, sleep};
use std::time::Duration;

use phe_cloud::{Client, Directory, KeyFile, Mode, Reading, Refusal, SigningKey, Stored};

use crate::serving::{HEALTH, exchange};
use crate::world::*;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_keyhole-cloud");

/// Dropping it sends SIGKILL.
pub(crate) struct Process {
    pub(crate) child: Child,
    pub(crate) url: String,
}

impl Process {
    fn start(world: &World) -> Self {
        let mut command = Command::new(PROGRAM);
        // On one thread, a re-key lasts long enough to be cut on any machine.
        command.env("RAYON_NUM_THREADS", "1");
        Self::spawn(command.args(["--database", &world.database.name, "--log", "error"]))
    }

    pub(crate) fn spawn(command: &mut Command) -> Self {
        let mut child =
            command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let url = url.unwrap().unwrap();
        Self { child, url }
    }

    /// Sends SIGTERM, and checks that the exit is clean. The limit only turns a hang into a failure.
    #[cfg(unix)]
    pub(crate) fn terminate(&mut self) {
        let terminate = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &terminate]).status().unwrap().success());
        let exit = (0..6000).find_map(|_| {
            sleep(Duration::from_millis(10));
            self.child.try_wait().unwrap()
        });
        assert!(exit.expect("it didn't stop").success());
    }

    pub(crate) fn client(&self, world: &World, file: &str) -> Client {
        world.connect(file, &self.url, &impatient()).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// Waits for a write to begin, or for the thread that should cause it to end.
fn await_write<T>(world: &World, writer: &thread::JoinHandle<T>) {
    while !world.database.is_being_written() && !writer.is_finished() {
        sleep(Duration::from_micros(200));
    }
}

fn batch(number: i64) -> Vec<Reading> {
    series((0..100).map(|i| i * 1000 + number))
}

#[test]
fn every_acknowledged_reading_survives_kill_9_once() {
    let (world, mut acknowledged) = (World::with_no_server(), 0);
    for round in 0..4 {
        let server = Process::start(&world);
        let mut alice = server.client(&world, "alice");
        alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
        // The batch that was in flight is there whole, or not at all.
        let held = alice.readings("s", ..).unwrap();
        let mut all: Vec<_> = (0..acknowledged + i64::from(held.len() as i64 > acknowledged * 100))
            .flat_map(batch)
            .collect();
        all.sort_by_key(Reading::time);
        assert_eq!(held, all);
        assert_eq!(found(alice.sum("s", 1..77_003)), expected(&all, 1..77_003));

        // It starts again from the first batch, as a client that has lost its place would.
        let (sender, acknowledgements) = mpsc::channel();
        let uploader = thread::spawn(move || {
            for number in 0.. {
                if alice.append("s", &number.to_string(), &batch(number)).is_err() {
                    break;
                }
                sender.send(number + 1).unwrap();
            }
        });
        acknowledged = acknowledgements.iter().find(|&done| done > acknowledged + 1).unwrap();
        await_write(&world, &uploader);
        sleep(Duration::from_millis(round));
        drop(server);
        uploader.join().unwrap();
        acknowledged = acknowledgements.iter().last().unwrap_or(acknowledged);
    }
    let server = Process::start(&world);
    let mut alice = server.client(&world, "alice");
    alice.append("s", &acknowledged.to_string(), &batch(acknowledged)).unwrap();
    let all: Vec<_> = (0..=acknowledged).flat_map(batch).collect();
    assert_eq!(found(alice.sum("s", ..)), expected(&all, ..));
}

#[test]
fn a_rekey_cut_by_kill_9_is_undone_and_then_done_once() {
    let (world, readings) = (World::with_no_server(), series(0..3000));
    let server = Process::start(&world);
    let mut alice = server.client(&world, "alice");
    alice.create_stream("s", options(Mode::Standard, 64)).unwrap();
    alice.append("s", "all", &readings).unwrap();
    let before = world.database.dump(&["seen"]);

    let rekey = thread::spawn(move || alice.rekey("s", 0));
    await_write(&world, &rekey);
    sleep(Duration::from_millis(40));
    drop(server);
    fails(rekey.join().unwrap(), "can't be reached");
    assert!(world.database.dump(&["seen"]) == before);

    // The copy stands for a client that never heard that its second attempt had worked.
    world.copy("alice", "unsure");
    let server = Process::start(&world);
    let mut alice = server.client(&world, "alice");
    let after = world.database.dump(&["seen"]);
    let kept = after.iter().filter(|row| before.binary_search(row).is_ok());
    assert_eq!(kept.count(), 4, "only the schema's version and three receipts stay");
    let mut unsure = server.client(&world, "unsure");
    unsure.append("s", "all", &readings).unwrap();
    assert!(world.database.dump(&["seen"]) == after);
    assert_eq!(alice.readings("s", ..).unwrap(), readings);
    assert_eq!(found(unsure.sum("s", 17..2900)), expected(&readings, 17..2900));
}

#[cfg(unix)]
#[test]
fn the_program_needs_no_configuration_logs_json_and_stops_cleanly() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(PROGRAM);
    command.current_dir(&folder).env_remove("KEYHOLE_DATABASE").stderr(Stdio::piped());
    let mut server = Process::spawn(&mut command);
    assert!(exchange(&server.url, HEALTH).starts_with("HTTP/1.1 200"));
    assert!(folder.path().join("keyhole-cloud.db").exists());

    server.terminate();
    let log = BufReader::new(server.child.stderr.take().unwrap()).lines();
    let log: Vec<serde_json::Value> =
        log.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    let messages: Vec<_> = log.iter().map(|line| line["message"].as_str().unwrap()).collect();
    assert_eq!(messages, ["listening", "request", "stopped"]);
    assert_eq!((&log[1]["route"], &log[1]["status"]), (&"/health".into(), &200.into()));

    let help = Command::new(PROGRAM).arg("--help").output().unwrap();
    assert!(String::from_utf8_lossy(&help.stdout).contains("--database"));
}

#[test]
fn the_program_loads_a_directory() {
    let (world, operator) = (World::with_no_server(), SigningKey::generate(&mut seeded(9)));
    let card = KeyFile::open(world.path("alice")).unwrap().card();
    let signed = Directory::sign(&operator, &[card], u64::MAX).unwrap();
    fs::write(world.path("users"), signed.to_bytes()).unwrap();
    fs::write(world.path("operator"), operator.verifying_key().to_bytes()).unwrap();
    let command = |operator| {
        let mut command = Command::new(PROGRAM);
        command.current_dir(&world.folder).args([
            "--database",
            &world.database.name,
            "--log",
            "error",
        ]);
        command.args(["--directory", "users", "--operator", operator]);
        command
    };
    let failed = command("users").args(["--listen", "127.0.0.1:0"]).output().unwrap();
    assert_eq!(failed.status.code(), Some(2));
    assert!(failed.stderr.starts_with(b"error: users: expected a verifying key"));

    let server = Process::spawn(&mut command("operator"));
    let create = |user| server.client(&world, user).create_stream("s", options(Mode::Standard, 16));
    create("alice").unwrap();
    refused(create("bob"), Refusal::Forbidden, "directory");
}
