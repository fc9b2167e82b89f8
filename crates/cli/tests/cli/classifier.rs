//! `keyhole classifier`: an authority, a sender and a service, each with only its own files.

use std::fs;

use png::ColorType;
use qfe::classifier::Model;
use serde_json::{Value, json};

use crate::party::Party;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SETUP: &str = "classifier setup --model model --public public --key key";
const ENCRYPT: &str = "classifier encrypt --public public --out sent";
const SCORE: &str = "classifier score sent --key key";

struct Parties {
    authority: Party,
    sender: Party,
    service: Party,
}

impl Parties {
    fn new(model: &[u8], flags: &str) -> Self {
        let (authority, sender, service) = (Party::new(), Party::new(), Party::new());
        authority.write("model", model);
        authority.ok(&format!("{SETUP} {flags}"));
        authority.send("public", &sender);
        authority.send("key", &service);
        Self { authority, sender, service }
    }

    /// With a model whose scores are the squares of two pixels, which run from 0 to 255.
    fn squares() -> Self {
        let model = Model::from_integers(255, &[[0, 1, 0], [0, 0, 1]], &[[1, 0], [0, 1]]).unwrap();
        Self::new(&model.to_safetensors().unwrap(), "")
    }

    /// One field of each input's result.
    #[track_caller]
    fn classify(&self, inputs: &str, field: &str) -> Value {
        self.sender.ok(&format!("{ENCRYPT} {inputs} --replace"));
        self.sender.send("sent", &self.service);
        let report = self.service.json(SCORE);
        report["images"].as_array().unwrap().iter().map(|image| image[field].clone()).collect()
    }
}

fn shipped(path: &str) -> Vec<u8> {
    fs::read(format!("{ROOT}/{path}")).unwrap()
}

fn png(width: u32, height: u32, colours: ColorType, samples: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(colours);
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    bytes
}

fn npy(kind: &str, shape: &str, bytes: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), bytes].concat()
}

#[test]
fn a_sender_encrypts_a_png_digit_and_a_service_classifies_it() {
    let file = shipped("examples/data/mnist/model.safetensors");
    let (model, parties) = (Model::from_safetensors(&file).unwrap(), Parties::new(&file, ""));
    let digits = format!("{ROOT}/examples/data/mnist/images-idx3-ubyte.gz");
    let digits = files::idx::Images::open(digits.as_ref(), None).unwrap();
    let scores = |index| model.scores(&model.input(digits.pixels(index)).unwrap()).unwrap();
    let Parties { sender, service, .. } = &parties;

    sender.write("seven.png", png(28, 28, ColorType::Grayscale, digits.pixels(0)));
    assert_eq!(parties.classify("seven.png", "scores"), json!([scores(0)]));
    assert_eq!(service.ok(SCORE), "input,class\n0,7\n");
    assert!(sender.files().iter().eq(["public", "sent", "seven.png"]));
    assert!(service.files().iter().eq(["key", "sent"]));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(fs::metadata(parties.authority.path("key")).unwrap().mode() & 0o777, 0o600);
    }

    // As a drawing program saves it: black ink on nothing.
    let ink: Vec<u8> = digits.pixels(1).iter().flat_map(|&ink| [0, 0, 0, ink]).collect();
    sender.write("two.png", png(28, 28, ColorType::Rgba, &ink));
    sender.fails(2, &format!("{ENCRYPT} two.png --replace"), &["two.png", "--background"]);
    assert_eq!(
        parties.classify("two.png --background white --invert", "scores"),
        json!([scores(1)])
    );

    sender.write("large.png", png(32, 30, ColorType::Grayscale, &[0; 960]));
    sender.fails(
        2,
        &format!("{ENCRYPT} large.png --replace"),
        &["large.png", "32 × 30", "28 × 28"],
    );
}

#[test]
fn every_format_gives_the_same_scores() {
    let parties = Parties::squares();
    let floats: Vec<u8> = [0.2_f32, 1.0, 0.0, 0.4].iter().flat_map(|x| x.to_le_bytes()).collect();
    let files = [
        ("idx", vec![0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 51, 255, 0, 102]),
        ("bytes.npy", npy("|u1", "(2, 1, 2)", &[51, 255, 0, 102])),
        ("floats.npy", npy("<f4", "(2, 2)", &floats)),
        ("bytes.csv", b"left,right\r\n51,255\r\n0,102\r\n".to_vec()),
        ("floats.csv", b"0,2;1\n0;0,4\n".to_vec()),
    ];
    files.iter().for_each(|(name, bytes)| parties.sender.write(name, bytes));
    let names = files.each_ref().map(|file| file.0).join(" ");
    let expected = [[51 * 51, 255 * 255], [0, 102 * 102]].repeat(files.len());
    assert_eq!(parties.classify(&names, "scores"), json!(expected));
    assert_eq!(
        parties.sender.json(&format!("{ENCRYPT} {names} --replace")),
        json!({"inputs": 10, "as_pixels": 6, "as_features": 4})
    );
    parties.sender.write("one.npy", npy("|u1", "(2, 1)", &[3, 4]));
    assert_eq!(parties.classify("one.npy", "scores"), json!([[9, 16]]));
}

#[test]
fn zeros_and_ones_are_features_unless_the_flag_says_pixels() {
    let parties = Parties::squares();
    let sender = &parties.sender;
    sender.write("bits.csv", "0,1\n");
    sender.write("mixed.csv", "0,0\n0,1\n3,2\n");
    sender.fails(2, &format!("{ENCRYPT} mixed.csv"), &["mixed.csv: line 3", "--numbers"]);
    assert!(sender.run(&format!("{ENCRYPT} bits.csv")).stderr.contains("--numbers pixels"));
    assert_eq!(parties.classify("bits.csv", "scores"), json!([[0, 255 * 255]]));
    assert_eq!(
        parties.classify("mixed.csv --numbers pixels", "scores"),
        json!([[0, 0], [0, 1], [9, 4]])
    );
}

#[test]
fn a_state_dict_with_signed_features_gives_pytorchs_logits() {
    let folder = "crates/qfe/tests/classifier/files";
    let torch: Value = serde_json::from_slice(&shipped(&format!("{folder}/torch.json"))).unwrap();
    let rows = |value: &Value| serde_json::from_value::<Vec<Vec<f64>>>(value.clone()).unwrap();
    let model = shipped(&format!("{folder}/torch_sequential.safetensors"));
    let parties = Parties::new(&model, "--feature-range -3,3");
    let lines = rows(&torch["sequential"]["inputs"]).into_iter().map(|row| json!(row).to_string());
    let csv: String = lines.map(|line| format!("{}\n", line.trim_matches(['[', ']']))).collect();
    parties.sender.write("rows.csv", csv);

    let (found, expected) =
        (parties.classify("rows.csv", "logits"), &torch["sequential"]["logits"]);
    let (found, expected) = (rows(&found).concat(), rows(expected).concat());
    assert_eq!(found.len(), expected.len());
    // Features and weights are rounded to 8 bits.
    let tolerance = 0.03 * expected.iter().fold(0.0, |most: f64, logit| most.max(logit.abs()));
    for (found, expected) in found.iter().zip(&expected) {
        assert!((found - expected).abs() < tolerance, "{found} for {expected}");
    }

    parties.sender.write("far.csv", "0,0,0,0,0,0\n0,0,-3.5,0,0,0\n");
    let line = format!("{ENCRYPT} far.csv --replace");
    parties.sender.fails(2, &line, &["far.csv: line 2", "column 3", "-3.5", "--feature-range"]);
    parties.authority.write("model", shipped(&format!("{folder}/torch_unordered.safetensors")));
    parties.authority.fails(2, &format!("{SETUP} --replace"), &["model: ", "--first-layer"]);
    assert_eq!(
        parties.authority.json(&format!("{SETUP} --replace --first-layer encoder"))["hidden"],
        5
    );
}

#[test]
fn bad_inputs_are_named_and_leave_no_file() {
    let Parties { sender, .. } = Parties::squares();
    let image = png(2, 1, ColorType::Grayscale, &[1, 2]);
    let nan: Vec<u8> = [0.5, f64::NAN].iter().flat_map(|x| x.to_le_bytes()).collect();
    for (bytes, words) in [
        (&b"3,4\n5,256\n"[..], &["line 2", "column 2", "256"][..]),
        (b"3,4\n5,0.5\n", &["line 2", "column 2", "no pixel"]),
        (b"0.5,-1\n", &["line 1", "column 2", "--feature-range"]),
        (b"3,4\n5\n", &["line 2"]),
        (&npy("<f8", "(1, 2)", &nan), &["row 0, column 1", "NaN"]),
        (&[0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 2, 1, 2, 3], &["cut short", "3 of the 4"]),
        (&[0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 3, 1, 2, 3], &["3 pixels", "takes 2"]),
        (&image[..image.len() - 20], &["cut short"]),
        (b"\xff\xd8\xff\xe0", &["save it as PNG"]),
        (&sender.read("public"), &["Keyhole file"]),
    ] {
        sender.write("bad", bytes);
        sender.fails(2, &format!("{ENCRYPT} bad"), &[&["bad: "], words].concat());
    }
}

#[test]
fn damaged_batches_and_wrong_keys_give_no_result() {
    let (parties, others) = (Parties::squares(), Parties::squares());
    let Parties { authority, sender, service } = &parties;
    sender.write("one.csv", "3,4\n");
    parties.classify("one.csv", "class");
    let one = service.read("sent").len();
    parties.classify("one.csv one.csv", "class");
    let two = service.read("sent");
    let mut flipped = two.clone();
    flipped[one + 100] ^= 1;
    for (bytes, words) in [
        (&two[..one], "1 of its 2 inputs"),
        (&two[..two.len() - 1], "input 1"),
        (&flipped, "input 1"),
        (&two.repeat(2), "more bytes follow"),
        (&sender.read("public"), "a classifier's public file"),
    ] {
        service.write("sent", bytes);
        service.fails(2, &format!("{SCORE} --json"), &["sent: ", words]);
    }
    sender.send("sent", &others.service);
    others.service.fails(2, SCORE, &["key: ", "another setup"]);
    sender.fails(
        2,
        "classifier score sent --key public",
        &["public: ", "a classifier's public file"],
    );

    let key = authority.read("key");
    authority.fails(2, SETUP, &["--replace"]);
    sender.fails(2, &format!("{ENCRYPT} one.csv"), &["sent: ", "--replace"]);
    assert_eq!(authority.read("key"), key);
}

#[test]
fn a_trained_model_serves_the_other_commands_even_with_no_threads() {
    let mut party = Party::new();
    party.set("RUST_MIN_STACK", "1152921504606846976");
    let (pixels, labels) = ([255, 0, 0, 255].repeat(20), [0, 1].repeat(20));
    party.write("images", [&[0, 0, 8, 2, 0, 0, 0, 40, 0, 0, 0, 2], &pixels[..]].concat());
    party.write("labels", [&[0, 0, 8, 1, 0, 0, 0, 40], &labels[..]].concat());
    let train = "classifier train --images images --labels labels --hidden 4 --out model";
    assert_eq!(party.json(train)["training_accuracy"], 1.0);
    party.fails(2, train, &["model: ", "--replace"]);
    party.ok(&format!("{train} --replace"));
    party.fails(2, "classifier train", &["--images"]);

    party.write("two.csv", "0,255\n255,0\n");
    party.ok(SETUP);
    party.ok(&format!("{ENCRYPT} two.csv"));
    assert_eq!(party.ok(SCORE), "input,class\n0,1\n1,0\n");
}
