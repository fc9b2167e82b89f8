//! State dicts that PyTorch saved, against PyTorch's own outputs. `files/write_torch.py` made both.

use qfe::classifier::{Model, ModelError, ModelOptions, SenderKey, ServiceKey, best_class};
use qfe::prelude::*;
use qfe::{Ciphertext, Params};
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::Value;

const SEQUENTIAL: &[u8] = include_bytes!("files/torch_sequential.safetensors");
const NO_BIASES: &[u8] = include_bytes!("files/torch_no_biases.safetensors");
const NUMBERED: &[u8] = include_bytes!("files/torch_numbered.safetensors");
const UNORDERED: &[u8] = include_bytes!("files/torch_unordered.safetensors");
const IMAGES: &[u8] = include_bytes!("files/torch_images.safetensors");

fn rows(case: &str, part: &str) -> Vec<Vec<f64>> {
    let cases: Value = serde_json::from_str(include_str!("files/torch.json")).unwrap();
    serde_json::from_value(cases[case][part].clone()).unwrap()
}

fn range(min: f64, max: f64) -> ModelOptions {
    ModelOptions::new().with_feature_range(min, max)
}

fn normalised() -> ModelOptions {
    range(-0.1307 / 0.3081, (1.0 - 0.1307) / 0.3081)
}

fn cases() -> [(&'static str, &'static [u8], ModelOptions); 5] {
    [
        ("sequential", SEQUENTIAL, range(-3.0, 3.0)),
        ("no_biases", NO_BIASES, range(-20.0, 50.0)),
        ("numbered", NUMBERED, range(-1.0, 1.0)),
        ("unordered", UNORDERED, range(-1.0, 1.0).with_first_layer("encoder")),
        ("images", IMAGES, normalised()),
    ]
}

/// Each logit is within `share` of the largest of PyTorch's.
#[track_caller]
fn close(found: &[f64], expected: &[f64], share: f64) {
    let largest = expected.iter().fold(0.0, |largest, logit| logit.abs().max(largest));
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= share * largest);
    assert!(near && found.len() == expected.len(), "{found:?}, not {expected:?}");
}

/// Each key as the other party gets it.
fn parties(model: &Model, rng: &mut StdRng) -> (SenderKey, ServiceKey) {
    let (public, master) = Params::new(model.bounds()).unwrap().setup(rng);
    (
        SenderKey::from_bytes(&SenderKey::new(public, model).unwrap().to_bytes()).unwrap(),
        ServiceKey::from_bytes(&ServiceKey::new(&master, model).unwrap().to_bytes()).unwrap(),
    )
}

#[test]
fn logits_are_pytorchs_but_for_rounding() {
    for (case, file, options) in cases() {
        let fine = options.clone().with_input_bound(1000).with_weight_bounds(1000, 1000);
        for (options, share) in [(options, 0.05), (fine, 0.005)] {
            let model = Model::from_safetensors_with(file, &options).unwrap();
            for (features, expected) in rows(case, "inputs").iter().zip(rows(case, "logits")) {
                let scores = model.scores(&model.input_from_features(features).unwrap()).unwrap();
                close(&model.logits(&scores), &expected, share);
            }
        }
    }
}

#[test]
fn a_sender_and_a_service_with_only_their_keys_get_pytorchs_class() {
    let rng = &mut StdRng::seed_from_u64(1);
    for (case, file, options) in cases() {
        let model = Model::from_safetensors_with(file, &options).unwrap();
        let (sender, service) = parties(&model, rng);
        let (features, expected) = (&rows(case, "inputs")[0], &rows(case, "logits")[0]);
        let message = sender.encrypt_features(features, rng).unwrap().to_bytes();
        let scores = service.scores(&Ciphertext::from_bytes(&message).unwrap()).unwrap();
        assert_eq!(scores, model.scores(&model.input_from_features(features).unwrap()).unwrap());
        close(&service.logits(&scores), expected, 0.05);
        let best = (0..expected.len()).max_by(|&a, &b| expected[a].total_cmp(&expected[b]));
        assert_eq!(best_class(&scores), best, "{case}");
    }
}

#[test]
fn black_and_white_are_the_ends_of_the_range() {
    let rng = &mut StdRng::seed_from_u64(2);
    let model = Model::from_safetensors_with(IMAGES, &normalised()).unwrap();
    let images = rows("images", "pixels");
    let pixels = |index: usize| images[index].iter().map(|&pixel| pixel as u8).collect::<Vec<_>>();
    for (index, features) in rows("images", "inputs").iter().enumerate() {
        assert_eq!(model.input(&pixels(index)), Ok(model.input_from_features(features).unwrap()));
    }
    let (sender, service) = parties(&model, rng);
    let scores = service.scores(&sender.encrypt_pixels(&pixels(1), rng).unwrap()).unwrap();
    close(&service.logits(&scores), &rows("images", "logits")[1], 0.05);
}

#[test]
fn an_order_that_the_file_does_not_show_is_not_guessed() {
    let error = Model::from_safetensors(UNORDERED).unwrap_err();
    assert!(matches!(error, ModelError::LayerOrder { .. }));
    assert!(error.to_string().contains("either `decoder` or `encoder`"), "{error}");
    for (first, cause) in [
        ("head", "`head` gives 2 values, but `stem` takes 5"),
        ("fc1", "the layers are `head` and `stem`, not `fc1`"),
    ] {
        let options = ModelOptions::new().with_first_layer(first);
        let error = Model::from_safetensors_with(NO_BIASES, &options).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn no_cut_or_changed_state_dict_panics() {
    for at in 0..NUMBERED.len() {
        assert!(Model::from_safetensors(&NUMBERED[..at]).is_err(), "{at} bytes");
        for byte in [0, b'0', b'9', 0x7f, 0xff] {
            let mut changed = NUMBERED.to_vec();
            changed[at] = byte;
            if let Ok(model) = Model::from_safetensors(&changed) {
                let scores = model.scores(&model.input(&vec![255; model.pixels()]).unwrap());
                assert_eq!(scores.unwrap().len(), model.output().len());
            }
        }
    }
}
