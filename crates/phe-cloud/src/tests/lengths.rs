//! The longest request of each kind, against the 1 MiB that nginx lets through by default.

use envelope::Id;
use fe_core::stored::Kind;

use super::world::*;
use crate::client::calls::appends::request_len;
use crate::client::keys::inbox::Ring;
use crate::protocol::limits::{MAX_EPOCHS, MAX_GRANTS, MAX_MEMBERS, MAX_SPANS};
use crate::protocol::messages::*;
use crate::{Access, Client, Split, StreamOptions};

const MIB: usize = 1 << 20;
const ID: Id = Id::new([1; 16]);
const SPAN: Span = Span { first: [0; 64], last: [0; 64] };

fn len<R: Request>(client: &Client, request: &R) -> usize {
    client.transport.sign(&client.file.keys.signing, request, 0, &mut seeded(0)).unwrap().len()
}

#[test]
fn an_append_of_any_split_fits() {
    let world = World::new();
    let mut alice = world.client("alice");
    let limbs = [16, 32, 48, 64].map(|bits| Split::limbs(bits).unwrap());
    let remainders = [2, 3, 4, 5].map(|parts| Split::crt(32, parts, 100).unwrap());
    for mode in [Mode::Standard, Mode::Sharing] {
        for split in [limbs, remainders].concat() {
            let options = StreamOptions::new(mode, split);
            alice.create_stream("s", options).unwrap();
            let mut append = alice.encrypt("s", [ID; 2], &series([1])).unwrap();
            let value = append.rows[0].1.value.clone();
            let row = || ([0; 64], Row { time: [0; 48], value: value.clone() });
            append.rows.resize_with(request_len(options), row);
            assert!(len(&alice, &append) <= MIB, "{options:?}");
            alice.delete_stream("s").unwrap();
        }
    }
}

#[test]
fn queries_and_changes_to_groups_fit() {
    let world = World::new();
    let mut alice = world.client("alice");
    let buckets = vec![(0, vec![SPAN]); MAX_SPANS];
    assert!(len(&alice, &CloseBuckets { stream: ID, buckets }) <= MIB);
    let target = Target { stream: ID, epochs: 1, grant: Some((ID, ID)) };
    let ranges = vec![vec![SPAN]; MAX_SPANS];
    assert!(len(&alice, &Sums { target, counts_only: false, ranges }) <= MIB);

    let (card, inbox) = (alice.file.card(), alice.file.keys.inbox.clone());
    let ring: Ring = vec![(1, inbox); 16];
    let sealed = alice.seal(Kind::CLOUD_GROUP_KEYS, (ID, &card.address), &[], &ring).unwrap();
    let (entry, keys) = (vec![0; 4096], vec![(ID, sealed); MAX_MEMBERS]);
    assert!(len(&alice, &ChangeGroup { group: ID, entry, keys }) <= MIB);
}

/// A change of keys or grants must be one transaction, so it can't be split.
#[test]
fn a_configuration_fits_while_grants_times_epochs_is_at_most_2500() {
    let world = World::new();
    let (mut alice, name) = (world.client("alice"), "s".repeat(255));
    alice.create_stream(&name, gridded()).unwrap();
    alice.grant(&name, "bob", Access::Readings, ..).unwrap();
    let (mut stream, rng) = (alice.file.stream(&name).unwrap().clone(), &mut seeded(9));
    for grants in [MAX_GRANTS, 10] {
        while stream.epochs.len() < (2500 / grants).min(MAX_EPOCHS) {
            stream.start_epoch(rng);
        }
        stream.grants = vec![stream.grants[0].clone(); grants];
        let configure = alice.configuration(&stream).unwrap();
        assert!(len(&alice, &configure) <= MIB, "{}", len(&alice, &configure));
    }
}

#[test]
fn a_longer_request_that_is_refused_as_too_large_names_the_proxys_setting() {
    let world = World::new();
    let mut alice = world.client("alice");
    let rows = |value_len: usize| {
        let row = |_| ([0; 64], Row { time: [0; 48], value: vec![0; value_len] });
        let (key, rows) = (fe_core::SetupId::NONE, (0..1025).map(row).collect());
        Append { stream: ID, batch: ID, contents: ID, key, rows }
    };
    fails(alice.call(&rows(1024)), "client_max_body_size 4m");
    assert!(!alice.call(&rows(1)).unwrap_err().to_string().contains("proxy"));
}
