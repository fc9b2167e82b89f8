//! Building an example, for a test that runs it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Deserializer, Value};

/// The repository's folder.
pub(crate) const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The path of the example called `name`. Cargo doesn't build examples for `--test`, so this asks
/// it to. With the whole workspace's features, the tests' own build serves.
pub(crate) fn example(name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // Cargo sets these for this test. ring's build watches them, and would start again.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    let built = cargo
        .args([
            "build",
            "--workspace",
            "--message-format=json-render-diagnostics",
            "--example",
            name,
        ])
        .args((!cfg!(debug_assertions)).then_some("--release"))
        .current_dir(ROOT)
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let mut messages = Deserializer::from_slice(&built.stdout).into_iter::<Value>();
    messages.find_map(|message| message.unwrap()["executable"].as_str().map(PathBuf::from)).unwrap()
}
