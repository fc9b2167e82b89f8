//! Rows of numbers, as numpy and spreadsheets save them.

#![cfg(test)]

mod csv;
mod npy;
mod pictures;
mod writing;

use std::path::Path;

use files::matrix::{Arguments, Rows};

/// All the rows, or the error without its file's name.
fn read_path(
    path: &Path,
    width: usize,
    decimals: u32,
    arguments: &Arguments,
) -> Result<Vec<Vec<f64>>, String> {
    let read = || {
        let (mut rows, mut all) = (Rows::open(path, width, decimals, arguments)?, Vec::new());
        while let Some(row) = rows.next_row()? {
            all.push(row.to_vec());
        }
        Ok(all)
    };
    let name = format!("{}: ", path.display());
    read().map_err(|error: files::Error| error.to_string().strip_prefix(&name).unwrap().to_owned())
}

fn saved(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn read(bytes: impl AsRef<[u8]>, width: usize) -> Result<Vec<Vec<f64>>, String> {
    read_path(saved(bytes).path(), width, 0, &Arguments::default())
}

/// A file that numpy wrote.
fn array(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/matrix/arrays/{name}.npy", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
