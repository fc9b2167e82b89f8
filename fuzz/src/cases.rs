//! The cases of each target. They are grouped by cost, so that slow ones don't starve quick ones.

use biometric::Template;
use fe_core::Kind;
use phe_cloud::Card;
use qfe::classifier::Model;

use crate::Case;
use crate::harness::message::Message;
use crate::harness::object::Object;
use crate::harness::objects::*;
use crate::harness::{aggregation, frame, iris, meter, readers, sensors};

/// The input goes inside a right frame, so that the checksum doesn't stop it.
fn object(object: &'static Object) -> Case {
    let golden = object.bytes();
    let kind = frame::kind(&golden);
    Case::new(frame::contents(&golden), move |input| object.accepts(&frame::around(kind, input)))
}

fn objects(tables: &[&'static [Object]]) -> impl Iterator<Item = Case> {
    tables.iter().copied().flatten().map(object)
}

/// The input is the body, which the true sender signs and seals.
fn message(message: Message) -> Case {
    Case::new(message.body(), move |input| message.accepts(&message.with_body(input)))
}

/// rlwe-ipfe, vectors, envelopes, and both logins but for what [`enrolment`] has.
pub fn lattice() -> Vec<Case> {
    let messages = iris::light_messages().into_iter().map(message);
    objects(&[LATTICE, VECTORS, ENVELOPES, IRIS, COSINE]).chain(messages).collect()
}

/// The iris login's enrolment, whose messages carry or use a whole set of lattice keys.
pub fn enrolment() -> Vec<Case> {
    let messages = iris::heavy_messages().into_iter().map(message);
    objects(&[&[IRIS_ENROLMENT]]).chain(messages).collect()
}

/// Tables of baby steps, qfe, fh-ipfe and ec-phe.
pub fn curves() -> Vec<Case> {
    objects(&[TABLES, QUADRATIC, HIDING, ADDITIVE]).collect()
}

/// ec-mife with its protocol, secagg, the cloud, and the login service.
pub fn protocols() -> Vec<Case> {
    static CARD: Object =
        Object::new::<Card>("cloud/card").made_by(|_| cloud_golden(Kind::CLOUD_CARD));
    let framed = [Kind::CLOUD_KEY_FILE, Kind::CLOUD_REPLY].map(|kind| {
        let golden = cloud_golden(kind);
        phe_cloud::fuzz::decode_framed(&golden);
        Case::new(frame::contents(&golden), move |input| {
            metered(&frame::around(kind, input), meter::ALLOWANCE, phe_cloud::fuzz::decode_framed)
        })
    });
    let layouts = include_str!("../../crates/phe-cloud/tests/layouts.hex").lines().map(|line| {
        let seed = hex::decode(line.split_once(' ').unwrap().1).unwrap();
        // The curves' shared tables are built once, outside the measure.
        phe_cloud::fuzz::decode(&seed);
        Case::new(seed, |input| metered(input, meter::ALLOWANCE, phe_cloud::fuzz::decode))
    });
    let logins = include_str!("../../crates/login-service/src/tests/layouts.hex").lines();
    let logins = logins.map(|line| {
        let seed = hex::decode(line.split_once(' ').unwrap().1).unwrap();
        Case::new(seed, |input| metered(input, meter::ALLOWANCE, login_service::fuzz::decode))
    });
    let messages = sensors::messages().into_iter().chain(aggregation::messages()).map(message);
    objects(&[ONE_ENCRYPTOR, SENSORS, AGGREGATION])
        .chain(messages)
        .chain([object(&CARD)])
        .chain(framed)
        .chain(layouts)
        .chain(logins)
        .collect()
}

fn cloud_golden(kind: Kind) -> Vec<u8> {
    let lines = include_str!("../../crates/phe-cloud/src/tests/golden.hex").lines();
    lines.map(|line| hex::decode(line).unwrap()).find(|bytes| frame::kind(bytes) == kind).unwrap()
}

/// Models in safetensors, iris templates in JSON, and users' tables, arrays and images.
pub fn files() -> Vec<Case> {
    macro_rules! models {
        ($($name:literal),*) => {[$(&include_bytes!(
            concat!("../../crates/qfe/tests/classifier/files/", $name, ".safetensors")
        )[..]),*]};
    }
    let models = models!("f16_bf16", "f32_f64", "i16_i8", "i64_i32")
        .map(|seed| Case::new(seed.to_vec(), |input| metered(input, 1 << 20, model)));

    // The codes of iris-mpc have 1,600 bytes.
    let code = "AQID".repeat(533) + "BA==";
    let json =
        format!(r#"{{"iris_codes":"{code}","mask_codes":"{code}","iris_code_version":"v0.1"}}"#);
    let utf16 =
        [0xfeff].into_iter().chain(json.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let templates = [json.into_bytes(), utf16]
        .map(|seed| Case::new(seed, |input| metered(input, meter::ALLOWANCE, template)));
    let readers = readers::all()
        .into_iter()
        .map(|reader| Case::new(reader.file.clone(), move |input| reader.accepts(input)));
    models.into_iter().chain(templates).chain(readers).collect()
}

fn model(file: &[u8]) -> bool {
    let Ok(model) = Model::from_safetensors(file) else { return false };
    assert!(Model::from_safetensors(&model.to_safetensors().unwrap()).unwrap() == model);
    // A model that loads promises that no score overflows.
    model.scores(&model.input(&vec![255; model.pixels()]).unwrap()).unwrap();
    true
}

fn template(file: &[u8]) -> bool {
    Template::from_json(file).inspect(|template| assert!(template.valid_bits() <= 2048)).is_ok()
}

fn metered(input: &[u8], allowance: usize, accepts: fn(&[u8]) -> bool) -> bool {
    let (accepted, held) = meter::peak(|| accepts(input));
    meter::check(held, input.len(), allowance);
    accepted
}
