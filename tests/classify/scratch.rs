//! Small IDX files in a temporary folder, and running the examples on them.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use flate2::Compression;
use flate2::write::GzEncoder;
use qfe::classifier::Model;
use serde_json::Value;
use tempfile::TempDir;

/// The folder of the built examples.
static EXAMPLES: LazyLock<PathBuf> = LazyLock::new(|| {
    let [built, _] = ["classify", "train"].map(crate::common::example);
    built.parent().unwrap().into()
});

pub(crate) fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn idx(shape: &[u32], entries: &[u8]) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(sizes).chain(entries.iter().copied()).collect()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A folder with a `model` that says which of two pixels is brighter, three `images` and `labels`.
pub(crate) struct Scratch(pub(crate) TempDir);

pub(crate) const PIXELS: [u8; 6] = [64, 255, 0, 0, 200, 100];

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        let model = Model::from_integers(4, &[[0, 1, 0], [0, 0, 1]], &[[1, -1], [-1, 1]]).unwrap();
        scratch.write("model", &model.to_safetensors().unwrap());
        scratch.write("images", &idx(&[3, 1, 2], &PIXELS));
        scratch.write("labels", &idx(&[3], &[1, 1, 0]));
        scratch
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub(crate) fn run(&self, line: &str) -> Output {
        let mut words = line.split_whitespace();
        let mut command = Command::new(EXAMPLES.join(words.next().unwrap()));
        command.args(words).current_dir(self.0.path()).output().unwrap()
    }

    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&succeeded(self.run(&format!("{line} --json")))).unwrap()
    }

    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, expected: &str) {
        let Output { status, stdout, stderr } = self.run(line);
        let message = String::from_utf8(stderr).unwrap();
        assert!(message.contains(expected), "{line}: {message}");
        assert_eq!(
            (status.code(), message.lines().count(), stdout.len()),
            (Some(2), 1, 0),
            "{message}"
        );
    }
}

pub(crate) fn column(report: &Value, field: &str) -> Value {
    report["images"].as_array().unwrap().iter().map(|image| image[field].clone()).collect()
}
