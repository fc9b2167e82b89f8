//! The files that commands write. Each appears whole or not at all.
//!
//! Start a command's files before its work, so that a wrong path is refused at once.

use std::fs;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fe_core::Stored;
use platform::console::{InFile, Result};
use platform::fs::NewFile;
use zeroize::Zeroizing;

use crate::interrupt;

const EXISTS: &str = "it exists already; give --replace to overwrite it";

// Every command that writes a file flattens this into its arguments. It has no doc comment, which
// clap would take for the description of the command.
#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct Replace {
    /// Overwrite a file that exists
    #[arg(long, display_order = 800)]
    replace: bool,
}

impl Replace {
    pub(crate) fn is_allowed(self) -> bool {
        self.replace
    }

    /// Starts a file for its owner alone. `others` are the command's other files, both those that
    /// it reads and those that it writes: this one never takes the place of any of them.
    pub(crate) fn secret(self, path: &Path, others: &[&Path]) -> Result<Output> {
        self.start(path, others, true).in_file(path)
    }

    /// Like [`Replace::secret`], with the usual permissions.
    pub(crate) fn public(self, path: &Path, others: &[&Path]) -> Result<Output> {
        self.start(path, others, false).in_file(path)
    }

    fn start(self, path: &Path, others: &[&Path], secret: bool) -> Result<Output> {
        if path.as_os_str() == "-" {
            return Err("standard output can't be named here; give a file's name".into());
        }
        // `resolve` would drop the separator, and write a file where a folder was meant.
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err("it names a folder; give a file's name".into());
        }
        let target = resolve(path)?;
        if others.iter().any(|other| resolve(other).is_ok_and(|other| other == target)) {
            return Err("this command uses that file for something else; give another name".into());
        }
        match fs::symlink_metadata(&target) {
            // A rename would put a file in the place of a device or a pipe.
            Ok(found) if !found.is_file() => return Err("it exists, and is not a file".into()),
            Ok(_) if !self.replace => return Err(EXISTS.into()),
            _ => {}
        }
        let new = if secret { NewFile::secret } else { NewFile::public };
        let file = interrupt::guard(|| new(target.clone()))?;
        Ok(Output { file, path: path.to_owned(), target, secret, replace: self.replace })
    }
}

/// The path with its links followed, whether or not the file exists.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| {
        let path = std::path::absolute(path)?;
        match path.parent().zip(path.file_name()) {
            Some((folder, name)) => Ok(fs::canonicalize(folder)?.join(name)),
            None => Err(error),
        }
    })
}

/// A file that is being written, with no buffer. Nothing is left of it if it is dropped unfinished,
/// or the program is interrupted.
#[derive(Debug)]
pub(crate) struct Output {
    file: NewFile,
    /// As the user gave it.
    path: PathBuf,
    target: PathBuf,
    secret: bool,
    replace: bool,
}

impl Output {
    /// Where the file will be, with links followed.
    pub(crate) fn target(&self) -> &Path {
        &self.target
    }

    /// Writes an object, and finishes the file.
    pub(crate) fn save(mut self, object: &impl Stored) -> Result<()> {
        self.store(object)?;
        self.finish()
    }

    /// Writes an object after what is there.
    pub(crate) fn store(&mut self, object: &impl Stored) -> Result<()> {
        let written = if self.secret {
            // A `BufWriter` would keep a copy that nothing wipes.
            self.file.write_all(&Zeroizing::new(object.to_bytes()))
        } else {
            object.write_to(BufWriter::with_capacity(1 << 18, &mut self.file))
        };
        written.in_file(&self.path)
    }

    /// Gives the file its name, durably.
    pub(crate) fn finish(self) -> Result<()> {
        match if self.replace { self.file.replace() } else { self.file.create() } {
            // Another process made it during the work.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(EXISTS).in_file(&self.path)
            }
            result => result.in_file(&self.path),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Output {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.file.seek(place)
    }
}
