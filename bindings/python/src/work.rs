//! Work runs on a thread of its own, so that the caller can release the interpreter and answer Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::rngs::{StdRng, SysRng};

use crate::error::Result;
use crate::handle::lock;

const SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// As a program's main thread has. Rust gives its other threads a quarter of that.
const STACK_LEN: usize = 8 << 20;

pub struct Work {
    /// Seeded by the operating system for each call, so a forked child never shares its parent's.
    pub rng: StdRng,
    pub caller: Caller,
}

pub struct Caller {
    has_left: Arc<AtomicBool>,
}

impl Caller {
    /// A loop calls this at each step, and so ends soon after Ctrl-C.
    pub fn waits(&self) -> Result<()> {
        if self.has_left.load(Ordering::Relaxed) {
            return Err(PyKeyboardInterrupt::new_err(()).into());
        }
        Ok(())
    }
}

/// After Ctrl-C this returns at once. The step that is under way finishes, and its result is dropped.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&mut Work) -> Result<T> + Send + 'static,
) -> Result<T> {
    let slot = Arc::new(Mutex::new(None));
    let filled = Arc::clone(&slot);
    wait_for(
        py,
        Box::new(move |context| {
            let result = work(context);
            *lock(&filled) = Some(result);
        }),
    )?;
    let result = lock(&slot).take();
    result
        .unwrap_or_else(|| Err(PyRuntimeError::new_err("a fault in Keyhole ended the call").into()))
}

fn wait_for(py: Python<'_>, work: Box<dyn FnOnce(&mut Work) + Send>) -> Result<()> {
    let rng = StdRng::try_from_rng(&mut SysRng).map_err(std::io::Error::other)?;
    let (has_left, (running, ended)) = (Arc::new(AtomicBool::new(false)), mpsc::channel::<()>());
    let mut context = Work { rng, caller: Caller { has_left: Arc::clone(&has_left) } };
    thread::Builder::new().stack_size(STACK_LEN).spawn(move || {
        work(&mut context);
        drop(running);
    })?;
    py.detach(move || {
        while ended.recv_timeout(SIGNAL_CHECKS) == Err(mpsc::RecvTimeoutError::Timeout) {
            // A daemon thread may still be here when Python shuts down, and `attach` would panic.
            Python::try_attach(|py| py.check_signals())
                .transpose()
                .inspect_err(|_| has_left.store(true, Ordering::Relaxed))?;
        }
        Ok(())
    })
}
