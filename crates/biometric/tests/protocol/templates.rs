//! Reading templates.

use base64ct::{Base64, Encoding};
use biometric::{Layout, MaskPolarity, Template};

use crate::eye::pack;
use crate::world::{ALICE, CHANNEL, SHARED, World, refused};

fn json(code: &str, mask: &str) -> String {
    format!(r#"{{"iris_codes": "{code}", "mask_codes": "{mask}"}}"#)
}

/// What open-iris's pipeline gives.
fn whole_result(error: &str, template: &str) -> String {
    format!(
        r#"{{"error": {error}, "iris_template": {template}, "metadata": {{"eye_side": "left"}}}}"#
    )
}

#[test]
fn a_failed_capture_gives_open_iris_own_message() {
    let code = Base64::encode_string(&[0xff; 2048]);
    let error =
        r#"{"error_type": "OcclusionError", "message": "too\nhidden", "traceback": "File"}"#;
    for (error, template, message) in [
        (error, "null", "OcclusionError: too hidden"),
        (error, &json(&code, &code), "OcclusionError: too hidden"),
        ("\"no iris\"", "null", "no iris"),
        ("{}", "null", "it gave no reason"),
    ] {
        let error = Template::from_json(whole_result(error, template).as_bytes()).unwrap_err();
        assert_eq!(error.to_string(), format!("open-iris could not use the picture: {message}"));
    }
}

#[test]
fn every_spelling_of_a_template_gives_the_same_login() {
    let mut world = World::new(80);
    let probe = SHARED.eye.capture(2, 0.2, 0.8, &mut world.rng);
    let expected = world.login(&probe).unwrap();

    let (code, mask) = (pack(&probe.code), pack(&probe.mask));
    let noise: Vec<_> = mask.iter().map(|byte| !byte).collect();
    let raw = Template::from_bits(Layout::OPEN_IRIS, &code, &noise, MaskPolarity::OneIsNoise);

    let (code, mask) = (Base64::encode_string(&code), Base64::encode_string(&mask));
    let plain = json(&code, &mask);
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{plain}\r\n").encode_utf16().flat_map(unit).collect()
    };
    let texts: [Vec<u8>; 11] = [
        plain.clone().into(),
        format!("\u{feff} {plain}\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        plain.replace('/', "\\/").into(),
        plain.replace('=', "").into(),
        json(&format!("{}\\r\\n{}\\n", &code[..76], &code[76..]), &mask).into(),
        plain.replace('{', r#"{"eye": "left", "iris_code_version": null, "#).into(),
        whole_result("null", &plain).into(),
        // Beside a template's own fields, other keys mean nothing, even in Windows-1252.
        plain.replace('{', r#"{"error": 0.02, "iris_template": "left", "#).into(),
        [b"{\"name\": \"Ren\xe9\", ", &plain.as_bytes()[1..]].concat(),
    ];
    for template in texts.iter().map(|text| Template::from_json(text)).chain([raw]) {
        let challenge = world.challenge(ALICE);
        let message = SHARED.device.login(&template.unwrap(), &challenge, CHANNEL, &mut world.rng);
        assert_eq!(world.send(&message.unwrap()).unwrap(), expected);
    }
}

#[test]
fn pythons_nan_is_read_past_and_left_alone_in_a_string() {
    // "NaN/" is base64 for 0x35, 0xa3 and 0x7f.
    let mask = Base64::encode_string(&[0x35, 0xa3, 0x7f].repeat(683)[..2048]);
    assert!(mask.starts_with("NaN/"));
    let plain = json(&mask, &mask);
    let measured = r#"{"note": "a \" b", "occlusion": [NaN, Infinity, -Infinity], "error""#;
    let whole = whole_result("null", &plain).replace(r#"{"error""#, measured);
    let valid_bits = |text: &str| Template::from_json(text.as_bytes()).unwrap().valid_bits();
    let mask = Base64::decode_vec(&mask).unwrap();
    let raw = Template::from_bits(Layout::OPEN_IRIS, &mask, &mask, MaskPolarity::OneIsValid);
    assert_eq!(valid_bits(&whole), raw.unwrap().valid_bits());
}

#[test]
fn a_malformed_template_names_its_fault_and_quotes_no_code() {
    let of = |len| Base64::encode_string(&vec![0x55; len]);
    let (full, short) = (of(2048), of(1600));
    for (text, cause) in [
        (String::new(), "it is empty"),
        (format!("\"{full}\""), "expected a JSON object"),
        (format!("[\"{full}\", \"{full}\", null]"), "expected a JSON object"),
        (format!("{{\"iris_codes\": \"{full}\"}}"), "missing field `mask_codes`"),
        (json(&full, &full)[..100].to_owned(), "line 1 column 100"),
        (json(&full, &full).replace("mask_codes", "iris_codes"), "duplicate field"),
        (json(&full, &full).repeat(2), "trailing characters"),
        (json(&full, &format!("{full}!")), "mask_codes is not valid base64"),
        (whole_result("null", &format!("\"{full}\"")), "expected an object under iris_template"),
        (whole_result("null", "{}"), "missing field `iris_codes`"),
        (whole_result("null", "null"), "expected an object under iris_template"),
        (json(&of(2047), &full), "iris_codes holds 2047 bytes"),
        (
            json(&full, &short),
            "the mask holds 1600 bytes, but 16 rows × 256 columns × 4 bits needs 2048",
        ),
        (" ".repeat(Template::MAX_JSON_LEN + 1), "longer than 1048576 bytes"),
    ] {
        let error = Template::from_json(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains(&full[..8]), "{error}");
    }
    refused(Template::from_json(&[0xff, 0xfe, b'{']), "UTF-16");
    for (rows, columns, bits) in [(0, 256, 4), (1, 2047, 1), (usize::MAX, usize::MAX, 2)] {
        refused(Layout::new(rows, columns, bits), "must be from 2048 to 1048576");
    }
}

#[test]
fn the_first_bit_of_a_byte_is_its_most_significant() {
    // Byte 0 holds column 0, which is compared, and then column 1, which is not.
    for (first, valid) in [(0xf0, 4), (0x0f, 0)] {
        let mut mask = [0; 2048];
        mask[0] = first;
        let template =
            Template::from_bits(Layout::OPEN_IRIS, &[0; 2048], &mask, MaskPolarity::OneIsValid);
        assert_eq!(template.unwrap().valid_bits(), valid);
    }
}
