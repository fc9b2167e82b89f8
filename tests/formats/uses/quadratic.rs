//! The ciphertexts hold x = (4, 1, 2) and y = (−3, 2, 1), so a transposed F gives another result.

use qfe::classifier::{BatchHeader, ClassifierKey, Model, ModelOptions, SenderKey, ServiceKey};
use qfe::prelude::*;
use qfe::{Ciphertext, Function, FunctionKey, Input, MasterKey, Params, Projection, PublicKey};

use super::same;
use crate::harness::golden::load;

#[test]
fn a_function_that_is_not_symmetric() {
    same("qfe/params", &Params::new(Bounds::new(3, 4, 4).unwrap()).unwrap());
    same("qfe/function", &Function::dense(&[[1, 5, 0], [0, 0, -7], [2, 0, 3]]).unwrap());
    let (master, key): (MasterKey, FunctionKey) =
        (load("qfe/master_key"), load("qfe/function_key"));
    same("qfe/function_key", &master.key_gen(&load("qfe/function")).unwrap());

    let (ciphertext, public): (Ciphertext, PublicKey) =
        (load("qfe/ciphertext"), load("qfe/public_key"));
    same("qfe/ciphertext_compressed", &ciphertext.compressed());
    same("qfe/params", public.params());
    let fresh = public.encrypt(&Input::new(&[4, 1, 2], &[-3, 2, 1]), &mut rand::rng()).unwrap();
    for ciphertext in [ciphertext, load("qfe/ciphertext_compressed"), fresh] {
        assert_eq!(key.decrypt(&ciphertext), Ok(-12 + 40 - 7 - 12 + 6));
    }
}

#[test]
fn a_projection() {
    same("qfe/projection", &Projection::new(&[[1, 0, -1], [2, 3, 0]]).unwrap());
    let projection = load("qfe/projection");
    let master = load::<MasterKey>("qfe/master_key").project(&projection).unwrap();
    same(
        "qfe/projected_key",
        &master.key_gen(&Function::dense(&[[1, 0], [2, 5]]).unwrap()).unwrap(),
    );

    // Px = (2, 11) and Py = (−4, 0).
    let projected = load::<Ciphertext>("qfe/ciphertext").project(&projection).unwrap();
    assert_eq!(load::<FunctionKey>("qfe/projected_key").decrypt(&projected), Ok(-8 - 88));
}

#[test]
fn a_classifier() {
    let model = Model::from_integers(4, &[[1, -2, 3], [0, 30, -6]], &[[7, -8], [-1, 0]]).unwrap();
    same("qfe/classifier_key", &ClassifierKey::new(&load("qfe/master_key"), &model).unwrap());

    // The hidden layer is (8, 18) for x and (−4, 54) for y.
    let scores = load::<ClassifierKey>("qfe/classifier_key").scores(&load("qfe/ciphertext"));
    assert_eq!(scores, Ok(vec![7 * -32 - 8 * 972, 32]));
}

#[test]
fn a_classifiers_sender_and_service() {
    let model = Model::from_integers(4, &[[1, -2, 3], [0, 30, -6]], &[[7, -8], [-1, 0]]).unwrap();
    let range = ModelOptions::new().with_feature_range(-0.7, 2.0);
    let signed = Model::from_safetensors_with(&model.to_safetensors().unwrap(), &range).unwrap();
    same("qfe/sender_key_for_pixels", &SenderKey::new(load("qfe/public_key"), &model).unwrap());
    same("qfe/sender_key", &SenderKey::new(load("qfe/public_key"), &signed).unwrap());
    same("qfe/service_key", &ServiceKey::new(&load("qfe/master_key"), &model).unwrap());
    same("qfe/batch_header", &BatchHeader::new(&load("qfe/sender_key"), 3));

    let (service, rng) = (load::<ServiceKey>("qfe/service_key"), &mut rand::rng());
    let image = load::<SenderKey>("qfe/sender_key_for_pixels").encrypt_pixels(&[64, 128], rng);
    // x is (4, 1, 2), and the hidden layer is (8, 18).
    assert_eq!(service.logits(&service.scores(&image.unwrap()).unwrap()), [-134.0, -4.0]);
    // A step is 0.7, so x is (4, −1, 3), and the hidden layer is (15, −48).
    let features = load::<SenderKey>("qfe/sender_key").encrypt_features(&[-0.7, 2.0], rng);
    assert_eq!(service.scores(&features.unwrap()), Ok(vec![7 * 225 - 8 * 2304, -225]));
}
