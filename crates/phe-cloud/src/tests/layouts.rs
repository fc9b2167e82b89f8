//! The bytes of every message and of every field in the database. No two fields of a sample are
//! alike, so swapping any two changes its bytes.

use envelope::Id;
use fe_core::SetupId;

use super::formats::golden;
use crate::client::keys::inbox::Ring;
use crate::client::keys::key_file::Keys;
use crate::client::keys::note::{Note, Opening};
use crate::client::time::Interval;
use crate::fuzz::LAYOUTS;
use crate::protocol::field::{Blob, Codec};
use crate::protocol::group_log::{Admission, Change, Entry};
use crate::protocol::identity::Listing;
use crate::protocol::messages::*;
use crate::protocol::signed::Signed;
use crate::{Grid, Split};

fn id(byte: u8) -> Id {
    Id::new([byte; 16])
}

fn span(byte: u8) -> Span {
    Span { first: [byte; 64], last: [byte + 1; 64] }
}

fn row() -> Row {
    Row { time: [0x30; 48], value: vec![0x31] }
}

fn total() -> Total {
    Total { count: 0x40, sums: vec![(0x41, vec![0x42])] }
}

fn grant(scope: Scope) -> CloudGrant {
    CloudGrant {
        id: id(0x50),
        grantee: id(0x51),
        generation: 0x52,
        recipient: vec![0x53],
        tokens: vec![vec![0x54], vec![0x55]],
        scope,
        note: vec![0x56],
    }
}

fn settings() -> Settings {
    Settings { mode: Mode::Sharing, split: Split::limbs(32).unwrap(), min_count: Some(0x60) }
}

fn requests() -> Vec<(&'static str, Blob)> {
    let (stream, group) = (id(1), id(2));
    let target = Target { stream, epochs: 0x20, grant: Some((id(0x21), id(0x22))) };
    let configure = Configure {
        stream,
        base: Some(id(3)),
        revision: id(4),
        serial: 5,
        settings: settings(),
        keys: vec![vec![6], vec![7]],
        rekeys: vec![(8, vec![9])],
        grants: vec![grant(Scope::Buckets { first: -10, last: 11 })],
    };
    let (key, rows) = (SetupId::new([5; 16]), vec![([6; 64], row())]);
    let (ranges, keys) = (vec![vec![span(3), span(5)]], vec![(id(4), vec![5])]);
    vec![
        ("Configure", configure.encode()),
        ("GetStream", GetStream { stream }.encode()),
        ("DeleteStream", DeleteStream { stream }.encode()),
        ("Append", Append { stream, batch: id(3), contents: id(4), key, rows }.encode()),
        ("Delete", Delete { stream, id: id(3), spans: vec![span(4)] }.encode()),
        ("Sums", Sums { target, counts_only: true, ranges }.encode()),
        ("Readings", Readings { target, epoch: 3, span: span(4), from: vec![6] }.encode()),
        ("CloseBuckets", CloseBuckets { stream, buckets: vec![(-3, vec![span(4)])] }.encode()),
        ("ClosedBuckets", ClosedBuckets { target, first: -3, last: 4 }.encode()),
        ("Offers", Offers { owner: id(3), from: (id(4), id(5)) }.encode()),
        ("GetGroup", GetGroup { group }.encode()),
        ("ChangeGroup", ChangeGroup { group, entry: vec![3], keys }.encode()),
    ]
}

fn replies() -> Vec<(&'static str, Blob)> {
    let state = StreamState { revision: id(1), serial: 2, keys: vec![vec![3]] };
    let offer = Offer {
        stream: id(1),
        grant: id(2),
        revision: id(3),
        grantee: id(4),
        generation: 5,
        note: vec![6],
    };
    let offers =
        OffersPage { offers: vec![offer], next: Some((id(7), id(8))), keyless_groups: vec![id(9)] };
    vec![
        ("u64", 258u64.encode()),
        ("Option<StreamState>", Some(state).encode()),
        ("Option<StreamState>", None::<StreamState>.encode()),
        ("Vec<Total>", vec![total()].encode()),
        ("ReadingsPage", ReadingsPage { rows: vec![row()], next: Some(vec![1]) }.encode()),
        ("BucketsPage", BucketsPage { buckets: vec![(-1, total())], next: Some(2) }.encode()),
        ("OffersPage", offers.encode()),
        ("GroupState", GroupState { log: vec![vec![1], vec![2]], keys: Some(vec![3]) }.encode()),
    ]
}

fn stored_fields() -> Vec<(&'static str, Blob)> {
    let keys: Keys = golden(0);
    let split = Split::crt(32, 3, 100).unwrap();
    let entry = |change| ("Entry", Entry { previous: [1; 32], change }.encode());
    let found =
        |admission| entry(Change::Found { group: "g".into(), initiator: "i".into(), admission });
    let times = Interval { first: -2, last: 3 };
    let note =
        |opening| ("Note", Note { stream: "s".into(), decimals: 1, times, opening }.encode());
    let ring: Ring = vec![(1, keys.inbox.clone())];
    let users = vec![("n".into(), (id(2), vec![3]))];
    vec![
        ("Settings", settings().encode()),
        ("Settings", Settings { mode: Mode::Standard, split, min_count: None }.encode()),
        ("Permit", grant(Scope::Readings { spans: vec![span(1)] }).encode()),
        ("Permit", grant(Scope::Buckets { first: -1, last: 2 }).encode()),
        ("Vec<Blob>", vec![vec![1u8], vec![2, 3]].encode()),
        ("Signed", golden::<Signed>(4).encode()),
        found(Admission::AnyMember),
        found(Admission::InitiatorOnly),
        entry(Change::Admit { name: "n".into(), key: keys.signing.verifying_key() }),
        entry(Change::Remove { member: id(2) }),
        entry(Change::NewKey { address: vec![2] }),
        ("Address", keys.inbox.address().encode()),
        note(Opening::Readings { indexes: vec![keys.streams[0].epochs[0].index.clone()] }),
        note(Opening::Aggregates { grid: Grid::new(4, 5, 6).unwrap(), label_offset: -7 }),
        ("Ring", ring.encode()),
        ("Listing", Listing { expires: 1, users }.encode()),
    ]
}

/// Each line has a layout's name, and an input of [`crate::fuzz::decode`]. No line may ever change.
#[test]
fn every_layout_has_its_golden_bytes() {
    let samples = [requests(), replies(), stored_fields()].concat();
    let line = |(name, bytes): &(&str, Blob)| {
        let choice = LAYOUTS.iter().position(|layout| layout.0 == *name).unwrap();
        format!("{name} {choice:02x}{}", hex::encode(bytes))
    };
    let mut lines = include_str!("../../tests/layouts.hex").lines();
    for sample in &samples {
        assert_eq!(Some(&*line(sample)), lines.next());
    }
    assert_eq!(lines.next(), None);
    for (name, _) in LAYOUTS {
        assert!(samples.iter().any(|sample| sample.0 == *name), "{name} has no sample");
    }
}

/// A request is signed for its route's name.
#[test]
fn routes_keep_their_names() {
    let routes = [
        Configure::ROUTE,
        GetStream::ROUTE,
        DeleteStream::ROUTE,
        Append::ROUTE,
        Delete::ROUTE,
        Sums::ROUTE,
        Readings::ROUTE,
        CloseBuckets::ROUTE,
        ClosedBuckets::ROUTE,
        Offers::ROUTE,
        GetGroup::ROUTE,
        ChangeGroup::ROUTE,
        DEPLOYMENT_ROUTE,
    ];
    assert_eq!(
        routes.concat(),
        "/v1/configure/v1/stream/v1/delete-stream/v1/append/v1/delete/v1/sums/v1/readings\
         /v1/close-buckets/v1/closed-buckets/v1/offers/v1/group/v1/change-group/v1/deployment"
    );
}
