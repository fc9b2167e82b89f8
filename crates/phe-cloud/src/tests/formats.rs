//! Stored bytes: every kind is checked, and those of the first release still open.

use envelope::{Envelope, VerifyingKey};
use fe_core::stored::Kind;
use fe_core::{Stored, conformance};

use crate::client::keys::index::Index;
use crate::client::keys::key_file::Keys;
use crate::protocol::field::Field;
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
    let deployment = Field::decode(&reply.body).unwrap();
    let kind = Kind::CLOUD_REQUEST;
    let verified = request.verify(kind, deployment, Append::recipient()).unwrap();
    let (_, append) = <(Id, Append)>::decode(verified.body()).unwrap();
    let (epoch, (tag, row)) = (&keys.streams[0].epochs[0], &append.rows[0]);
    let index = Index::new(&epoch.index);
    assert_eq!((index.tag(7), index.open(&row.time).unwrap()), (*tag, 7));
    assert_eq!(epoch.data.decrypt(&[&row.value]).unwrap(), [(1, -42)]);
}
