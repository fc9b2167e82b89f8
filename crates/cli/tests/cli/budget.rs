//! The master file's budget, with processes that race or are killed.

use std::process::Child;
use std::time::{Duration, Instant};

use crate::inner_product::owner;
use crate::party::{Party, Ran};

/// Asks for the key to one entry of `length`, which no other such key gives.
fn ask(owner: &Party, master: &str, entry: usize, length: usize) -> Child {
    let weights: Vec<_> = (0..length).map(|index| if index == entry { "1" } else { "0" }).collect();
    owner.write(&format!("{entry}.csv"), weights.join(","));
    owner
        .command(&format!("keygen {entry}.csv --master {master} --out {entry}.key"))
        .spawn()
        .unwrap()
}

fn used(owner: &Party) -> u64 {
    owner.json("inspect master.key")["keys_used"].as_u64().unwrap()
}

#[test]
fn processes_that_race_under_any_name_share_one_budget() {
    let owner = owner("--length 12 --max-x 9 --max-y 9 --max-keys 5");
    let mut names = vec!["master.key", "./master.key"];
    #[cfg(unix)]
    {
        std::fs::create_dir(owner.path("elsewhere")).unwrap();
        std::os::unix::fs::symlink("../master.key", owner.path("elsewhere/link")).unwrap();
        names.push("elsewhere/link");
    }
    // They all wait for this lock, and then start together.
    let lock = platform::fs::Lock::wait_beside(owner.path("master.key")).unwrap();
    let children: Vec<_> = (0..12).map(|i| ask(&owner, names[i % names.len()], i, 12)).collect();
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!(used(&owner), 0);
    drop(lock);

    let mut served = 0;
    for (entry, child) in children.into_iter().enumerate() {
        let ran = Ran::from(child.wait_with_output().unwrap());
        let has_key = owner.path(&format!("{entry}.key")).exists();
        assert!(ran.status == Some(0) || ran.stderr.contains("budget"), "{ran:?}");
        assert_eq!(ran.status, Some(if has_key { 0 } else { 2 }));
        served += u64::from(has_key);
    }
    assert_eq!((served, used(&owner)), (5, 5));
    assert!(cfg!(not(unix)) || owner.path("elsewhere/link").is_symlink());
}

#[test]
fn a_killed_process_leaves_no_key_that_is_not_counted() {
    let owner = owner("--length 64 --max-x 9 --max-y 9 --max-keys 64 --scheme curve");
    let holds_bytes = |name: &str| owner.path(name).metadata().is_ok_and(|found| found.len() > 0);
    let (mut before, mut killed) = (0, 0);
    for entry in 0..40 {
        let (key, old) = (format!("{entry}.key"), owner.read("master.key"));
        let has_key = || owner.files().iter().any(|n| is_for(n, &key) && holds_bytes(n));
        let leftovers = owner.files();
        let saving = || owner.files().difference(&leftovers).any(|n| is_for(n, "master.key"));
        // Each moment that matters is waited for, so the test doesn't depend on speed.
        let (mut child, start) = (ask(&owner, "master.key", entry, 64), Instant::now());
        while child.try_wait().unwrap().is_none() {
            if match entry % 4 {
                0 => saving(),
                1 => owner.read("master.key") != old,
                2 => has_key(),
                _ => start.elapsed().as_micros() > 250 * entry as u128,
            } {
                child.kill().unwrap();
                killed += usize::from(!child.wait().unwrap().success());
            }
        }
        // Even the bytes of an unfinished key are there only once it is counted.
        let now = used(&owner);
        assert!(now == before + 1 || now == before && !has_key(), "{entry}: {before}, {now}");
        before = now;
    }
    assert!(killed > 0);

    // The next process isn't locked out, and removes the copies of the secret that were left.
    owner.write(".master.key.keyhole-abc123", owner.read("master.key"));
    assert!(ask(&owner, "master.key", 63, 64).wait().unwrap().success());
    assert_eq!(used(&owner), before + 1);
    assert_eq!(owner.files().iter().filter(|name| is_for(name, "master.key")).count(), 1);
}

/// Whether `name` is that of `file`, finished or not.
fn is_for(name: &str, file: &str) -> bool {
    platform::fs::leftover_of(name).unwrap_or(name) == file
}

#[test]
#[cfg(unix)]
fn a_master_key_whose_count_could_not_be_kept_makes_no_key() {
    let owner = owner("--length 2 --max-x 9 --max-y 9 --scheme curve");
    owner.write("y.csv", "1,2");
    std::fs::hard_link(owner.path("master.key"), owner.path("twin")).unwrap();
    owner.fails(2, "keygen y.csv --master twin --out y.key", &["twin", "hard link"]);
    owner.fails(2, "keygen y.csv --master /dev/stdin --out y.key", &["not a regular file"]);
}
