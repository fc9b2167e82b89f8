//! The `share` example, run as a process. Its results are tested beside its source.

#![cfg(unix)]

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::common;

#[test]
fn a_signal_leaves_no_folder_of_keys_behind() {
    let (example, inputs) = (common::example("share"), tempfile::tempdir().unwrap());
    // Far more than can be uploaded before the signal arrives.
    let rows: String = (0..200_000).map(|i| format!("{},1\n", 1_500_000_000 + i)).collect();
    fs::write(inputs.path().join("long.csv"), format!("t,v\n{rows}")).unwrap();
    for signal in [2, 15] {
        let temporary = tempfile::tempdir().unwrap();
        let entries = || fs::read_dir(&temporary).unwrap().count();
        let mut share = Command::new(&example)
            .args(["long.csv", "--time", "t", "--value", "v"])
            .current_dir(&inputs)
            .env("TMPDIR", temporary.path())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while entries() == 0 {
            assert_eq!(share.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(10));
        }
        let kill = format!("kill -{signal} {}", share.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!((share.wait().unwrap().signal(), entries()), (Some(signal), 0));
    }
}
