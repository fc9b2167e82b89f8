//! Stored bytes: every kind is checked, and those of the first release still open.

use std::collections::HashSet;

use envelope::{Envelope, VerifyingKey};
use fe_core::stored::Kind;
use fe_core::{Stored, conformance};

use crate::client::keys::index::Index;
use crate::client::keys::key_file::Keys;
use crate::protocol::field::Codec;
use crate::protocol::messages::{Append, Reply, Request};
use crate::protocol::signed::Signed;
use crate::{Card, Directory, Id, IdentityProvider};

pub(super) fn golden<T: Stored>(line: usize) -> T {
    let bytes = hex::decode(include_str!("golden.hex").lines().nth(line).unwrap()).unwrap();
    let object = conformance::stored(&T::from_bytes(&bytes).unwrap());
    assert_eq!(object.to_bytes(), bytes);
    object
}

#[test]
fn golden_bytes_still_open() {
    let (keys, card): (Keys, Card) = (golden(0), golden(1));
    let directory = Directory::verify(&golden::<Envelope>(2), &golden::<VerifyingKey>(3)).unwrap();
    assert_eq!(directory.lookup("alice").unwrap(), card);
    assert_eq!(keys.inbox.address(), card.address);

    // The request appends −42 at time 7, so this pins the tags and sealed times in databases too.
    let (request, reply): (Signed, Reply) = (golden(4), golden(5));
    let deployment = Codec::decode(&reply.body).unwrap();
    let kind = Kind::CLOUD_REQUEST;
    let verified = request.verify(kind, deployment, Append::recipient()).unwrap();
    let (_, append) = <(Id, Append)>::decode(verified.body()).unwrap();
    let (epoch, (tag, row)) = (&keys.streams[0].epochs[0], &append.rows[0]);
    let index = Index::new(&epoch.index);
    assert_eq!((index.tag(7), index.open(&row.time).unwrap()), (*tag, 7));
    assert_eq!(epoch.data.decrypt(&[&row.value]).unwrap(), [(1, -42)]);
}

/// A kind counts only once its golden bytes have been decoded here.
#[test]
fn every_kind_of_the_clouds_has_golden_bytes() {
    fn framed<T: Stored>(line: usize) -> Kind {
        golden::<T>(line);
        T::KIND
    }
    let body = |kind: Kind, layout: &str| {
        let mut lines = include_str!("../../tests/layouts.hex").lines();
        let line = lines.find_map(|line| line.strip_prefix(layout)?.strip_prefix(' '));
        assert!(crate::fuzz::decode(&hex::decode(line.unwrap()).unwrap()), "{layout}");
        kind
    };
    let pinned = HashSet::from([
        framed::<Keys>(0),
        framed::<Card>(1),
        golden::<Envelope>(2).route().kind(),
        framed::<Signed>(4),
        golden::<Signed>(4).envelope.route().kind(),
        framed::<Reply>(5),
        body(Kind::CLOUD_GRANT_NOTE, "Note"),
        body(Kind::CLOUD_GROUP_ENTRY, "Entry"),
        body(Kind::CLOUD_GROUP_KEYS, "Ring"),
    ]);
    // A code with no name prints as its number.
    let named = |kind: &Kind| !kind.to_string().contains("0x");
    assert_eq!(pinned, (0x0800..=0x08ff).map(Kind::from_code).filter(named).collect());
}
