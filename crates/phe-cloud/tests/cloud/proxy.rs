//! A client behind a reverse proxy that limits bodies and rates.

use std::collections::VecDeque;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use phe_cloud::server::Server;
use phe_cloud::{Client, ClientOptions, Mode, Reading, Refusal};

use crate::world::*;

/// Like nginx with its defaults, it answers 413 to a body of more than 1 MiB.
struct Proxy {
    url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// What the next requests get: a status line with its headers, or "" to be passed on.
    script: VecDeque<String>,
    arrivals: Vec<Instant>,
}

impl Proxy {
    fn start(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let cloud = world.servers[0].url().replace("http://", "");
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        thread::spawn(move || {
            for socket in listener.incoming() {
                let mut socket = BufReader::new(socket.unwrap());
                let lines = socket.by_ref().lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let len = head.iter().find_map(|it| it.strip_prefix("content-length: "));
                let mut body = vec![0; len.map_or(0, |len| len.parse().unwrap())];
                socket.read_exact(&mut body).unwrap();
                let answer = shared.lock().unwrap().answer(&cloud, &head, &body);
                socket.get_mut().write_all(&answer).unwrap();
            }
        });
        Self { url, state }
    }

    /// Sets the next answers, and forgets the requests so far.
    fn script(&self, answers: &[&str]) {
        let script = answers.iter().map(ToString::to_string).collect();
        *self.state.lock().unwrap() = State { script, arrivals: Vec::new() };
    }

    fn arrivals(&self) -> Vec<Instant> {
        self.state.lock().unwrap().arrivals.clone()
    }
}

impl State {
    fn answer(&mut self, cloud: &str, head: &[String], body: &[u8]) -> Vec<u8> {
        self.arrivals.push(Instant::now());
        let scripted = self.script.pop_front().filter(|status| !status.is_empty());
        if let Some(status) = scripted.or((body.len() > 1 << 20).then(|| "413 No".into())) {
            let rest = "connection: close\r\ncontent-type: text/html\r\n\r\n<html></html>";
            return format!("HTTP/1.1 {status}\r\n{rest}").into();
        }
        let head = format!("{}\r\nconnection: close\r\n\r\n", head.join("\r\n"));
        let (mut cloud, mut answer) = (TcpStream::connect(cloud).unwrap(), Vec::new());
        cloud.write_all(&[head.as_bytes(), body].concat()).unwrap();
        cloud.read_to_end(&mut answer).unwrap();
        answer
    }
}

fn behind_a_proxy(world: &World) -> (Proxy, Client) {
    let proxy = Proxy::start(world);
    let alice = world.connect("alice", &proxy.url, &ClientOptions::new()).unwrap();
    (proxy, alice)
}

#[test]
fn a_refusal_that_passes_is_tried_again_a_few_times() {
    let world = World::new();
    let (proxy, mut alice) = behind_a_proxy(&world);
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    for (time, status) in (0..).zip(["408 a", "429 a", "502 a", "503 a", "504 a"]) {
        proxy.script(&[status]);
        alice.append("s", status, &series([time])).unwrap();
        assert_eq!(proxy.arrivals().len(), 2);
    }
    assert_eq!(alice.readings("s", ..).unwrap(), series(0..5));

    proxy.script(&["429 a\r\nretry-after: soon"; 9]);
    fails(alice.count("s", ..), "Too Many Requests (HTTP 429)");
    assert_eq!(proxy.arrivals().len(), 4);
    proxy.script(&["403 a\r\nretry-after: 0"]);
    refused(alice.count("s", ..), Refusal::Forbidden, "HTTP 403");
}

#[test]
fn retry_after_is_obeyed_up_to_a_minute() {
    let world = World::new();
    let (proxy, mut alice) = behind_a_proxy(&world);
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    proxy.script(&["429 a\r\nretry-after: 1"]);
    assert_eq!(alice.count("s", ..).unwrap(), 0);
    assert!(proxy.arrivals()[1] - proxy.arrivals()[0] >= Duration::from_secs(1));

    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    for (pause, words) in [("61", "try again in 61 s"), (&tomorrow, "try again in 86")] {
        proxy.script(&[&format!("503 a\r\nretry-after: {pause}")]);
        refused(alice.count("s", ..), Refusal::Unavailable, words);
        assert_eq!(proxy.arrivals().len(), 1);
    }
}

#[test]
fn a_wide_batch_gets_through_and_is_added_once_wherever_it_was_cut_off() {
    let world = World::new();
    let ((proxy, mut alice), readings) = (behind_a_proxy(&world), series(0..1030));
    alice.create_stream("s", options(Mode::Sharing, 48)).unwrap();
    proxy.script(&["", "403 a"]);
    refused(alice.append("s", "a", &readings), Refusal::Forbidden, "HTTP 403");
    assert_eq!(alice.count("s", ..).unwrap(), 512);
    // Other readings under that name are refused, whether they would go in halves or whole.
    for other in [&readings[..600], &readings[..512]] {
        refused(alice.append("s", "a", other), Refusal::Conflict, "other readings");
    }
    alice.append("s", "a", &readings).unwrap();
    assert_eq!(found(alice.sum("s", ..)), expected(&readings, ..));
}

/// Keyhole 0.1.0 made `version-1-wide`. It appended these readings as the batch "all", in requests
/// of 1024 and 520, and then deleted those from time 3 on to keep the files small. The receipts stay.
#[test]
fn a_wide_batch_that_the_first_release_sent_adds_nothing() {
    let readings: Vec<_> = (0..1544).map(|time| Reading::new(time, time << 30)).collect();
    let mut world = World::with_no_server();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cloud/version-1-wide");
    fs::copy(fixture.join("alice.keys"), world.path("alice")).unwrap();
    world.directory = world.directory_of(&USERS);
    world.database.load(&fs::read_to_string(fixture.join("cloud.sql")).unwrap());
    world.servers.push(Server::start(&world.config()).unwrap());
    assert_eq!(
        world.database.number("SELECT max(readings) FROM receipts WHERE readings < 1541"),
        1024
    );

    let ((_proxy, mut alice), before) = (behind_a_proxy(&world), world.database.dump(&["seen"]));
    alice.append("wide", "all", &readings).unwrap();
    refused(alice.append("wide", "all", &readings[1..]), Refusal::Conflict, "other readings");
    assert!(world.database.dump(&["seen"]) == before);
    assert_eq!(alice.readings("wide", ..).unwrap(), readings[..3]);
}
