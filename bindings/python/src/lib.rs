//! `keyhole._native`: plain functions over the crates, for the package in `python/keyhole`.
//!
//! That package holds the classes and their docs, checks arguments, and turns arrays into the bytes
//! that these functions take. `_native.pyi` lists them with their types.

// What every function shares.
mod error;
mod exit;
mod handle;
mod numbers;
mod stored;
mod work;

// One for each module of the package.
mod aggregation;
mod classifier;
mod cloud;
mod inner_product;
mod login;

use pyo3::prelude::*;

/// Defines a module's `export`, which adds these functions to `keyhole._native`.
macro_rules! export {
    ($($function:ident),* $(,)?) => {
        pub fn export(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($function, module)?)?;)*
            Ok(())
        }
    };
}
pub(crate) use export;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    platform::Backend::requested().map_err(error::input)?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<handle::Handle>()?;
    exit::register(module)?;
    stored::export(module)?;
    inner_product::export(module)?;
    classifier::export(module)?;
    login::export(module)?;
    aggregation::export(module)?;
    cloud::export(module)
}
