//! A cloud that talks nonsense gives errors, and never a panic or an endless loop.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use envelope::Id;
use fe_core::Stored;
use rand::RngExt;

use super::world::*;
use crate::field::Field;
use crate::messages::*;
use crate::{Client, Error, Reading};

/// Gives every request the body that was last set.
struct Mock {
    url: String,
    body: Arc<Mutex<Vec<u8>>>,
}

impl Mock {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let body = Arc::<Mutex<Vec<u8>>>::default();
        let answer = body.clone();
        thread::spawn(move || {
            for socket in listener.incoming() {
                let mut socket = BufReader::new(socket.unwrap());
                let head =
                    socket.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty());
                let length = head
                    .filter_map(|it| it.strip_prefix("content-length: ")?.parse::<usize>().ok())
                    .sum();
                socket.read_exact(&mut vec![0; length]).unwrap();
                let body = answer.lock().unwrap().clone();
                let head = format!(
                    "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                // The client hangs up on a reply that is too long.
                let _ = socket.get_mut().write_all(&[head.into(), body].concat());
            }
        });
        Self { url, body }
    }

    fn reply(&self, body: Vec<u8>) {
        *self.body.lock().unwrap() = Reply { body }.to_bytes();
    }
}

/// A client of the mock, and a true answer to the sum of its stream.
fn misled() -> (World, Mock, Client, Vec<Total>) {
    let (world, mock) = (World::new(), Mock::start());
    let mut alice = world.client("alice");
    alice.create_stream("s", gridded()).unwrap();
    alice.append("s", "a", &[Reading::new(1, 20), Reading::new(2, 22)]).unwrap();
    let view = alice.view("s".into()).unwrap();
    let request = Sums {
        target: view.target,
        counts_only: false,
        ranges: vec![vec![view.indexes().unwrap()[0].span(view.times)]],
    };
    let totals = alice.call(&request).unwrap();
    mock.reply(alice.transport.deployment.encode());
    drop(alice);
    let alice = world.connect("alice", &mock.url, &impatient()).unwrap();
    (world, mock, alice, totals)
}

#[test]
fn a_damaged_sum_is_an_error() {
    let (_world, mock, mut alice, totals) = misled();
    let (honest, rng) = (totals.encode(), &mut seeded(1));
    mock.reply(honest.clone());
    assert_eq!(found(alice.sum("s", ..)), (2, 42));
    for place in (0..24).chain((0..30).map(|_| rng.random_range(24..honest.len()))) {
        let mut changed = honest.clone();
        changed[place] ^= 1;
        for body in [changed, honest[..place].to_vec()] {
            mock.reply(body);
            assert!(matches!(alice.sum("s", ..), Err(Error::BadReply(_))), "byte {place}");
        }
    }
    mock.reply(Vec::<Total>::new().encode());
    fails(alice.sum("s", ..), "one sum for each range");
    for body in [b"<html>".to_vec(), vec![0; 5 << 20]] {
        *mock.body.lock().unwrap() = body;
        fails(alice.sum("s", ..), "reply is malformed");
    }
}

#[test]
fn pages_that_lead_nowhere_are_errors() {
    let (_world, mock, mut alice, mut totals) = misled();
    mock.reply(ReadingsPage { rows: vec![], next: Some(vec![1]) }.encode());
    fails(alice.readings("s", ..), "leads nowhere");
    mock.reply(BucketsPage { buckets: vec![], next: Some(5) }.encode());
    fails(alice.closed_buckets("s", ..), "leads nowhere");
    mock.reply(BucketsPage { buckets: vec![(i64::MAX, totals.remove(0))], next: None }.encode());
    fails(alice.closed_buckets("s", ..), "out of place");
    let next = Some((Id::new([1; 16]), Id::new([1; 16])));
    mock.reply(OffersPage { offers: vec![], next, keyless_groups: vec![] }.encode());
    fails(alice.shared_by("bob"), "leads nowhere");
}
