//! The output's bias, signed features and logits, against plain arithmetic.

use fe_core::conformance::{mend_checksum, stored};
use qfe::Params;
use qfe::classifier::{BatchHeader, Model, ModelOptions, SenderKey, ServiceKey};
use qfe::prelude::*;
use rand::SeedableRng;
use rand::rngs::StdRng;
use safetensors::Dtype;

use crate::models::{Tensor, read_file, refusal};
use crate::small;

const BOUND: [(&str, &str); 1] = [("input_bound", "4")];
const PROJECTION: Tensor<'_> = ("projection", Dtype::I8, &[2, 3], &[1, 2, 0, 0, 1, 3]);
const OUTPUT: Tensor<'_> = ("output", Dtype::I8, &[2, 2], &[1, 2, 3, 0]);

fn floats(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn with_range(input_bound: u64, min: f64, max: f64) -> Result<Model, qfe::classifier::ModelError> {
    let options = ModelOptions::new().with_feature_range(min, max).with_input_bound(input_bound);
    Model::from_safetensors_with(&small().to_safetensors().unwrap(), &options)
}

#[test]
fn a_bias_and_signed_features_reach_the_encrypted_scores() {
    let range = floats(&[-1.0, 1.0]);
    let bias: Tensor<'_> = ("output_bias", Dtype::I8, &[2], &[5, -7i8 as u8]);
    let tensors = [PROJECTION, OUTPUT, bias, ("feature_range", Dtype::F64, &[2], &range)];
    let model = read_file(&tensors, &BOUND).unwrap();
    assert_eq!(Model::from_safetensors(&model.to_safetensors().unwrap()).unwrap(), model);
    assert_ne!(model, read_file(&[PROJECTION, OUTPUT, tensors[3]], &BOUND).unwrap());

    let rng = &mut StdRng::seed_from_u64(1);
    let (public, master) = Params::new(model.bounds()).unwrap().setup(rng);
    let sender = stored(&SenderKey::new(public, &model).unwrap());
    let service = stored(&ServiceKey::new(&master, &model).unwrap());
    assert_eq!((sender.features(), sender.feature_range()), (2, Some(-1.0..=1.0)));
    assert_eq!(stored(&BatchHeader::new(&sender, 3)).count(), 3);

    // The hidden values are −1 and 0.5, or −4 and 2 in quarters.
    let scores = service.scores(&sender.encrypt_features(&[-1.0, 0.5], rng).unwrap()).unwrap();
    assert_eq!(scores, [16 + 2 * 4 + 5 * 16, 3 * 16 - 7 * 16]);
    assert_eq!(scores, model.scores(&[4, -4, 2]).unwrap());
    assert_eq!(service.logits(&scores), [1.0 + 2.0 * 0.25 + 5.0, 3.0 - 7.0]);
}

#[test]
fn a_bias_keeps_its_fraction_beside_whole_weights() {
    let [projection, output, bias] = [&[0.0, 1.0][..], &[2.0], &[0.3]].map(floats);
    let tensors: [Tensor<'_>; 3] = [
        ("projection", Dtype::F64, &[1, 2], &projection),
        ("output", Dtype::F64, &[1, 1], &output),
        ("output_bias", Dtype::F64, &[1], &bias),
    ];
    let model = read_file(&tensors, &BOUND).unwrap();
    let scores = model.scores(&model.input_from_features(&[0.5]).unwrap()).unwrap();
    assert!((model.logits(&scores)[0] - 0.8).abs() < 0.01, "{scores:?}");
}

#[test]
fn both_ends_of_any_range_fit_the_bound_and_the_nearer_is_exact() {
    for (bound, min, max, ends) in [
        (4, 0.0, 1.0, [0, 4]),
        (4, -4.0, 4.0, [-4, 4]),
        (9, -0.1, 0.3, [-3, 9]),
        (15, -0.4242, 2.8215, [-2, 13]),
        (15, -0.01, 1.0, [0, 15]),
        (10, 100.0, 200.0, [5, 10]),
        (65_535, -1e30, -1e-30, [-65_535, 0]),
        (1, -1e-30, 1e-30, [-1, 1]),
    ] {
        let model = with_range(bound, min, max).unwrap();
        let expected = [bound as i64, ends[0], ends[1]];
        assert_eq!(model.input_from_features(&[min, max]).unwrap(), expected);
        assert_eq!(model.input(&[0, 255]).unwrap(), expected);
        let single = [min, max].map(|end| f64::from(end as f32));
        assert_eq!(model.input_from_features(&single).unwrap(), expected);
    }
}

#[test]
fn a_feature_outside_the_range_is_refused_and_not_clipped() {
    let model = with_range(4, -1.0, 2.0).unwrap();
    for (features, message) in [
        (&[0.0, 2.01][..], "feature 1 is 2.01, but must be from -1.0 to 2.0"),
        (&[-1.5, 0.0], "feature 0 is -1.5, but must be from -1.0 to 2.0"),
        (&[f64::NAN, 0.0], "feature 0 is NaN, but must be from -1.0 to 2.0"),
        (&[0.0], "the list of features has 1 entries, but must have 2"),
    ] {
        assert_eq!(model.input_from_features(features).unwrap_err().to_string(), message);
    }
    assert!(small().input_from_features(&[-0.1, 0.0]).is_err());
    for (min, max) in [(1.0, 1.0), (2.0, 1.0), (f64::NAN, 1.0), (0.0, f64::INFINITY), (0.0, 1e-40)]
    {
        assert!(refusal(with_range(4, min, max)).starts_with("the features' range is"));
    }
}

#[test]
fn faulty_biases_and_state_dicts_are_refused_by_name() {
    let (nan, huge) = (floats(&[0.0, f64::NAN]), floats(&[0.0, 1e18]));
    let bias = |shape, data| vec![PROJECTION, OUTPUT, ("output_bias", Dtype::F64, shape, data)];
    let first: Tensor<'_> = ("a.weight", Dtype::I8, &[2, 3], &[1; 6]);
    let second: Tensor<'_> = ("b.weight", Dtype::I8, &[1, 2], &[1; 2]);
    for (tensors, cause) in [
        (bias(&[1, 2], &nan), "`output_bias` has the shape [1, 2], but must have the shape [2]"),
        (bias(&[2], &nan), "output_bias[1] is NaN"),
        (bias(&[2], &huge), "the score of class 1 could overflow"),
        (vec![first], "the file has [\"a.weight\"]"),
        (vec![first, second, ("c.weight", Dtype::I8, &[1, 1], &[1])], "\"c.weight\"]"),
        (vec![first, second, ("c.bias", Dtype::I8, &[1], &[1])], "\"c.bias\"]"),
        (
            vec![first, second, ("a.bias", Dtype::I8, &[1], &[1])],
            "`a.bias` has the shape [1], not [2]",
        ),
        (vec![first, second, ("a.bias", Dtype::F64, &[2], &nan)], "entry 1 of `a.bias` is NaN"),
        (vec![first, ("b.weight", Dtype::I8, &[2], &[1; 2])], "`b.weight` has the shape [2]"),
        (vec![first, ("b.weight", Dtype::I8, &[2, 0], &[])], "`b.weight` has the shape [2, 0]"),
        (
            vec![first, ("b.weight", Dtype::I8, &[1, 4], &[1; 4])],
            "`a` gives 2 values, but `b` takes 4",
        ),
    ] {
        let message = refusal(read_file(&tensors, &BOUND));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_parties_keys_are_checked() {
    let (model, rng) = (with_range(4, -1.0, 2.0).unwrap(), &mut StdRng::seed_from_u64(2));
    let (public, master) = Params::new(model.bounds()).unwrap().setup(rng);
    assert!(SenderKey::new(public.clone(), &with_range(5, -1.0, 2.0).unwrap()).is_err());
    let changed = |mut bytes: Vec<u8>, at: usize, value: f64| {
        bytes[32 + at..][..8].copy_from_slice(&value.to_le_bytes());
        mend_checksum(&mut bytes);
        bytes
    };
    let sender = SenderKey::new(public, &model).unwrap().to_bytes();
    let service = ServiceKey::new(&master, &model).unwrap().to_bytes();
    for (value, valid) in [(0.5, true), (f64::NAN, false), (f64::INFINITY, false), (-2.0, false)] {
        assert_eq!(SenderKey::from_bytes(&changed(sender.clone(), 9, value)).is_ok(), valid);
        assert_eq!(ServiceKey::from_bytes(&changed(service.clone(), 0, value)).is_ok(), valid);
    }
}
