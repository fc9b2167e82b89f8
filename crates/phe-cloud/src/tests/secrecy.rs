//! What can be done with the database in hand.

use ec_phe::{Ciphertext, ReceivingKey, ShareToken, Sharing};
use fe_core::Stored;
use fe_core::conformance::mend_checksum;

use super::world::*;
use crate::protocol::field::Codec;
use crate::protocol::messages::CloudGrant;
use crate::{Access, Admission, Mode, Reading};

/// The only grant's token for each epoch.
fn tokens(world: &World) -> Vec<ShareToken> {
    let grant =
        CloudGrant::decode(&world.database.query("SELECT permit FROM permits")[0][0]).unwrap();
    grant.tokens.iter().map(|token| ShareToken::from_bytes(token).unwrap()).collect()
}

/// What `token` and `key` open of an epoch's readings and blocks, as (opened, tried).
fn opened(world: &World, epoch: u32, token: &ShareToken, key: &ReceivingKey) -> (usize, usize) {
    let rows = world.database.query(&format!("SELECT total FROM nodes WHERE epoch = {epoch}"));
    let opens = |row: &&Vec<Vec<u8>>| {
        // The key's id is only a label, so a thief would change it.
        let mut bytes = row[0].clone();
        bytes[8..24].copy_from_slice(token.setup_id().as_bytes());
        mend_checksum(&mut bytes);
        key.decrypt(&token.apply(&Ciphertext::<Sharing>::from_bytes(&bytes).unwrap()).unwrap())
            .is_ok()
    };
    (rows.iter().filter(opens).count(), rows.len())
}

#[test]
fn an_old_token_opens_neither_new_nor_rekeyed_data() {
    let world = World::new();
    let [mut alice, bob] = ["alice", "bob"].map(|user| world.client(user));
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    alice.append("s", "old", &series(0..3)).unwrap();
    let grant = alice.grant("s", "bob", Access::Readings, ..).unwrap();
    let (token, key) = (tokens(&world).remove(0), &bob.file.keys.inbox.receiving);
    alice.revoke(&grant).unwrap();
    alice.append("s", "new", &series(3..6)).unwrap();
    assert_eq!(opened(&world, 0, &token, key), (4, 4));
    assert_eq!(opened(&world, 1, &token, key), (0, 4));
    alice.rekey("s", 0).unwrap();
    assert_eq!(opened(&world, 0, &token, key), (0, 4));
    assert_eq!(alice.readings("s", ..).unwrap(), series(0..6));
}

#[test]
fn a_departed_members_key_opens_nothing_new_with_any_token() {
    let world = World::new();
    let [mut alice, mut bob] = ["alice", "bob"].map(|user| world.client(user));
    let group = alice.create_group("g", Admission::AnyMember).unwrap();
    alice.admit(&group, "bob").unwrap();
    alice.create_stream("s", options(Mode::Sharing, 16)).unwrap();
    alice.append("s", "old", &series(0..3)).unwrap();
    alice.grant("s", &group, Access::Readings, ..).unwrap();
    let key = bob.shared_by("alice").unwrap()[0].latest().inbox.receiving.clone();
    let old_token = tokens(&world).remove(0);
    assert_eq!(opened(&world, 0, &old_token, &key), (4, 4));

    bob.leave_group(&group).unwrap();
    alice.rekey("s", 0).unwrap();
    alice.append("s", "new", &series(3..6)).unwrap();
    assert_eq!(tokens(&world).len(), 2);
    for token in tokens(&world).into_iter().chain([old_token]) {
        assert_eq!([0, 1].map(|epoch| opened(&world, epoch, &token, &key)), [(0, 4); 2]);
    }
}

#[test]
fn the_database_holds_no_value_time_name_or_secret() {
    let mut world = World::new();
    let [mut alice, mut bob] = ["alice", "bob"].map(|user| world.client(user));
    let (start, name) = (1_700_000_000_123_450, "a telling name");
    let readings: Vec<_> = (0..12).map(|i| Reading::new(start + i, 0x1234_5678_9abc + i)).collect();
    let mut options = gridded();
    options.split = crate::Split::limbs(48).unwrap();
    alice.create_stream(name, options).unwrap();
    alice.append(name, name, &readings).unwrap();
    alice.close_buckets(name, start..start + 10).unwrap();
    let group = bob.create_group("g", Admission::AnyMember).unwrap();
    alice.grant(name, &group, Access::Readings, start..start + 10).unwrap();
    alice.grant(name, "bob", Access::Aggregates, start..start + 10).unwrap();
    let old = alice.file.stream(name).unwrap().epochs[0].data.clone();
    alice.rekey(name, 0).unwrap();

    let stream = alice.file.stream(name).unwrap();
    let new = &stream.epochs[0].data;
    let mut inboxes = vec![alice.file.keys.inbox.clone(), bob.file.keys.inbox.clone()];
    inboxes.extend(bob.shared_by("alice").unwrap().iter().map(|it| it.latest().inbox.clone()));
    let mut secrets = vec![old.encode(), new.encode(), stream.epochs[0].index.encode()];
    secrets.extend([stream.batches.encode(), alice.file.keys.signing.encode()]);
    secrets.extend(inboxes.iter().flat_map(|it| [it.unsealing.encode(), it.receiving.encode()]));
    // Each of those ends with its secret, and δ comes just before its token's checksum.
    let mut needles: Vec<_> = secrets.iter().map(|it| it[it.len() - 32..].to_vec()).collect();
    let delta = old.rekey_token(new).unwrap();
    needles.extend([delta[delta.len() - 48..][..32].to_vec(), name.into()]);
    let total = expected(&readings, ..).1 as i64;
    for number in readings.iter().flat_map(|it| [it.time(), it.value()]).chain([start / 10, total])
    {
        needles.extend([
            number.to_le_bytes().into(),
            number.to_be_bytes().into(),
            number.to_string().into(),
        ]);
    }

    let mut haystack = world.database.dump(&[]).concat().concat();
    if !world.database.is_postgres() {
        // The file has free pages too. The servers stop first, which empties their journal into it.
        world.servers.clear();
        haystack.extend(std::fs::read(&world.database.name).unwrap());
    }
    let holds = |needle: &[u8]| haystack.windows(needle.len()).any(|window| window == needle);
    assert!(holds(&new.public_key()));
    for needle in needles {
        assert!(!holds(&needle), "{needle:x?}");
    }
}
