//! `train`, on good and bad input.

use std::fs;

use flate2::Crc;
use qfe::classifier::Model;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::scratch::{Scratch, column, gzip, idx};

#[test]
fn train_runs_with_no_arguments() {
    let report = Scratch::new().json("train");
    assert!(report["held_out_accuracy"].as_f64().unwrap() >= 0.6, "{report}");
}

/// The class is whether two pixels agree, which no linear model can learn.
#[test]
fn train_learns_a_quadratic_rule_that_classify_applies() {
    let (scratch, rng) = (Scratch::new(), &mut Xoshiro256PlusPlus::seed_from_u64(1));
    let pixels: Vec<u8> = (0..400 * 6).map(|_| if rng.random() { 255 } else { 0 }).collect();
    let labels: Vec<u8> = pixels.chunks(6).map(|image| (image[1] == image[4]).into()).collect();
    scratch.write("images", &gzip(&idx(&[400, 2, 3], &pixels)));
    scratch.write("labels", &idx(&[400], &labels));
    let files = "--images images --labels labels";
    let report = scratch.json(&format!(
        "train {files} --hidden 5 --input-bound 2 --weight-bounds 9,3 --out model --hold-out 100"
    ));
    assert_eq!((&report["images"], &report["held_out_accuracy"]), (&json!(300), &json!(1.0)));

    let model = Model::from_safetensors(&scratch.read("model")).unwrap();
    assert_eq!((model.projection().len(), model.bounds().max_input()), (5, 2));
    assert!(model.projection().flatten().all(|weight| weight.abs() <= 9));
    assert!(model.output().flatten().all(|weight| weight.abs() <= 3));
    assert_eq!(
        column(&scratch.json(&format!("classify --model model {files} --count 8")), "class"),
        json!(labels[..8])
    );
}

/// If this checksum moves, `train` no longer gives the shipped models: train them again.
#[test]
fn a_seed_gives_the_same_model_everywhere() {
    let scratch = Scratch::new();
    let checksum = |seed| {
        scratch.json(&format!("train --seed {seed} --out model"));
        let mut crc = Crc::new();
        crc.update(&scratch.read("model"));
        crc.sum()
    };
    assert_eq!(checksum(0), 0x0e2b_0f38);
    assert_ne!(checksum(1), checksum(0));
}

#[test]
fn train_refuses_before_it_starts_and_keeps_the_old_model() {
    let scratch = Scratch::new();
    let before = ["model", "labels"].map(|name| scratch.read(name));
    for (options, expected) in [
        ("--out ./labels", "./labels: --out would replace this input"),
        ("--out .", ".: --out must name a plain file"),
        ("--out missing/model", "missing/model: its folder can't be written to"),
        ("--out model --hold-out 3", "leaves none of its 3 images"),
        ("--out model --input-bound 255 --weight-bounds 60000,60000", "could overflow"),
    ] {
        scratch.refuses(&format!("train --images images --labels labels {options}"), expected);
    }
    assert_eq!(["model", "labels"].map(|name| scratch.read(name)), before);
    assert_eq!(fs::read_dir(scratch.0.path()).unwrap().count(), 3);
}
