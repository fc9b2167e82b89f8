//! `classify`, on good and bad input.

use qfe::classifier::Model;
use serde_json::{Value, json};

use super::scratch::{PIXELS, Scratch, column, gzip, idx, succeeded};

#[test]
fn classify_runs_with_no_arguments() {
    let text = succeeded(Scratch::new().run("classify"));
    for expected in
        ["Image 0, labelled 7: class 7", "@@", "3 of 3 classes match", "equals its plaintext score"]
    {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn classify_takes_any_size_and_form_of_image() {
    let scratch = Scratch::new();
    let plain = scratch.read("images");
    let members = [gzip(&plain[..9]), gzip(&plain[9..])].concat();
    for file in [gzip(&plain), members, idx(&[3, 2], &PIXELS), idx(&[3, 1, 2, 1], &PIXELS), plain] {
        scratch.write("images", &file);
        let report =
            scratch.json("classify --model model --images images --labels labels --count 9");
        assert_eq!(column(&report, "scores"), json!([[-15, 15], [0, 0], [5, -5]]));
        assert_eq!(column(&report, "class"), json!([1, 0, 0]));
        assert_eq!(report["accuracy"], 2.0 / 3.0);
    }
    let report = scratch.json("classify --model model --images images --count 2");
    assert_eq!((column(&report, "class"), &report["accuracy"]), (json!([1, 0]), &Value::Null));
    let text = succeeded(scratch.run("classify --model model --images images"));
    assert!(text.contains("Image 0: class 1\n  :@  class"), "{text}");
}

#[test]
fn bad_images_and_labels_are_named() {
    let scratch = Scratch::new();
    let (plain, zipped) = (scratch.read("images"), gzip(&scratch.read("images")));
    let mut damaged = zipped.clone();
    damaged[zipped.len() - 6] ^= 1;
    let bomb = [zipped.clone(), gzip(&vec![0; 1 << 20]).repeat(4096)].concat();
    for (file, expected) in [
        (&[][..], "the file is empty"),
        (b"P5 28 28", "it is not an IDX file"),
        (&[0, 0, 0x0d, 3], "byte 2 declares entries of type 0x0d"),
        (&[0, 0, 8, 0], "byte 3 declares 0 dimensions"),
        (&plain[..9], "the file is cut short: it has 5 of the 12 bytes for the dimensions"),
        (&plain[..20], "the file is cut short: it has 4 of the 6 bytes for the shape [3, 1, 2]"),
        (&zipped[..zipped.len() - 3], "the gzip stream is cut short"),
        (&damaged, "the gzip stream is damaged"),
        (&bomb, "more bytes follow the 6"),
        (&idx(&[u32::MAX; 3], &[]), "the header declares the shape [4294967295, "),
        (&idx(&[3, 0, 2], &[]), "the header declares the shape [3, 0, 2]"),
        (&scratch.read("labels"), "it has one dimension"),
        (&idx(&[1, 2, 3], &PIXELS), "the images have 2 × 3 = 6 pixels, but model takes 2"),
    ] {
        scratch.write("bad", file);
        scratch.refuses("classify --model model --images bad", &format!("bad: {expected}"));
    }
    for (file, expected) in [
        (idx(&[2], &[0, 1]), "it has 2 labels, but images has 3 images"),
        (idx(&[3], &[0, 1, 2]), "image 2 has the label 2, but the classes of model are 0 to 1"),
        (plain, "its shape is [3, 1, 2], so it holds images"),
    ] {
        scratch.write("bad", &file);
        scratch.refuses(
            "classify --model model --images images --labels bad",
            &format!("bad: {expected}"),
        );
    }
    scratch.refuses("classify --images missing", "missing: ");
    scratch.refuses("classify --model images", "images: not a valid safetensors file");
}

#[test]
#[ignore = "a search takes seconds to give up"]
fn scores_too_large_to_find_are_an_error_with_a_remedy() {
    let scratch = Scratch::new();
    let model = Model::from_integers(4, &[[1 << 28, 1, 1]], &[[1]]).unwrap();
    scratch.write("model", &model.to_safetensors().unwrap());
    scratch.refuses(
        "classify --model model --images images --json",
        "quantise or train the model with smaller",
    );
}
