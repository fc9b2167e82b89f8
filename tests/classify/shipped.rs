//! The shipped models, against scores worked out from their files.

use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use qfe::classifier::{ClassifierKey, Model};
use qfe::prelude::*;
use qfe::{Input, Params};
use rand::SeedableRng;
use rand::rngs::StdRng;
use safetensors::SafeTensors;
use serde_json::json;

use super::scratch::{Scratch, column, idx};
use crate::common::ROOT;

/// Each shipped model's name, and its input bound.
const MNIST: (&str, i64) = ("mnist", 4);
const FASHION_MNIST: (&str, i64) = ("fashion-mnist", 10);

/// What follows the `header` of a gzipped file.
fn unzipped(path: &str, header: usize) -> Vec<u8> {
    let (file, mut bytes) = (fs::File::open(Path::new(ROOT).join(path)).unwrap(), Vec::new());
    GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    bytes.split_off(header)
}

fn shipped_model(set: &str) -> Vec<u8> {
    fs::read(format!("{ROOT}/examples/data/{set}/model.safetensors")).unwrap()
}

/// A shipped model's scores for 28 × 28 images, worked out from its file with none of our code.
fn reference_scores((set, bound): (&str, i64), images: &[u8]) -> Vec<Vec<i64>> {
    let bytes = shipped_model(set);
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let times = |name, vector: Vec<i64>| -> Vec<i64> {
        let rows = file.tensor(name).unwrap().data().chunks(vector.len());
        rows.map(|row| row.iter().zip(&vector).map(|(&w, x)| i64::from(w as i8) * x).sum())
            .collect()
    };
    let scores = |image: &[u8]| {
        let input = [255].iter().chain(image).map(|&pixel| (i64::from(pixel) * bound + 127) / 255);
        times("output", times("projection", input.collect()).iter().map(|h| h * h).collect())
    };
    images.chunks(784).map(scores).collect()
}

#[test]
fn the_shipped_models_score_their_samples_exactly() {
    for model @ (set, _) in [MNIST, FASHION_MNIST] {
        let report = Scratch::new().json(&format!("classify --sample {set} --count 1"));
        let images = unzipped(&format!("examples/data/{set}/images-idx3-ubyte.gz"), 16);
        assert_eq!(column(&report, "scores"), json!(reference_scores(model, &images[..784])));
        assert_eq!((&report["encrypted"], &report["accuracy"]), (&json!(true), &json!(1.0)));

        let model = Model::from_safetensors(&shipped_model(set)).unwrap();
        assert!(model.projection().chain(model.output()).flatten().all(|weight| weight.abs() <= 7));
    }
}

fn test_set(set: &str) -> (Vec<u8>, Vec<u8>) {
    let file = |name| format!("../shared/data/images/{set}/t10k-{name}-ubyte.gz");
    (unzipped(&file("images-idx3"), 16), unzipped(&file("labels-idx1"), 8))
}

#[test]
#[ignore = "reads the test sets, which are not shipped"]
fn shared_data_accuracies_on_the_full_test_sets() {
    for (model @ (set, _), least) in [(MNIST, 9730), (FASHION_MNIST, 8850)] {
        let (images, labels) = test_set(set);
        let scores = reference_scores(model, &images);
        let is_right = |(scores, &label): (&Vec<i64>, &u8)| {
            let top = scores.iter().max();
            scores.iter().position(|score| Some(score) == top) == Some(label.into())
        };
        let right = scores.iter().zip(&labels).filter(|&pair| is_right(pair)).count();
        assert!(labels.len() == 10_000 && right >= least, "{set}: {right}");

        let scratch = Scratch::new();
        scratch.write("images", &idx(&[10_000, 28, 28], &images));
        scratch.write("labels", &idx(&[10_000], &labels));
        let report = scratch
            .json(&format!("classify --sample {set} --images images --labels labels --plaintext"));
        assert_eq!(report["accuracy"], right as f64 / 10_000.0);
        assert!(column(&report, "scores") == json!(scores), "{set}");
    }
}

/// In one process with a prepared key: decoding the ciphertexts would double the time.
#[test]
#[ignore = "reads the test sets, which are not shipped"]
fn shared_data_encrypted_scores_are_exact_on_200_images_of_each_set() {
    const COUNT: usize = 200;
    let rng = &mut StdRng::seed_from_u64(2);
    for shipped @ (set, _) in [MNIST, FASHION_MNIST] {
        let model = Model::from_safetensors(&shipped_model(set)).unwrap();
        let (public, master) = Params::new(model.bounds()).unwrap().setup(rng);
        let key = ClassifierKey::new(&master, &model).unwrap();
        public.prepare();
        let images = &test_set(set).0[..COUNT * 784];
        for (index, (image, expected)) in
            images.chunks(784).zip(reference_scores(shipped, images)).enumerate()
        {
            let ciphertext =
                public.encrypt(&Input::same(&model.input(image).unwrap()), rng).unwrap();
            assert_eq!(key.scores(&ciphertext).unwrap(), expected, "{set}, image {index}");
        }
    }
}
