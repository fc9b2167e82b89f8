//! A cloud that talks nonsense gives errors, and never a panic or an endless loop.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use envelope::Id;
use fe_core::Stored;
use rand::RngExt;

use super::damage::damaged;
use super::world::*;
use crate::protocol::field::Codec;
use crate::protocol::group_log::group_id;
use crate::protocol::messages::*;
use crate::{Access, Admission, Client, Error, Reading};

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

/// Each first page has a value that can't be decrypted, and the error is the second page's.
#[test]
fn nothing_is_decrypted_before_the_last_page() {
    let (_world, mock, mut alice, _) = misled();
    let mut row = alice.encrypt("s", [Id::new([1; 16]); 2], &series([1])).unwrap().rows.remove(0).1;
    row.value.clear();
    mock.reply(ReadingsPage { rows: vec![row], next: Some(vec![1]) }.encode());
    fails(alice.readings("s", ..), "leads nowhere");

    let total = || Total { count: 1, sums: vec![(0, vec![])] };
    let label = alice.file.stream("s").unwrap().label_offset;
    mock.reply(BucketsPage { buckets: vec![(label, total())], next: Some(label + 1) }.encode());
    fails(alice.closed_buckets("s", ..), "out of place");
    mock.reply((0..256).map(|_| total()).collect::<Vec<_>>().encode());
    fails(alice.buckets("s", 0..257, 1), "one sum for each range");
}

#[test]
fn any_damaged_reply_gives_an_error_or_an_answer() {
    let (world, mock) = (World::new(), Mock::start());
    let mut alice = world.client("alice");
    alice.create_stream("s", gridded()).unwrap();
    alice.append("s", "a", &series(0..3)).unwrap();
    alice.close_buckets("s", 0..10).unwrap();
    alice.grant("s", "alice", Access::Readings, ..).unwrap();
    let group = alice.create_group("g", Admission::AnyMember).unwrap();
    let (view, owner) = (alice.view("s".into()).unwrap(), alice.file.card().id());
    let (target, span) = (view.target, view.indexes().unwrap()[0].span(view.times));
    let (first, last, zero) = (i64::MIN, i64::MAX, Id::new([0; 16]));
    let readings = Readings { target, epoch: 0, span, from: vec![] };
    type Use<'a> = &'a dyn Fn(&mut Client) -> bool;
    let replies: [(_, Use<'_>); 6] = [
        (alice.call(&readings).unwrap().encode(), &|it| it.readings("s", ..).is_ok()),
        (alice.call(&ClosedBuckets { target, first, last }).unwrap().encode(), &|it| {
            it.closed_buckets("s", ..).is_ok()
        }),
        (alice.call(&Offers { owner, from: (zero, zero) }).unwrap().encode(), &|it| {
            it.shared_by("alice").is_ok()
        }),
        (alice.call(&GetGroup { group: group_id(owner, "g") }).unwrap().encode(), &|it| {
            it.admit(&group, "alice").is_ok()
        }),
        (alice.call(&GetStream { stream: target.stream }).unwrap().encode(), &|it| {
            it.recover().is_ok()
        }),
        (3u64.encode(), &|it| it.close_buckets("s", 0..3000).is_ok()),
    ];
    mock.reply(alice.transport.deployment.encode());
    drop(alice);
    let mut alice = world.connect("alice", &mock.url, &impatient()).unwrap();
    for (honest, succeeds) in replies {
        mock.reply(honest.clone());
        assert!(succeeds(&mut alice));
        for body in damaged(&honest, 32, &mut seeded(1)) {
            let cut = body.len() < honest.len();
            mock.reply(body);
            assert!(!(succeeds(&mut alice) && cut));
        }
    }
}
