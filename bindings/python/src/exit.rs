//! Keeps workers out of Python while it exits.
//!
//! Python before 3.14 ends any thread that is still running Python code, by unwinding its stack. If
//! Rust called that code, the whole process aborts.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use crate::error::{Result, input};

// Not a lock, which a forked child could inherit from a worker that it doesn't have.
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static WORKERS_IN_PYTHON: AtomicUsize = AtomicUsize::new(0);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    #[cfg(unix)]
    {
        let hooks = pyo3::types::PyDict::new(py);
        hooks.set_item("after_in_child", wrap_pyfunction!(forget_workers, module)?)?;
        py.import("os")?.call_method("register_at_fork", (), Some(&hooks))?;
    }
    let wait = wrap_pyfunction!(wait_for_workers, module)?;
    py.import("atexit")?.call_method1("register", (wait,)).map(drop)
}

#[cfg(unix)]
#[pyfunction]
fn forget_workers() {
    WORKERS_IN_PYTHON.store(0, SeqCst);
}

#[pyfunction]
fn wait_for_workers(py: Python<'_>) {
    IS_EXITING.store(true, SeqCst);
    while WORKERS_IN_PYTHON.load(SeqCst) > 0 {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}

/// Runs Python code from a worker. Python doesn't exit until it has returned.
pub fn call_python<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    WORKERS_IN_PYTHON.fetch_add(1, SeqCst);
    let result = (!IS_EXITING.load(SeqCst)).then(|| Python::attach(call));
    WORKERS_IN_PYTHON.fetch_sub(1, SeqCst);
    Ok(result.ok_or_else(|| input("Python is exiting"))??)
}
