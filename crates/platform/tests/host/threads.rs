//! Loops where rayon's pool has no threads. The pool is global, so each case is a forked process.

#![allow(unsafe_code)]

use std::collections::HashSet;
use std::panic::{UnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::thread;

use platform::parallel;

/// Fails if `work` panics or hangs in a forked child.
fn in_child(work: impl FnOnce() + UnwindSafe) {
    // SAFETY: the child runs only `work`, and never returns to the test harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(catch_unwind(work).is_err().into());
        }
        let mut status = -1;
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
        assert_eq!(status, 0, "the child's wait status");
    }
}

fn loops_stay_on_this_thread() {
    let results = parallel::map(1000, 1, |index| (index, thread::current().id()));
    assert!(results.into_iter().eq((0..1000).map(|index| (index, thread::current().id()))));
    let mut squares = [0; 1000];
    parallel::for_each(&mut squares, 1, || (), |(), index, square| *square = index * index);
    assert_eq!((squares[999], parallel::threads()), (998_001, 1));
}

/// The barrier opens only if two threads reach it.
fn loops_use_two_threads() {
    while parallel::threads() < 2 {
        thread::yield_now();
    }
    let barrier = Barrier::new(2);
    let threads = parallel::map(2, 1, |_| (barrier.wait(), thread::current().id()).1);
    assert_eq!(HashSet::<_>::from_iter(threads).len(), 2);
}

fn pool_of_two() -> rayon::ThreadPoolBuilder {
    rayon::ThreadPoolBuilder::new().num_threads(2)
}

#[test]
fn a_forked_child_works_without_the_pool() {
    in_child(|| {
        // SAFETY: the child has one thread.
        unsafe { std::env::set_var("RAYON_NUM_THREADS", "2") };
        loops_use_two_threads();
        in_child(loops_stay_on_this_thread);
        loops_use_two_threads();
    });
    // The program started the pool itself, and Keyhole first meets it in the child.
    in_child(|| {
        pool_of_two().build_global().unwrap();
        in_child(|| {
            loops_stay_on_this_thread();
            pool_of_two().build().unwrap().install(loops_use_two_threads);
        });
        loops_use_two_threads();
    });
}

/// Rust reads `RUST_MIN_STACK` once, so this case is a fresh run of the test program.
#[test]
fn loops_run_where_no_thread_can_start() {
    const NAME: &str = "threads::loops_run_where_no_thread_can_start";
    if thread::Builder::new().spawn(|| ()).is_err() {
        return loops_stay_on_this_thread();
    }
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", NAME, "--test-threads=1"])
        .env("RUST_MIN_STACK", "1152921504606846976")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}
