//! Two servers on one database, and some users. Everything goes over HTTP on loopback.

use std::fmt::Debug;
use std::fs;
use std::ops::RangeBounds;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::server::{Server, ServerOptions};
use crate::{
    Client, ClientOptions, Directory, Error, Grid, KeyFile, Mode, Reading, Refusal, SigningKey,
    Split, StreamOptions, Summary,
};
use rand::SeedableRng;
use rand::rngs::StdRng;
use tempfile::TempDir;

use super::database::Database;

pub const USERS: [&str; 4] = ["alice", "bob", "carol", "dave"];

pub struct World {
    pub servers: Vec<Server>,
    pub database: Database,
    pub directory: Directory,
    pub folder: TempDir,
    connections: AtomicU64,
}

impl World {
    pub fn new() -> Self {
        let mut world = Self::with_no_server();
        world.servers = (0..2).map(|_| Server::start(&world.config()).unwrap()).collect();
        world
    }

    pub fn with_no_server() -> Self {
        let (folder, rng) = (tempfile::tempdir().unwrap(), &mut seeded(0));
        let cards =
            USERS.map(|user| KeyFile::create(folder.path().join(user), user, rng).unwrap().card());
        let operator = SigningKey::generate(rng);
        let signed = Directory::sign(&operator, &cards, u64::MAX).unwrap();
        Self {
            servers: Vec::new(),
            database: Database::new(folder.path()),
            directory: Directory::verify(&signed, &operator.verifying_key()).unwrap(),
            folder,
            connections: AtomicU64::new(1),
        }
    }

    /// A directory of just these users, whose key files must not be open.
    pub fn directory_of(&self, users: &[&str]) -> Directory {
        let card = |user: &&str| KeyFile::open(self.path(user)).unwrap().card();
        let (cards, operator): (Vec<_>, _) =
            (users.iter().map(card).collect(), SigningKey::generate(&mut seeded(99)));
        let signed = Directory::sign(&operator, &cards, u64::MAX).unwrap();
        Directory::verify(&signed, &operator.verifying_key()).unwrap()
    }

    pub fn config(&self) -> ServerOptions {
        ServerOptions::new(&self.database.name)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    /// Connects with a key file. The servers take turns.
    pub fn client(&self, file: &str) -> Client {
        let turn = self.connections.load(Ordering::Relaxed) as usize % self.servers.len();
        self.connect(file, self.servers[turn].url(), &ClientOptions::default()).unwrap()
    }

    pub fn connect(&self, file: &str, url: &str, options: &ClientOptions) -> Result<Client, Error> {
        let rng = &mut seeded(self.connections.fetch_add(1, Ordering::Relaxed));
        let keys = KeyFile::open(self.path(file))?;
        Client::connect_with(url, keys, self.directory.clone(), options, rng)
    }

    /// Another device, with a copy of a key file as it is now.
    pub fn copy(&self, file: &str, copy: &str) {
        fs::copy(self.path(file), self.path(copy)).unwrap();
    }
}

pub fn seeded(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

pub fn impatient() -> ClientOptions {
    ClientOptions::new().with_retries(0)
}

pub fn options(mode: Mode, bits: u32) -> StreamOptions {
    StreamOptions::new(mode, Split::limbs(bits).unwrap())
}

/// Buckets of 10, with at least 3 readings.
pub fn gridded() -> StreamOptions {
    options(Mode::Sharing, 16).with_grid(Grid::new(0, 10, 3).unwrap())
}

/// A reading at each time, with values of both signs.
pub fn series(times: impl IntoIterator<Item = i64>) -> Vec<Reading> {
    times.into_iter().map(|time| Reading::new(time, time * 37 % 1001 - 400)).collect()
}

/// The count and the sum, in plaintext.
pub fn expected(readings: &[Reading], range: impl RangeBounds<i64>) -> (u64, i128) {
    let inside = readings.iter().filter(|reading| range.contains(&reading.time()));
    inside.fold((0, 0), |(count, sum), reading| (count + 1, sum + i128::from(reading.value())))
}

#[track_caller]
pub fn found(summary: Result<Summary, Error>) -> (u64, i128) {
    let summary = summary.unwrap();
    (summary.count(), summary.sum())
}

#[track_caller]
pub fn refused<T>(result: Result<T, Error>, refusal: Refusal, words: &str) {
    let error = result.err().expect("it was not refused");
    assert_eq!(error.refusal(), Some(refusal), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
pub fn fails<T: Debug>(result: Result<T, Error>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}
