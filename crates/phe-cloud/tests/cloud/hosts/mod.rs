//! The cloud on sick hosts. These tests start PostgreSQL clusters of their own and fill small disks,
//! which `.ci/postgres` provides.

mod certificates;
mod cluster;
mod full_disk;
mod outages;

use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

fn provided(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect("run this test through .ci/postgres").into()
}

/// The limit only turns a hang into a failure.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never came to hold");
        sleep(Duration::from_millis(50));
    }
}
