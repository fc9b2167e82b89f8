//! HTTP and TLS, and starting a server.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use phe_cloud::server::{Server, ServerOptions};
use phe_cloud::{Mode, Refusal};

use crate::world::*;

/// Sends bytes, and reads until the server closes the connection.
pub(crate) fn exchange(url: &str, request: &[u8]) -> String {
    finish(begin(url, request))
}

pub(crate) fn begin(url: &str, request: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    socket.write_all(request).unwrap();
    socket
}

pub(crate) fn finish(mut socket: TcpStream) -> String {
    let mut response = Vec::new();
    if let Err(error) = socket.read_to_end(&mut response) {
        // A server that leaves some of a request unread resets the connection.
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&response).into()
}

pub(crate) const HEALTH: &[u8] = b"GET /health HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n";

/// The status of `GET /health`.
pub(crate) fn health(url: &str) -> u16 {
    exchange(url, HEALTH)[9..12].parse().unwrap()
}

fn post(route: &str, rest: &str) -> Vec<u8> {
    format!("POST {route} HTTP/1.1\r\nhost: a\r\nconnection: close\r\n{rest}").into()
}

#[test]
fn bad_http_gets_its_reason_and_changes_nothing() {
    let world = World::new();
    let (url, before) = (world.servers[0].url(), world.database.dump(&[]));
    let chunk = format!("transfer-encoding: chunked\r\n\r\n400001\r\n{}", "x".repeat(0x40_0001));
    for (request, status, words) in [
        (HEALTH.to_vec(), 200, "ok\n"),
        (post("/v1/append", "content-length: 5\r\n\r\nhello"), 400, "not a Keyhole object"),
        (post("/v1/sums", "content-length: 0\r\n\r\n"), 400, "cut short"),
        // No body follows, so the refusal doesn't wait for one.
        (post("/v1/append", "content-length: 4194305\r\n\r\n"), 413, "at most 4194304 bytes"),
        (post("/v1/append", &chunk), 413, "at most 4194304 bytes"),
        (post("/v2/append", "\r\n"), 404, "no such route"),
        (post("/v1/append", &format!("a: {}\r\n\r\n", "x".repeat(17_000))), 431, ""),
    ] {
        let response = exchange(url, &request);
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{response}");
        assert!(response.contains(words), "{response}");
    }
    assert!(world.database.dump(&[]) == before);
}

#[test]
fn a_slow_client_is_cut_off() {
    let world = World::with_no_server();
    let config = world.config().with_read_timeout(Duration::from_millis(200));
    let server = Server::start(&config).unwrap();
    let response = exchange(server.url(), &post("/v1/append", "content-length: 9\r\n\r\nhalf"));
    assert!(response.starts_with("HTTP/1.1 408"), "{response}");
    assert!(!exchange(server.url(), b"GET /health HT").contains("200"));
}

#[test]
fn tls_works_with_a_trusted_certificate_only() {
    let world = World::with_no_server();
    let certified = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (own, other) = (certified(), certified());
    fs::write(world.path("chain"), own.cert.pem()).unwrap();
    fs::write(world.path("key"), own.signing_key.serialize_pem()).unwrap();
    let config = world.config().with_tls(world.path("key"), world.path("key"));
    fails(Server::start(&config), "no PEM certificate");
    let config = world.config().with_tls(world.path("chain"), world.path("key"));
    let server = Server::start(&config).unwrap();
    assert!(server.url().starts_with("https://"));

    for trust in [impatient(), impatient().with_authority(other.cert.pem())] {
        fails(world.connect("alice", server.url(), &trust), "certificate");
    }
    let trust = impatient().with_authority(own.cert.pem());
    let mut alice = world.connect("alice", server.url(), &trust).unwrap();
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    alice.append("s", "a", &series(0..9)).unwrap();
    assert_eq!(found(alice.sum("s", ..)), expected(&series(0..9), ..));
}

#[test]
fn plain_http_is_for_loopback() {
    let world = World::new();
    let config = world.config().with_address(([0, 0, 0, 0], 0).into());
    fails(Server::start(&config), "not a loopback address");
    // This is the test's own server, by a name that doesn't count as loopback.
    let url = world.servers[0].url().replace("127.0.0.1", "0.0.0.0");
    fails(world.connect("alice", &url, &impatient()), "plain HTTP beyond loopback");
    fails(world.connect("alice", "cloud", &impatient()), "not an http:// or https:// URL");
}

#[test]
fn a_newer_schema_or_a_foreign_file_is_left_alone() {
    let world = World::new();
    world.database.execute("UPDATE keyhole SET version = 99");
    fails(Server::start(&world.config()), "schema version 99");
    let keys = fs::read(world.path("alice")).unwrap();
    fails(Server::start(&ServerOptions::new(world.path("alice"))), "not a database");
    assert_eq!(fs::read(world.path("alice")).unwrap(), keys);
}

#[test]
fn a_running_server_stops_using_a_database_that_has_been_migrated() {
    let world = World::new();
    let url = world.servers[0].url();
    let mut alice = world.connect("alice", url, &impatient()).unwrap();
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    world.database.execute("UPDATE keyhole SET version = 99");
    let before = world.database.dump(&[]);
    refused(alice.append("s", "a", &series(0..9)), Refusal::Unavailable, "HTTP 503");
    refused(alice.sum("s", ..), Refusal::Unavailable, "HTTP 503");
    refused(alice.delete_stream("s"), Refusal::Unavailable, "HTTP 503");
    assert!(exchange(url, HEALTH).starts_with("HTTP/1.1 503"));
    assert!(world.database.dump(&[]) == before);
}

#[test]
fn a_later_start_on_postgres_creates_nothing() {
    let world = World::new();
    if world.database.is_postgres() {
        // This session may not even say `CREATE TABLE IF NOT EXISTS`.
        let read_only = "options=-cdefault_transaction_read_only%3Don%20";
        let url = world.database.name.replace("options=", read_only);
        Server::start(&ServerOptions::new(url)).unwrap();
    }
}

#[test]
fn settings_for_a_server_are_not_taken_for_a_file() {
    for database in ["host=db password=secret", "dbname = k password=secret", "mysql://u:secret@db"]
    {
        let options = ServerOptions::new(database);
        fails(Server::start(&options), "a URL that starts with postgres://");
        assert!(!format!("{options:?}").contains("secret"));
    }
    let folder = tempfile::tempdir().unwrap();
    Server::start(&ServerOptions::new(folder.path().join("host=a.db"))).unwrap();
}

#[test]
fn a_server_outlives_its_connections_to_the_database() {
    let world = World::new();
    let mut alice = world.client("alice");
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    world.database.execute("ALTER TABLE nodes RENAME TO hidden");
    fails(alice.append("s", "a", &series(0..9)), "HTTP 503");
    world.database.execute("ALTER TABLE hidden RENAME TO nodes");
    if world.database.is_postgres() {
        world.database.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()",
        );
    }
    alice.append("s", "a", &series(0..9)).unwrap();
    assert_eq!(found(alice.sum("s", ..)), expected(&series(0..9), ..));
}
