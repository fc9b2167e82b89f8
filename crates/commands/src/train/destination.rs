//! The file that a model is saved to.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use platform::console::{InFile, Result};
use platform::fs::NewFile;

pub(crate) struct Destination {
    path: PathBuf,
    replace: bool,
}

impl Destination {
    /// Checks, before any training is spent, that `path` can be written and is none of `inputs`.
    pub(crate) fn new<'a>(
        path: &Path,
        replace: bool,
        inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<Self> {
        let destination =
            Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()), replace };
        if path.exists() && !path.is_file()
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err("--out must name a plain file").in_file(path);
        }
        if inputs.flat_map(fs::canonicalize).any(|input| input == destination.path) {
            return Err("--out would replace this input").in_file(path);
        }
        if path.exists() && !replace {
            return Err("it exists already; give --replace to overwrite it").in_file(path);
        }
        let probe = NewFile::public(&destination.path)
            .map_err(|error| format!("its folder can't be written to: {}", error.kind()));
        probe.in_file(path)?;
        Ok(destination)
    }

    /// A failure leaves the file as it was.
    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut file = NewFile::public(&self.path)?;
            file.write_all(bytes)?;
            if self.replace { file.replace() } else { file.create() }
        };
        write().in_file(&self.path)
    }
}
