//! Ctrl-C and its like, put off until the example has removed its stream and its folder of keys.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, io, thread};

use platform::console::Result;
use signal_hook::consts;

const SIGNALS: &[c_int] = &[
    consts::SIGINT,
    consts::SIGTERM,
    #[cfg(unix)]
    consts::SIGHUP,
];
const POLL: Duration = Duration::from_millis(100);
/// How long the work may take to stop by itself.
const PATIENCE: Duration = Duration::from_secs(5);

/// The signal that has arrived, or 0.
#[derive(Clone, Default)]
pub(crate) struct Interruption(Arc<AtomicUsize>);

impl Interruption {
    /// From here on, a signal only leaves its number.
    pub(crate) fn listen(&self) -> io::Result<()> {
        SIGNALS.iter().try_for_each(|&signal| {
            signal_hook::flag::register_usize(signal, self.0.clone(), signal as usize).map(drop)
        })
    }

    fn signal(&self) -> Option<c_int> {
        Some(self.0.load(Ordering::SeqCst) as c_int).filter(|&signal| signal != 0)
    }

    /// Fails once a signal has arrived, so that the work returns and tidies up on its way.
    pub(crate) fn check(&self) -> Result<()> {
        self.signal().map_or(Ok(()), |_| Err("interrupted".into()))
    }

    /// If a signal has arrived, ends the process as it would have.
    pub(crate) fn obey(&self) {
        if let Some(signal) = self.signal() {
            // If even this fails, the program ends with the error of `check`.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    }

    /// Removes `folder` and obeys a signal even if the work is waiting for a server that has gone
    /// silent. Where no thread can start, that wait has to run out first.
    pub(crate) fn guard(&self, folder: PathBuf) {
        let interruption = self.clone();
        let _ = thread::Builder::new().spawn(move || {
            while interruption.signal().is_none() {
                thread::sleep(POLL);
            }
            thread::sleep(PATIENCE);
            let _ = fs::remove_dir_all(folder);
            interruption.obey();
        });
    }
}
