//! The store in a folder: its files, what it clears, and other processes that race or are killed.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use biometric::{Enrolment, FileStore, Id, Policy, Server, ServerKeys, Store, Stored};
use fe_core::conformance::mend_checksum;
use tempfile::TempDir;

use crate::world::{ALICE, CHANNEL, NOW, SHARED, World};

/// Tells a test that it is the child, and names the store's folder.
const FOLDER: &str = "KEYHOLE_TEST_STORE";
/// The name that the first release's example would give Alice's account.
const ALICE_FILE: &str = "account-b9b16b2f70a9322a0426b16e4110a1d9";

fn server(folder: &Path) -> (Server<FileStore>, FileStore) {
    let keys = ServerKeys::from_bytes(&fs::read(folder.join("keys")).unwrap()).unwrap();
    let store = FileStore::open(folder).unwrap();
    (Server::new(keys, Policy::new(), store.clone()), store)
}

/// A folder in which Alice is enrolled.
fn enrolled() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("keys"), SHARED.keys.to_bytes()).unwrap();
    server(folder.path()).0.enrol(&SHARED.message, NOW).unwrap();
    folder
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Alice's enrolment under an id that no account has.
fn unused_enrolment(store: &FileStore, byte: u8) -> Arc<Enrolment> {
    let id = store.account(ALICE).unwrap().unwrap().enrolment_id();
    let mut bytes = store.enrolment(id).unwrap().unwrap().to_bytes();
    bytes[32..48].fill(byte);
    mend_checksum(&mut bytes);
    Arc::new(Enrolment::from_bytes(&bytes).unwrap())
}

/// The count of unlocks, which the floor, an empty list and the checksum follow.
fn unlocks(store: &FileStore) -> u64 {
    let bytes = store.account(ALICE).unwrap().unwrap().to_bytes();
    u64::from_le_bytes(bytes[bytes.len() - 36..][..8].try_into().unwrap())
}

/// Runs the calling test again, in another process.
fn child(folder: &Path) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env(FOLDER, folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn files_under_the_released_names_open_and_count_failures() {
    let (mut world, folder) = (World::new(90), TempDir::new().unwrap());
    let id = SHARED.device.enrolment_id();
    let enrolment = world.disk.enrolment(id).unwrap().unwrap();
    fs::write(folder.path().join("keys"), SHARED.keys.to_bytes()).unwrap();
    fs::write(folder.path().join(ALICE_FILE), world.account().to_bytes()).unwrap();
    fs::write(folder.path().join(format!("enrolment-{id}")), enrolment.to_bytes()).unwrap();

    for (probe, failures) in [(world.impostor(), 1), (SHARED.eye.clone(), 0)] {
        let outcome = server(folder.path()).0.login(ALICE, &world.message(&probe), CHANNEL, NOW);
        assert_eq!(outcome.unwrap().accepted(), failures == 0);
        assert_eq!(server(folder.path()).0.account(ALICE).unwrap().unwrap().failures(), failures);
    }
    server(folder.path()).0.revoke(ALICE).unwrap();
    assert_eq!(names(folder.path()), [ALICE_FILE, "accounts.lock", "keys"]);
}

#[test]
fn only_the_stores_own_leftovers_are_cleared() {
    let folder = enrolled();
    let (folder, other) = (folder.path(), Id::new([9; 16]));
    let (_, store) = server(folder);
    for name in
        [format!("enrolment-{other}"), "enrolment-notes".into(), ".keys.keyhole-a1b2c3".into()]
    {
        fs::write(folder.join(name), "mine").unwrap();
    }
    let before = names(folder);
    store.insert_enrolment(unused_enrolment(&store, 1)).unwrap();
    for name in [ALICE_FILE.to_owned(), format!("enrolment-{other}")] {
        // As if its writer had been killed.
        std::mem::forget(platform::fs::NewFile::secret(folder.join(name)).unwrap());
    }
    assert_eq!(names(folder).len(), before.len() + 3);
    store.clear_leftovers().unwrap();
    assert_eq!(names(folder), before);
}

#[test]
fn no_enrolment_is_cleared_while_an_account_is_in_doubt() {
    let folder = enrolled();
    let (before, (_, store)) = (names(folder.path()), server(folder.path()));
    let mut account = fs::read(folder.path().join(ALICE_FILE)).unwrap();
    account[32] ^= 1;
    for cause in ["the checksum doesn't match", "comes from another server"] {
        fs::write(folder.path().join(ALICE_FILE), &account).unwrap();
        let error = store.clear_leftovers().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(names(folder.path()), before);
        mend_checksum(&mut account);
    }
}

#[test]
fn an_account_never_names_an_enrolment_that_was_cleared_under_it() {
    let (world, folder) = (World::new(91), TempDir::new().unwrap());
    let store = FileStore::open(folder.path()).unwrap();
    let enrolment = world.disk.enrolment(SHARED.device.enrolment_id()).unwrap().unwrap();
    store.insert_enrolment(enrolment.clone()).unwrap();
    store.clear_leftovers().unwrap();
    let error = store.replace_account(ALICE, None, &world.account()).unwrap_err();
    assert!(error.to_string().contains("send the enrolment message again"), "{error}");
    store.insert_enrolment(enrolment).unwrap();
    assert!(store.replace_account(ALICE, None, &world.account()).unwrap());
}

#[test]
fn two_racing_processes_lose_no_write() {
    if let Some(folder) = env::var_os(FOLDER) {
        let (server, _) = server(folder.as_ref());
        println!("ready");
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return (0..40).for_each(|_| server.unlock(ALICE).unwrap());
    }
    let folder = enrolled();
    let mut children = [(); 2].map(|()| child(folder.path()));
    for child in &mut children {
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("ready")));
    }
    children.iter_mut().for_each(|child| writeln!(child.stdin.as_mut().unwrap()).unwrap());
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(unlocks(&server(folder.path()).1), 80);
}

#[test]
fn a_killed_process_loses_no_finished_write_and_leaves_nothing_uncleared() {
    if let Some(folder) = env::var_os(FOLDER) {
        let (server, store) = server(folder.as_ref());
        let unused = unused_enrolment(&store, 2);
        loop {
            store.insert_enrolment(unused.clone()).unwrap();
            server.unlock(ALICE).unwrap();
            println!("stored");
        }
    }
    let folder = enrolled();
    let (files, (_, store)) = (names(folder.path()), server(folder.path()));
    for pause in 0..8 {
        let (before, mut child) = (unlocks(&store), child(folder.path()));
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut stored = lines.filter(|line| line.as_ref().unwrap().ends_with("stored"));
        assert!(stored.next().is_some());
        // Only so that the kills fall at different steps.
        std::thread::sleep(std::time::Duration::from_micros(1500 * pause));
        child.kill().unwrap();
        child.wait().unwrap();
        let finished = before + 1 + stored.count() as u64;
        assert!((finished..=finished + 1).contains(&unlocks(&store)));
        store.clear_leftovers().unwrap();
        assert_eq!(names(folder.path()), files);
    }
}
