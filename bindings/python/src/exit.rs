//! Keeps workers out of Python while it exits.
//!
//! Python before 3.14 ends any thread that is still running Python code, by unwinding its stack. If
//! Rust called that code, the whole process aborts.

use std::sync::{PoisonError, RwLock};

use pyo3::prelude::*;

use crate::error::{Result, input};

static IS_EXITING: RwLock<bool> = RwLock::new(false);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let atexit = module.py().import("atexit")?;
    atexit.call_method1("register", (wrap_pyfunction!(wait_for_workers, module)?,)).map(drop)
}

#[pyfunction]
fn wait_for_workers(py: Python<'_>) {
    py.detach(|| *IS_EXITING.write().unwrap_or_else(PoisonError::into_inner) = true);
}

/// Runs Python code from a worker. Python doesn't exit until it has returned.
pub fn call_python<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    let is_exiting = IS_EXITING.read().unwrap_or_else(PoisonError::into_inner);
    if *is_exiting {
        return Err(input("Python is exiting"));
    }
    Ok(Python::attach(call)?)
}
