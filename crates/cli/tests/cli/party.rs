//! Parties, each with a folder of its own, who see only the files that they are handed.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Party {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

impl Party {
    pub(crate) fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// Sets an environment variable for all of this party's commands.
    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Hands a copy of a file to another party.
    pub(crate) fn send(&self, name: &str, to: &Self) {
        fs::copy(self.path(name), to.path(name)).unwrap();
    }

    /// Makes `chain.pem` and `key.pem` for a server on loopback, and hands the first to a client.
    pub(crate) fn certify(&self, client: &Self) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        self.write("chain.pem", made.cert.pem());
        self.write("key.pem", made.signing_key.serialize_pem());
        self.send("chain.pem", client);
    }

    /// The names in the folder, hidden ones too.
    pub(crate) fn files(&self) -> BTreeSet<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    /// `keyhole` with the words of `line`, to run in this folder. Add a word that has spaces with `arg`.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_keyhole"));
        command.args(line.split_whitespace()).current_dir(self.folder.path());
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("KEYHOLE_") && name != "KEYHOLE_BACKEND" {
                command.env_remove(name);
            }
        }
        command.envs(self.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// Runs a command that must succeed, and gives its standard output.
    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.status, Some(0), "{line}: {}", ran.stderr);
        ran.stdout
    }

    /// Runs a command with `--json`. It must succeed, and print one object.
    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        let object: Value = serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap();
        assert!(object.is_object(), "{line}: {object}");
        object
    }

    /// Runs a command that must exit with `status`, with one line of error that holds all the
    /// `words`. It may print no result, and leave no new file but a lock.
    #[track_caller]
    pub(crate) fn fails(&self, status: i32, line: &str, words: &[&str]) {
        let (before, ran) = (self.files(), self.run(line));
        assert_eq!((ran.status, &*ran.stdout), (Some(status), ""), "{line}: {}", ran.stderr);
        let errors: Vec<_> = ran.stderr.lines().filter(|l| !l.starts_with("warning: ")).collect();
        assert!(errors.len() == 1 && errors[0].starts_with("error: "), "{line}: {}", ran.stderr);
        for word in words {
            assert!(errors[0].contains(word), "{line}: no {word:?} in {}", errors[0]);
        }
        let after = self.files();
        let left: Vec<_> = after.difference(&before).filter(|n| !n.ends_with(".lock")).collect();
        assert!(left.is_empty(), "{line} left {left:?}");
    }
}

/// How a command ended.
#[derive(Debug)]
pub(crate) struct Ran {
    /// `None` if a signal ended it.
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code();
        Self { status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
