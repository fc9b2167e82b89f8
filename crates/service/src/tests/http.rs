//! The limits on memory and on each address, through real sockets.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::http::{Listener, Network, Options, Routes, Server, TEXT};

const LARGE: u32 = 1 << 20;

fn start(change: impl FnOnce(&mut Options)) -> Server {
    let mut options = Options::new(LARGE);
    options.read_timeout = Duration::from_secs(500);
    change(&mut options);
    let routes = Routes::new(crate::logger!("test")).get("/", TEXT, || Ok("hello".into())).post(
        "/",
        TEXT,
        |body| Ok(body.len().to_string().into()),
    );
    Listener::bind(&options).unwrap().serve(routes).unwrap()
}

fn connect(server: &Server) -> TcpStream {
    let socket = TcpStream::connect(server.url().trim_start_matches("http://")).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket
}

fn begin(server: &Server, method: &str, headers: &str) -> TcpStream {
    let mut socket = connect(server);
    write!(socket, "{method} / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n{headers}\r\n").unwrap();
    socket
}

fn finish(mut socket: TcpStream, body_len: u32) -> String {
    socket.write_all(&vec![7; body_len as usize]).unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    response
}

fn post(server: &Server, headers: &str, len: u32) -> String {
    finish(begin(server, "POST", &format!("{headers}content-length: {len}\r\n")), len)
}

/// The server says "100 Continue" only once it starts to read the body.
fn offer_large(server: &Server) -> TcpStream {
    begin(server, "POST", &format!("expect: 100-continue\r\ncontent-length: {LARGE}\r\n"))
}

fn is_invited(socket: &TcpStream) -> bool {
    let mut lines = BufReader::new(socket).lines();
    lines.next().is_some_and(|line| line.is_ok_and(|line| line.contains("100 Continue")))
}

#[test]
fn a_server_whose_read_timeout_is_endless_answers() {
    let server = start(|options| options.read_timeout = Duration::MAX);
    assert!(post(&server, "", LARGE).starts_with("HTTP/1.1 200"));
}

#[test]
fn head_is_get_without_the_body() {
    let server = start(|_| {});
    let [get, head] = ["GET", "HEAD"].map(|method| finish(begin(&server, method, ""), 0));
    assert!(get.starts_with("HTTP/1.1 200") && get.ends_with("\r\n\r\nhello"), "{get}");
    assert!(head.starts_with("HTTP/1.1 200") && head.ends_with("\r\n\r\n"), "{head}");
}

#[test]
fn a_large_body_waits_for_memory_and_a_small_one_does_not() {
    let server = start(|options| options.body_memory = 2 * LARGE);
    let [first, second] = [(); 2].map(|()| offer_large(&server));
    assert!(is_invited(&first) && is_invited(&second));
    let third = offer_large(&server);
    assert!(post(&server, "", 1000).ends_with("\r\n1000"));
    third.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    assert!(!is_invited(&third));

    // A client that goes away gives its room back, as does one that is answered.
    drop(first);
    third.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    assert!(is_invited(&third));
    assert!(finish(third, LARGE).ends_with("\r\n1048576"));
    assert!(post(&server, "", LARGE).ends_with("\r\n1048576"));
}

#[test]
fn an_address_past_its_rate_is_told_when_to_come_back() {
    let server = start(|options| options.rate_limit = 1.try_into().ok());
    assert!(post(&server, "", 1).starts_with("HTTP/1.1 200"));
    // Nobody is a trusted proxy, so the header changes nothing.
    let refused = post(&server, "x-forwarded-for: 192.0.2.1\r\n", LARGE);
    assert!(refused.starts_with("HTTP/1.1 429"), "{refused}");
    let wait = refused.lines().find_map(|line| line.strip_prefix("retry-after: ")).unwrap();
    assert!((1..=60).contains(&wait.parse::<u32>().unwrap()), "{wait}");
}

#[test]
fn behind_a_proxy_each_client_has_its_own_rate() {
    let server = start(|options| {
        options.rate_limit = 1.try_into().ok();
        options.trusted_proxies = vec![Network { address: [127, 0, 0, 1].into(), prefix_len: 32 }];
    });
    let status = |hops| post(&server, &format!("x-forwarded-for: {hops}\r\n"), 1)[9..12].to_owned();
    assert_eq!(["2001:db8::1", "192.0.2.1, 2001:db8::2"].map(status), ["200", "429"]);
    // Two addresses share a slot once in 65,536 runs.
    assert!(["192.0.2.1", "192.0.2.2"].map(status).contains(&"200".into()));
    assert!((0..3).all(|_| post(&server, "", 1).starts_with("HTTP/1.1 200")));
}

#[test]
fn one_address_cannot_take_all_the_memory_or_connections() {
    let server = start(|options| options.rate_limit = 1000.try_into().ok());
    let uploads: Vec<_> = (0..8).map(|_| offer_large(&server)).collect();
    assert!(uploads.iter().all(is_invited));
    assert!(post(&server, "", LARGE).starts_with("HTTP/1.1 429"));
    assert!(post(&server, "", 1).starts_with("HTTP/1.1 200"));

    let mut idle: Vec<_> = (0..25).map(|_| connect(&server)).collect();
    assert_eq!(idle[24].read(&mut [0]).unwrap(), 0);
    write!(idle[0], "GET / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n").unwrap();
    assert!(finish(idle.remove(0), 0).ends_with("hello"));
}
