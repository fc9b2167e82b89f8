//! Directories and key files.

use std::fs;

use phe_cloud::{Directory, IdentityProvider, KeyFile, Mode, SigningKey};

use crate::world::*;

#[test]
fn a_directory_needs_its_operator_and_its_date() {
    let (world, rng) = (World::with_no_server(), &mut seeded(9));
    let cards = USERS.map(|user| KeyFile::open(world.path(user)).unwrap().card());
    assert_eq!(world.directory.lookup("bob").unwrap(), cards[1]);
    let [operator, other] = [(); 2].map(|()| SigningKey::generate(rng));
    let signed = Directory::sign(&other, &cards, u64::MAX).unwrap();
    fails(Directory::verify(&signed, &operator.verifying_key()), "the message is from");
    fails(Directory::sign(&operator, &cards, 1_000), "expired");
    let impostor = KeyFile::create(world.path("impostor"), "bob", rng).unwrap().card();
    fails(Directory::sign(&operator, &[cards[1].clone(), impostor], u64::MAX), "twice");
}

#[test]
fn a_key_file_is_private_locked_and_never_overwritten() {
    let world = World::new();
    let mut alice = world.client("alice");
    alice.create_stream("s", options(Mode::Standard, 16)).unwrap();
    #[cfg(unix)]
    {
        let metadata = fs::metadata(world.path("alice")).unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777, 0o600);
    }
    fails(KeyFile::open(world.path("alice")), "open elsewhere");
    drop(alice);
    fails(KeyFile::create(world.path("alice"), "alice", &mut seeded(9)), "never overwritten");
    assert_eq!(world.client("alice").streams(), ["s"]);

    let elsewhere = World::new();
    fails(world.connect("alice", elsewhere.servers[0].url(), &impatient()), "another cloud");
    let mut bytes = fs::read(world.path("alice")).unwrap();
    bytes[60] ^= 1;
    fs::write(world.path("alice"), bytes).unwrap();
    fails(KeyFile::open(world.path("alice")), "alice: the bytes are damaged");
}
