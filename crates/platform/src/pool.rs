//! Whether rayon's pool has threads in this process.
//!
//! Rayon panics when it can't start its global pool. A forked child inherits the pool without its
//! threads, and would wait for them for ever. In both cases the calling thread must do the work.

use std::error::Error;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{process, thread};

/// How long the first loop waits to hear from a pool that the program started. A busy pool that
/// answers later is used from then on.
const PATIENCE: Duration = Duration::from_millis(100);

// Atomics and no lock: another thread could hold a lock at the moment of a fork.
static ASKED: AtomicBool = AtomicBool::new(false);
/// The process in which the global pool is known to have threads. No process has the id 0.
static ALIVE_IN: AtomicU32 = AtomicU32::new(0);

pub(crate) fn has_threads() -> bool {
    // WebAssembly has no processes, and there rayon falls back to the calling thread by itself.
    if cfg!(target_family = "wasm") || rayon::current_thread_index().is_some() {
        return true;
    }
    if !ASKED.swap(true, Ordering::Relaxed) {
        find_global_pool();
    }
    ALIVE_IN.load(Ordering::Relaxed) == process::id()
}

fn find_global_pool() {
    // A pool that failed to start stays broken for the whole program, so first see that a thread can.
    if !thread::Builder::new().spawn(|| ()).is_ok_and(|probe| probe.join().is_ok()) {
        return;
    }
    let mark_alive = || ALIVE_IN.store(process::id(), Ordering::Relaxed);
    match rayon::ThreadPoolBuilder::new().build_global() {
        Ok(()) => mark_alive(),
        // Only the operating system's refusal has a source.
        Err(refusal) if refusal.source().is_some() => {}
        // The program started the pool, perhaps before a fork. Only a task that runs can tell.
        Err(_) => {
            let (answer, answered) = mpsc::channel();
            rayon::spawn(move || {
                mark_alive();
                let _ = answer.send(());
            });
            let _ = answered.recv_timeout(PATIENCE);
        }
    }
}
