//! The `biometric` example, run as separate processes.

#![cfg(test)]

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use base64ct::{Base64, Encoding};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tempfile::TempDir;

/// `BIOMETRIC_EXAMPLE` names a built one, for a machine with no Cargo.
static EXAMPLE: LazyLock<PathBuf> = LazyLock::new(|| match std::env::var_os("BIOMETRIC_EXAMPLE") {
    Some(path) => fs::canonicalize(path).unwrap(),
    None => common::example("biometric"),
});

const ENROL: &str = "enrol eye.json --device d --server s";
const GENUINE: &str = "login again.json --device d --server s";
const IMPOSTOR: &str = "login other.json --device d --server s";

/// A folder with `eye.json`, `again.json` (a bit of each byte flipped) and `other.json`.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        let (scratch, rng) = (Self(TempDir::new().unwrap()), &mut StdRng::seed_from_u64(1));
        let eye: [u8; 2048] = rng.random();
        scratch.template("eye.json", &eye, 0xff);
        scratch.template("again.json", &eye.map(|byte| byte ^ 0x80), 0xff);
        scratch.template("other.json", &rng.random::<[u8; 2048]>(), 0xff);
        scratch
    }

    fn enrolled() -> Self {
        let scratch = Self::new();
        assert_eq!(scratch.run(ENROL).0, 0);
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn template(&self, name: &str, code: &[u8], mask: u8) {
        self.masked(name, code, &vec![mask; code.len()]);
    }

    fn masked(&self, name: &str, code: &[u8], mask: &[u8]) {
        let [code, mask] = [code, mask].map(Base64::encode_string);
        fs::write(self.path(name), json!({"iris_codes": code, "mask_codes": mask}).to_string())
            .unwrap();
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(&*EXAMPLE);
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, words: &str) -> (i32, Value) {
        parse(self.command(words).arg("--json").output().unwrap())
    }

    /// Starts `copies` of a command at once, and gives their exit statuses in rising order.
    fn race(&self, words: &str, copies: usize) -> Vec<i32> {
        let children: Vec<_> = (0..copies).map(|_| self.command(words).spawn().unwrap()).collect();
        let outputs = children.into_iter().map(|child| child.wait_with_output().unwrap());
        let mut statuses: Vec<_> = outputs.map(|output| output.status.code().unwrap()).collect();
        statuses.sort_unstable();
        statuses
    }

    #[track_caller]
    fn refuses(&self, words: &str, cause: &str) {
        bad_input(&mut self.command(words), cause);
    }

    /// The path and the contents of each file in `folder`.
    fn files(&self, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
        files.sort();
        files
    }
}

fn parse(output: Output) -> (i32, Value) {
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

#[track_caller]
fn bad_input(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.contains(cause) && error.lines().count() == 1, "{error}");
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
}

#[test]
fn the_demo_agrees_with_its_plaintext() {
    let scratch = Scratch::new();
    let (status, demo) = scratch.run("");
    let logins = demo["logins"].as_array().unwrap();
    let verdicts: Vec<_> =
        logins.iter().map(|login| login["accepted"].as_bool().unwrap()).collect();
    assert_eq!((status, verdicts), (0, vec![true, true, false]));
    assert_eq!(logins[1]["shift"], -5);
    assert!(logins.iter().all(|login| login["distance"] == login["plaintext_distance"]));
    let text = String::from_utf8(scratch.command("").output().unwrap().stdout).unwrap();
    assert_eq!((text.matches("Accepted").count(), text.matches("Rejected").count()), (2, 1));
}

#[test]
fn match_reports_the_counts_within_its_limits_on_size_and_memory() {
    let scratch = Scratch::new();
    let (status, login) = scratch.run("match eye.json again.json");
    assert_eq!((status, &login["counts"][8]), (0, &json!([512, 2048])));
    assert_eq!((&login["distance"], &login["shift"]), (&json!(0.25), &json!(0)));
    assert!(login["message_bytes"].as_u64().unwrap() < 200_000);
    if cfg!(target_os = "linux") {
        assert!(login["peak_memory_bytes"].as_u64().unwrap() < 200_000_000);
    }

    scratch.template("blank.json", &[0; 2048], 0);
    for words in ["match eye.json blank.json", "match blank.json eye.json"] {
        let (status, login) = scratch.run(words);
        assert_eq!((status, &login["distance"], &login["shift"]), (1, &Value::Null, &Value::Null));
    }
}

#[test]
fn raw_templates_are_read_in_their_stated_layout() {
    let (scratch, rng) = (Scratch::new(), &mut StdRng::seed_from_u64(2));
    let mut code: [u8; 1200] = rng.random();
    fs::write(scratch.path("a"), [code, [0; 1200]].concat()).unwrap();
    code.chunks_mut(60).for_each(|row| row.rotate_right(1));
    fs::write(scratch.path("b"), [code, [0; 1200]].concat()).unwrap();
    let (status, login) = scratch.run("match a b --raw 20x240x2 --noise-mask");
    assert_eq!((status, &login["shift"], &login["counts"][4]), (0, &json!(-4), &json!([0, 2048])));
    scratch.refuses("match a b --raw 16x256x4", "a: the mask holds 352 bytes");
}

#[test]
fn five_failures_lock_until_an_unlock_and_a_success_resets() {
    let scratch = Scratch::enrolled();
    assert_eq!(scratch.run(IMPOSTOR).1["failures"], 1);
    assert_eq!(scratch.run(GENUINE).0, 0);
    for failures in 1..=5 {
        let (status, login) = scratch.run(IMPOSTOR);
        assert_eq!((status, &login["failures"]), (1, &json!(failures)));
    }
    let (status, login) = scratch.run(GENUINE);
    assert_eq!((status, &login["accepted"], &login["counts"]), (3, &json!(false), &json!([])));
    assert_eq!(scratch.run("unlock --server s").0, 0);
    assert_eq!(scratch.run(GENUINE).0, 0);
}

#[test]
fn racing_processes_enrol_once_and_are_all_counted() {
    let scratch = Scratch::new();
    assert_eq!(scratch.race(ENROL, 3), [0, 2, 2]);
    assert_eq!(scratch.race(IMPOSTOR, 8), [1, 1, 1, 1, 1, 3, 3, 3]);
}

#[test]
fn enrol_replaces_only_when_told_to() {
    let scratch = Scratch::enrolled();
    let (device, server) = (scratch.files("d"), scratch.files("s"));
    scratch.refuses("enrol other.json --device d --server s2", "d: it already holds an enrolment");
    scratch.refuses("enrol other.json --device d2 --server s", "s: it already holds an enrolment");
    assert!(scratch.files("d") == device && scratch.files("s") == server);

    fs::write(scratch.path("d/device-notes"), "mine").unwrap();
    assert_eq!(scratch.run("enrol other.json --device d --server s --replace").0, 0);
    assert_eq!((scratch.run(GENUINE).0, scratch.run(IMPOSTOR).0), (1, 0));
    assert_eq!(
        (scratch.files("d").len(), scratch.files("s").len()),
        (device.len() + 1, server.len())
    );
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_either_folder() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::enrolled();
    assert_eq!(scratch.run(GENUINE).0, 0);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    for folder in ["d", "s"] {
        assert_eq!(mode(&scratch.path(folder)), 0o700);
        assert!(scratch.files(folder).iter().all(|(path, _)| mode(path) == 0o600));
    }
}

#[test]
fn bad_input_names_the_file_and_is_not_counted() {
    let scratch = Scratch::enrolled();
    let before = scratch.files("s");
    scratch.template("narrow.json", &[0; 1600], 0xff);
    fs::write(scratch.path("cut.json"), "{\"iris_codes\": \"AA").unwrap();
    scratch.refuses("match eye.json missing.json", "missing.json: ");
    scratch.refuses("login cut.json --device d --server s", "cut.json: not an iris template: EOF");
    scratch.refuses(
        "login narrow.json --device d --server s",
        "narrow.json: the probe has 16 rows × 200",
    );
    scratch.refuses("login eye.json --device s --server d", "d: it holds no server");
    scratch.refuses("login eye.json --device elsewhere --server s", "elsewhere: it has no device-");
    scratch.refuses("unlock --server elsewhere", "elsewhere: it holds no server");
    bad_input(
        scratch.command(GENUINE).env("KEYHOLE_BACKEND", "avx3"),
        "KEYHOLE_BACKEND is \"avx3\"",
    );

    for (path, bytes) in [scratch.files("d"), scratch.files("s")].concat() {
        let name = path.file_name().unwrap().to_str().unwrap();
        if !bytes.is_empty() && name != "operator.key" {
            fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
            scratch.refuses(GENUINE, &format!("{name}: the bytes are cut short"));
            fs::write(&path, bytes).unwrap();
        }
    }
    assert!(scratch.files("s") == before);
}

#[test]
fn a_probe_that_shows_too_little_is_rejected_and_uses_no_try() {
    let scratch = Scratch::new();
    let (eye, upper) = ([0x5a; 2048], [[0xff; 1024], [0; 1024]].concat());
    let lower: Vec<_> = upper.iter().map(|byte| !byte).collect();
    scratch.masked("eye.json", &eye, &upper);
    scratch.masked("lower.json", &eye, &lower);
    scratch.template("blink.json", &eye, 0);
    scratch.template("odd.json", &[0xa5; 2048], 0x0f);
    assert_eq!(scratch.run(ENROL).0, 0);
    assert_eq!(scratch.run(IMPOSTOR).1["failures"], 1);

    let before = scratch.files("s");
    for probe in ["blink.json", "lower.json"].repeat(3) {
        let (status, login) = scratch.run(&format!("login {probe} --device d --server s"));
        assert_eq!((status, &login["failures"], &login["counts"]), (1, &json!(1), &json!([])));
        assert_eq!((&login["accepted"], &login["locked"]), (&json!(false), &json!(false)));
    }
    assert!(scratch.files("s") == before);
    // Only its odd columns are valid, and a login compares even ones: it matches once shifted.
    assert_eq!(scratch.run("login odd.json --device d --server s").0, 0);
}

#[test]
fn a_template_that_can_never_match_is_not_enrolled() {
    let scratch = Scratch::enrolled();
    let before = [scratch.files("d"), scratch.files("s")];
    // Of the first row's 256 compared bits and the third's, 396 are valid.
    let mut mask = [0; 2048];
    mask[..256 + 70].fill(0xff);
    scratch.masked("blink.json", &[0; 2048], &mask);
    scratch.refuses(
        "enrol blink.json --device d --server s --replace",
        "blink.json: it has 396 valid",
    );
    scratch.refuses("enrol blink.json --device d2 --server s2", "a login needs 400");
    assert!([scratch.files("d"), scratch.files("s")] == before && !scratch.path("s2").exists());

    mask[256 + 70] = 0xff;
    scratch.masked("eye.json", &[0; 2048], &mask);
    assert_eq!(scratch.run(&format!("{ENROL} --replace")).1["valid_bits"], 400);
    assert_eq!(scratch.run("login eye.json --device d --server s").0, 0);
}

#[test]
fn the_next_command_clears_what_a_killed_replacement_left_and_nothing_else() {
    let scratch = Scratch::enrolled();
    let old = [scratch.files("d"), scratch.files("s")].concat();
    assert_eq!(scratch.run("enrol eye.json --device d2 --server s2").0, 0);
    assert_eq!(scratch.run(&format!("{ENROL} --replace")).0, 0);
    let hex = "0123456789abcdef".repeat(2);
    for own in [".tmpnotes1", ".tmp", &format!("device-{hex}"), &format!("enrolment-{hex}")] {
        for folder in ["d", "s"] {
            fs::write(scratch.path(folder).join(own), "mine").unwrap();
        }
    }
    // A backup, and a device that another server still uses.
    fs::write(scratch.path("d/device.bak"), &old[0].1).unwrap();
    let (foreign, bytes) = &scratch.files("d2")[0];
    fs::write(scratch.path("d").join(foreign.file_name().unwrap()), bytes).unwrap();
    let names = |folder| scratch.files(folder).into_iter().map(|file| file.0).collect::<Vec<_>>();
    let clean = [names("d"), names("s")];

    for (words, status) in [(GENUINE, 0), (ENROL, 2), ("unlock --server s", 0)] {
        for (index, (path, bytes)) in old.iter().enumerate().filter(|(_, file)| !file.1.is_empty())
        {
            if !path.exists() {
                fs::write(path, bytes).unwrap();
            }
            // Half written, under the first release's names and under today's.
            let name = path.file_name().unwrap().display();
            for temporary in [format!(".tmpA1b2C{index}"), format!(".{name}.keyhole-A1b2C3")] {
                fs::write(path.with_file_name(temporary), &bytes[..bytes.len() / 2]).unwrap();
            }
        }
        assert_eq!(scratch.command(words).output().unwrap().status.code(), Some(status));
        assert_eq!(names("s"), clean[1], "{words}");
        assert_eq!(names("d") == clean[0], words.contains("--device"), "{words}");
    }
}

#[test]
fn keys_that_are_missing_swapped_foreign_or_replaced_are_named() {
    let scratch = Scratch::enrolled();
    let (replace, before) =
        (&format!("{ENROL} --replace"), [scratch.files("d"), scratch.files("s")]);
    let restore = || before[1].iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    let copy = |from, to| fs::copy(scratch.path(from), scratch.path(to)).unwrap();
    assert_eq!(scratch.run("enrol eye.json --device d2 --server s2").0, 0);

    copy("s/operator.key", "s/server.key");
    scratch.refuses(GENUINE, "server.key: expected an iris server's keys");
    copy("s2/server.key", "s/server.key");
    scratch.refuses(GENUINE, "server.key: these keys come from another server");
    scratch.refuses(replace, "s: operator.key is not the operator's key that server.key trusts");
    fs::remove_file(scratch.path("s/server.key")).unwrap();
    scratch.refuses(GENUINE, "server.key: it is missing");
    restore();
    fs::remove_file(scratch.path("s/operator.key")).unwrap();
    scratch.refuses(replace, "operator.key: it is missing");
    assert!(!scratch.path("s/operator.key").exists());
    restore();
    scratch.refuses(
        "login eye.json --device d2 --server s",
        "d2: this device was enrolled with another",
    );
    scratch.refuses("enrol eye.json --device s --server d --replace", "are swapped");
    assert!([scratch.files("d"), scratch.files("s")] == before);

    assert_eq!(scratch.run("enrol eye.json --device d3 --server s --replace").0, 0);
    scratch.refuses(GENUINE, "d: this device's enrolment was replaced");
}

#[test]
fn a_closed_output_is_no_error() {
    closed_output(Scratch::new().command("match eye.json again.json"));
}

#[test]
fn the_papers_example_checks_its_backend_and_its_output() {
    let paper = common::example("biometric_paper");
    bad_input(Command::new(&paper).env("KEYHOLE_BACKEND", "avx3"), "KEYHOLE_BACKEND is \"avx3\"");
    closed_output(Command::new(paper));
}

fn closed_output(mut command: Command) {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command.stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
#[ignore = "reads data that is not shipped"]
fn shared_data_pairs_give_the_expected_counts() {
    let iris = Path::new(common::ROOT).join("../shared/data/iris");
    let pairs: Vec<Value> =
        serde_json::from_slice(&fs::read(iris.join("expected.json")).unwrap()).unwrap();
    assert!(!pairs.is_empty());
    let best = rlwe_ipfe::Backend::available().max().unwrap();
    let backend = rlwe_ipfe::Backend::requested().unwrap().map_or(best, |cap| cap.min(best));
    for pair in pairs {
        let files = ["enrolled", "probe"]
            .map(|side| iris.join(format!("templates/{}.json", pair[side].as_str().unwrap())));
        let (status, login) =
            parse(Command::new(&*EXAMPLE).args(["match", "--json"]).args(&files).output().unwrap());
        assert_eq!(login["counts"], pair["counts"], "{files:?}");
        assert_eq!(login["accepted"], pair["accepted"], "{files:?}");
        assert_eq!(status, if pair["accepted"] == true { 0 } else { 1 }, "{files:?}");
        assert_eq!(login["backend"], backend.name());
    }
}
