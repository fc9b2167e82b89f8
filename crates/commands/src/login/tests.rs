//! The commands, on files as numpy and open-iris write them.

use std::fs;
use std::path::Path;

use base64ct::{Base64, Encoding};
use clap::{Args, Command, FromArgMatches};
use platform::console::Result;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tempfile::TempDir;

use super::*;

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Each word that is not a flag or a number is a path in the folder.
    fn parse<A: Args + FromArgMatches>(&self, line: &str) -> A {
        let words = line.split(' ').map(|word| match word.as_bytes()[0] {
            b'-' | b'0'..=b'9' => word.into(),
            _ => self.0.path().join(word),
        });
        let command = A::augment_args(Command::new("test").no_binary_name(true));
        A::from_arg_matches(&command.get_matches_from(words)).unwrap()
    }

    fn run_match(&self, line: &str) -> Result<Match> {
        run_match(&self.parse(line))
    }

    fn run_rates(&self, line: &str) -> Result<Rates> {
        run_rates(&self.parse(line))
    }
}

#[track_caller]
fn refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(words), "{message}");
}

fn npy_as(descr: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(format!("{header:<117}\n").into_bytes())
        .chain(data)
        .collect()
}

fn npy(values: &[f32]) -> Vec<u8> {
    npy_as(
        "<f4",
        &format!("{},", values.len()),
        values.iter().flat_map(|value| value.to_le_bytes()),
    )
}

/// 200 signs, of which the first `flipped` are −1. Two such have the cosine 1 − |difference|/100.
fn signs(flipped: usize) -> Vec<f32> {
    (0..200).map(|index| if index < flipped { -1.0 } else { 1.0 }).collect()
}

/// The eye called `seed`, turned by `pairs` of columns.
fn iris(seed: u64, pairs: usize, mask: u8) -> String {
    let mut code: [u8; 2048] = StdRng::seed_from_u64(seed).random();
    code.chunks_mut(128).for_each(|row| row.rotate_right(pairs));
    let [code, mask] = [code, [mask; 2048]].map(|bytes| Base64::encode_string(&bytes));
    json!({"iris_codes": code, "mask_codes": mask}).to_string()
}

#[test]
fn a_match_gives_the_verdict_the_cosine_and_the_shift() {
    let files = Scratch::new();
    for (name, seed, pairs) in [("a.json", 1, 0), ("turned.json", 1, 2), ("b.json", 2, 0)] {
        files.write(name, iris(seed, pairs, 0xff));
    }
    let result = files.run_match("--enrol a.json turned.json --probe turned.json").unwrap().json();
    assert_eq!((&result["accepted"], &result["shift"]), (&json!(true), &json!(4)));
    // The template has lost 11 of each row's 256 dimensions.
    assert!((result["cosine"].as_f64().unwrap() - (245.0f64 / 256.0).sqrt()).abs() < 0.025);
    assert!(!files.run_match("--enrol a.json --probe b.json").unwrap().accepted());
    refused(files.run_match("--enrol a.json b.json --probe a.json"), "b.json: it doesn't match");

    files.write("a.npy", npy(&signs(0)));
    files.write("b.npy", npy(&signs(50)));
    let accepted = |flags| {
        files.run_match(&format!("--enrol a.npy --probe b.npy {flags}")).unwrap().accepted()
    };
    assert!(accepted("--threshold 0.4") && !accepted("--threshold 0.6"));
    // Less this, the two are nearly opposite.
    files.write("mean.npy", npy(&[[0.0; 50], [0.07; 50], [0.07; 50], [0.07; 50]].concat()));
    assert!(!accepted("--threshold 0.4 --mean mean.npy"));
    refused(files.run_match("--enrol a.npy --probe b.npy"), "embeddings need --threshold");
    refused(files.run_match("--enrol a.npy --probe b.npy --threshold -1"), "from 0.01 to 0.99");
    refused(files.run_match("--enrol a.json --probe b.npy"), "b.npy: this login takes irises");
    refused(
        files.run_match("--enrol a.npy --probe a.npy --mean a.npy"),
        "a.npy: the mean must be finite",
    );
    refused(
        files.run_match("--enrol a.npy --probe a.npy --mean a.json"),
        "a.json: the mean must be a .npy",
    );
}

#[test]
fn an_embedding_is_one_vector_of_any_real_type() {
    let (files, values) = (Scratch::new(), signs(70));
    files.write("a.npy", npy(&values));
    let doubles = || values.iter().flat_map(|&value| f64::from(value).to_be_bytes());
    for bytes in [
        npy_as(">f8", "1, 200", doubles()),
        npy_as(">f8", "200, 1, 1", doubles()),
        npy_as("|i1", "200,", values.iter().map(|&value| (100.0 * value) as i8 as u8)),
    ] {
        files.write("no-extension", bytes);
        assert!(
            files
                .run_match("--enrol a.npy --probe no-extension --threshold 0.9")
                .unwrap()
                .accepted()
        );
    }

    let whole = npy(&values);
    for (bytes, words) in [
        (npy_as("|u1", "2, 128", [1; 256]), "its shape is [2, 128], but it must be one vector"),
        (npy_as("|u1", "18446744073709551615,", []), "it is cut short"),
        (npy_as("<c8", "200,", doubles()), "its type is '<c8', which is not a real number"),
        (npy(&[]), "the embedding has 0 numbers"),
        (npy(&[f32::NAN; 200]), "the embedding holds NaN"),
        (whole[..whole.len() - 1].to_vec(), "it is cut short"),
        (whole[..20].to_vec(), "it is cut short"),
        ([&whole[..], &whole].concat(), "more bytes follow"),
        (Vec::new(), "it is empty"),
        (b"0.1,0.2".to_vec(), "it doesn't start as a .npy file does"),
        (b"PK\x03\x04".to_vec(), "it is an archive"),
        (b"\x89PNG\r\n".to_vec(), "it is a picture"),
        (vec![b' '; (1 << 20) + 1], "it is longer than 1 MiB"),
    ] {
        files.write("bad.npy", bytes);
        refused(read_capture(&files.0.path().join("bad.npy")), &format!("bad.npy: {words}"));
    }
    for text in ["[0.1, 0.2]", r#"{"embedding": [0.1, 0.2]}"#] {
        files.write("face.json", text);
        refused(read_capture(&files.0.path().join("face.json")), "save it as .npy");
    }
    refused(read_capture(Path::new("absent.json")), "absent.json: ");
}

#[test]
fn rates_count_every_ordered_pair() {
    let (files, people) = (Scratch::new(), [&[0, 11, 36][..], &[61, 84], &[157]]);
    let mut pairs = Vec::new();
    for (person, captures) in people.iter().enumerate() {
        for &flipped in *captures {
            // Larger by the one entry, so that no cosine lies on a threshold.
            let values = [&signs(flipped)[..], &[0.9]].concat();
            files.write(&format!("faces/{person}/{flipped}.NPY"), npy(&values));
            for (other, captures) in people.iter().enumerate() {
                let cosine = |&to: &usize| 1.0 - 2.0 * flipped.abs_diff(to) as f64 / 200.81;
                let others = captures.iter().filter(|&&to| to != flipped);
                pairs.extend(others.map(|to| (person == other, cosine(to))));
            }
        }
    }
    files.write("faces/0/._0.npy", "what macOS leaves");
    let rates = files.run_rates("faces").unwrap();
    let report = rates.json();
    assert_eq!((&report["genuine_pairs"], &report["impostor_pairs"]), (&json!(8), &json!(22)));
    for row in report["rates"].as_array().unwrap() {
        let at = row["threshold"].as_f64().unwrap();
        let count = |own| pairs.iter().filter(|pair| pair.0 == own && (pair.1 < at) == own).count();
        assert_eq!(
            (&row["false_rejects"], &row["false_accepts"]),
            (&json!(count(true)), &json!(count(false))),
            "{at}"
        );
    }
    assert!(rates.to_string().contains("From 0.76 up there is no false accept"), "{rates}");
    assert!(rates.svg().contains("False accepts, of 22 pairs") && !rates.svg().contains("NaN"));

    // The first person enrols in three ways, the second in one, and the third not at all.
    let report = files.run_rates("faces --captures 2").unwrap().json();
    assert_eq!(
        (&report["genuine_pairs"], &report["impostor_pairs"]),
        (&json!(3), &json!(3 * 3 + 4))
    );
    refused(files.run_rates("faces --captures 3"), "a person with at least 4 usable captures");
    refused(files.run_rates("faces/0"), "a folder for each person");
    files.write("faces/2/eye.json", iris(1, 0, 0xff));
    refused(files.run_rates("faces"), "eye.json: it is unlike the captures before it");
}

#[test]
fn rates_leave_out_what_a_device_would_capture_again() {
    let files = Scratch::new();
    files.write("eyes/a/0.json", json!({"error": {"message": "no iris"}}).to_string());
    files.write("eyes/a/1.json", iris(1, 0, 0xff));
    files.write("eyes/a/2.json", iris(1, 4, 0xf7));
    files.write("eyes/a/3.json", iris(1, 5, 0xff));
    files.write("eyes/b/1.json", iris(2, 0, 0x01));
    refused(files.run_rates("eyes"), "at least two people");
    files.write("eyes/b/2.json", iris(2, 0, 0xff));
    let report = files.run_rates("eyes").unwrap().json();
    assert_eq!((&report["captures"], &report["left_out"]), (&json!(4), &json!(2)));
    // Only the first and the third are more than 8 columns apart.
    let row = &report["rates"][19];
    assert_eq!((&row["false_rejects"], &row["false_accepts"]), (&json!(2), &json!(0)));
    files.write("eyes/b/3.json", "{");
    refused(files.run_rates("eyes"), "3.json: not an iris template");
}
