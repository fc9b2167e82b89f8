//! A disk that the cloud fills, or that another program does.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use phe_cloud::server::{Server, ServerOptions, back_up};
use phe_cloud::testing::database::Database;
use phe_cloud::{Access, Client, Mode, Reading, Refusal};
use tempfile::TempDir;

use super::cluster::{Cluster, hand_over};
use super::{eventually, provided};
use crate::serving::health;
use crate::world::*;

/// A folder on a small disk that no other test uses.
fn disk(name: &str) -> TempDir {
    tempfile::tempdir_in(provided("KEYHOLE_TEST_DISKS").join(name)).unwrap()
}

fn fill(folder: &Path) {
    let mut filler = File::options().append(true).create(true).open(folder.join("filler")).unwrap();
    let written = io::copy(&mut io::Read::take(io::repeat(1), 64 << 20), &mut filler);
    assert_eq!(written.unwrap_err().kind(), ErrorKind::StorageFull);
}

/// Appends until the disk is full, and gives the readings that were acknowledged. Times repeat.
fn append_until_full(alice: &mut Client) -> Vec<Reading> {
    let mut all = Vec::new();
    for number in 0..200 {
        let batch = series((0..100).map(|i| i * 10 + number % 10));
        let appended = alice.append("s", &number.to_string(), &batch);
        if appended.is_err() {
            refused(appended, Refusal::Unavailable, "disk is full");
            return all;
        }
        all.extend(batch);
    }
    panic!("the disk never filled");
}

#[test]
#[ignore = "needs .ci/postgres"]
fn sqlite_stops_before_its_disk_is_full_and_deletes_even_when_it_is() {
    let (mut world, disk) = (World::with_no_server(), disk("sqlite"));
    let config = ServerOptions::new(disk.path().join("db"));
    let database = Database { name: disk.path().join("db").to_str().unwrap().into() };
    world.servers.push(Server::start(&config).unwrap());
    let mut alice = world.client("alice");
    alice.create_stream("shared", options(Mode::Sharing, 16)).unwrap();
    let grant = alice.grant("shared", "bob", Access::Readings, ..).unwrap();

    // The cloud fills the disk, and deleting alone brings it back.
    alice.create_stream("s", options(Mode::Standard, 64)).unwrap();
    append_until_full(&mut alice);
    assert_eq!(health(world.servers[0].url()), 503);
    alice.delete_stream("s").unwrap();
    assert_eq!(health(world.servers[0].url()), 200);
    alice.create_stream("s", options(Mode::Standard, 64)).unwrap();
    let mut all = append_until_full(&mut alice);

    // Another program takes the last byte while the server is down, and all that comes free later.
    let restart_full = |world: &mut World, alice: Client| {
        drop(alice);
        world.servers.clear();
        let len = |file| fs::metadata(disk.path().join(file)).unwrap().len();
        assert!(len("db") > 3 * len("db-reserve") / 2, "one transaction could delete it all");
        fill(disk.path());
        world.servers.push(Server::start(&config).unwrap());
        world.connect("alice", world.servers[0].url(), &impatient()).unwrap()
    };
    let mut alice = restart_full(&mut world, alice);
    assert_eq!(health(world.servers[0].url()), 503);
    fails(back_up(&config, disk.path().join("copy")), "full");
    assert_eq!(found(alice.sum("s", ..)), expected(&all, ..));
    fill(disk.path());
    alice.revoke(&grant).unwrap();
    fill(disk.path());
    assert_eq!(alice.delete("s", 45..955).unwrap(), expected(&all, 45..955).0);
    all.retain(|reading| !(45..955).contains(&reading.time()));
    for range in [0..1000, 7..46, 44..957, 950..990] {
        assert_eq!(found(alice.sum("s", range.clone())), expected(&all, range));
    }
    fill(disk.path());
    alice.delete_stream("s").unwrap();
    assert_eq!(database.number("SELECT count(*) FROM nodes"), 0);

    // A whole stream that is larger than the reserve goes too.
    fs::remove_file(disk.path().join("filler")).unwrap();
    assert_eq!(health(world.servers[0].url()), 200);
    alice.create_stream("s", options(Mode::Standard, 64)).unwrap();
    append_until_full(&mut alice);
    restart_full(&mut world, alice).delete_stream("s").unwrap();
    let left = "SELECT (SELECT count(*) FROM nodes) + (SELECT count(*) FROM receipts)";
    assert_eq!(database.number(left), 0);
}

#[test]
#[ignore = "needs .ci/postgres"]
fn postgres_on_a_full_disk_is_not_healthy_and_deletes_a_stream() {
    let (world, disk) = (World::with_no_server(), disk("postgres"));
    hand_over(disk.path());
    let cluster = Cluster::start();
    cluster
        .database()
        .execute(&format!("CREATE TABLESPACE small LOCATION '{}'", disk.path().display()));
    cluster.database().execute("CREATE DATABASE cloud TABLESPACE small");
    let database = Database { name: cluster.url_of("cloud") };
    let server = Server::start(&ServerOptions::new(&database.name)).unwrap();
    let mut alice = world.connect("alice", server.url(), &impatient()).unwrap();
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    alice.append("s", "first", &series(0..3000)).unwrap();
    assert_eq!(health(server.url()), 200);

    fill(disk.path());
    assert_eq!(health(server.url()), 503);
    append_until_full(&mut alice);
    // Not even the record of one more request fits.
    database.execute(
        "DO $$ BEGIN FOR i IN 1..100000 LOOP BEGIN
            INSERT INTO seen VALUES (sha256(int4send(i)), 1e12);
         EXCEPTION WHEN disk_full THEN EXIT; END; END LOOP; END $$",
    );
    refused(alice.sum("s", ..), Refusal::Unavailable, "disk is full");
    alice.delete_stream("s").unwrap();
    assert_eq!(database.number("SELECT count(*) FROM nodes"), 0);

    fs::remove_file(disk.path().join("filler")).unwrap();
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    eventually(|| health(server.url()) == 200);
}
