//! Atomic writes, bounded reads and locks.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::{fs, mem};

use platform::fs::{Lock, NewFile, StateFile, clear_leftovers, leftover_of, read, save_secret};

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn started(path: &Path, bytes: &[u8]) -> NewFile {
    let mut file = NewFile::secret(path).unwrap();
    file.write_all(bytes).unwrap();
    file
}

#[test]
fn a_file_appears_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    started(&path, b"old").create().unwrap();

    drop(started(&path, b"dropped"));
    let error = started(&path, b"second").create().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AlreadyExists);
    let (new, _reader) = (started(&path, b"new"), fs::File::open(&path).unwrap());
    assert_eq!(fs::read(&path).unwrap(), b"old");

    new.replace().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(names(folder.path()), ["key"]);
}

#[test]
fn a_failed_rename_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("taken")).unwrap();
    save_secret(folder.path().join("taken"), b"secret").unwrap_err();
    assert_eq!(names(folder.path()), ["taken"]);
}

#[test]
fn the_longest_name_can_be_written() {
    let folder = tempfile::tempdir().unwrap();
    let name = "é".repeat(127);
    save_secret(folder.path().join(&name), b"secret").unwrap();
    assert_eq!(names(folder.path()), [name]);
}

#[cfg(unix)]
#[test]
fn secrets_are_for_their_owner() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let folder = tempfile::tempdir().unwrap();
    let [inner, secret, public, usual] =
        ["a", "a/b", "c", "d"].map(|name| folder.path().join(name));
    platform::fs::create_secret_folder(&inner).unwrap();
    save_secret(&secret, b"secret").unwrap();
    NewFile::public(&public).unwrap().create().unwrap();
    fs::write(&usual, b"").unwrap();
    assert_eq!([mode(&inner), mode(&secret), mode(&public)], [0o700, 0o600, mode(&usual)]);
}

#[test]
fn only_a_files_own_leftovers_are_cleared() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["key", "key", "key.2"] {
        mem::forget(started(&folder.path().join(name), b"killed"));
    }
    fs::write(folder.path().join(".key.keyhole-notes.txt"), b"mine").unwrap();
    clear_leftovers(folder.path().join("key")).unwrap();
    let left = names(folder.path());
    assert_eq!(
        left.iter().map(|name| leftover_of(name)).collect::<Vec<_>>(),
        [Some("key.2"), None]
    );
}

#[test]
fn reading_stops_at_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, b"12345").unwrap();
    assert_eq!(*read(&path, 5).unwrap(), b"12345");
    assert_eq!(read(&path, 4).unwrap_err().to_string(), "the file is longer than 4 bytes");
    #[cfg(unix)]
    assert_eq!(read("/dev/zero", 1 << 16).unwrap_err().kind(), ErrorKind::FileTooLarge);
}

#[test]
fn a_lock_has_one_holder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("alice.keys");
    let held = Lock::wait_beside(&path).unwrap();
    assert_eq!(names(folder.path()), ["alice.keys.lock"]);
    assert_eq!(Lock::try_beside(&path).unwrap_err().kind(), ErrorKind::ResourceBusy);
    drop(held);
    Lock::try_beside(&path).unwrap();
}

#[test]
fn a_state_file_has_one_writer_and_is_never_made_twice() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    assert_eq!(StateFile::open(&path).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(StateFile::open(folder.path()).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert!(names(folder.path()).is_empty());

    let reserved = StateFile::open_or_reserve(&path).unwrap();
    reserved.save(b"first").unwrap();
    assert_eq!(StateFile::try_open(&path).unwrap_err().kind(), ErrorKind::ResourceBusy);
    assert_eq!(StateFile::create(&path, b"second").unwrap_err().kind(), ErrorKind::AlreadyExists);
    drop(reserved);

    mem::forget(started(&path, b"killed"));
    assert_eq!(fs::read(StateFile::open(&path).unwrap().path()).unwrap(), b"first");
    assert_eq!(names(folder.path()), ["state", "state.lock"]);
}

#[cfg(unix)]
#[test]
fn no_other_name_keeps_the_old_contents_of_a_state_file() {
    let folder = tempfile::tempdir().unwrap();
    let [path, link, twin] = ["state", "link", "twin"].map(|name| folder.path().join(name));
    drop(StateFile::create(&path, b"old").unwrap());

    std::os::unix::fs::symlink(&path, &link).unwrap();
    let by_link = StateFile::open_or_reserve(&link).unwrap();
    assert_eq!(StateFile::try_open(&path).unwrap_err().kind(), ErrorKind::ResourceBusy);
    by_link.save(b"new").unwrap();
    drop(by_link);
    assert_eq!(fs::read(&path).unwrap(), b"new");

    fs::hard_link(&path, &twin).unwrap();
    for name in [&path, &link, &twin] {
        assert!(StateFile::open(name).unwrap_err().to_string().contains("hard link"));
    }
}
