//! Ctrl-C and SIGTERM end the program without running destructors. So on Unix a thread waits for
//! them, and removes the unfinished files first.
//!
//! It starts with the first such file. A server writes none, and keeps its own way of stopping.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use platform::fs::NewFile;

struct State {
    watching: bool,
    /// Temporary names. Those of finished files no longer exist, and removing them does nothing.
    unfinished: Vec<PathBuf>,
    /// How many calls of `put_off` are running.
    put_off: usize,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> =
        Mutex::new(State { watching: false, unfinished: Vec::new(), put_off: 0 });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a file that an interruption removes.
pub(crate) fn guard(start: impl FnOnce() -> io::Result<NewFile>) -> io::Result<NewFile> {
    let mut state = state();
    if !state.watching {
        #[cfg(unix)]
        watch()?;
        state.watching = true;
    }
    let file = start()?;
    state.unfinished.push(file.temporary_path().to_owned());
    Ok(file)
}

/// Runs steps that belong together, after a file was started. An interruption waits for their end,
/// unless it is repeated.
pub(crate) fn put_off<T>(steps: impl FnOnce() -> T) -> T {
    state().put_off += 1;
    let result = steps();
    state().put_off -= 1;
    result
}

#[cfg(unix)]
fn watch() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    let (send, receive) = std::sync::mpsc::channel::<Signals>();
    let watcher = std::thread::Builder::new().spawn(move || {
        let Ok(mut signals) = receive.recv() else { return };
        let Some(signal) = signals.forever().next() else { return };
        // Held to the end, so that no other file is started.
        let state = loop {
            let state = state();
            if state.put_off == 0 || signals.pending().next().is_some() {
                break state;
            }
            drop(state);
            std::thread::sleep(std::time::Duration::from_millis(10));
        };
        for path in &state.unfinished {
            let _ = std::fs::remove_file(path);
        }
        // Dying of the signal itself tells a calling script to stop too.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    // Where no thread can start, a signal keeps its usual effect and may leave a temporary file.
    if watcher.is_ok() {
        let _ = send.send(Signals::new([SIGINT, SIGTERM])?);
    }
    Ok(())
}
