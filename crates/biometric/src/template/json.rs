//! The JSON templates of open-iris and iris-mpc.

use std::fmt;

use base64ct::{Base64Unpadded, Encoding};
use encoding_rs::UTF_8;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use zeroize::Zeroizing;

use super::capture::{MaskPolarity, Template};
use super::layout::Layout;
use crate::error::{Error, TemplateError};

/// How many characters of open-iris's message an error repeats.
const QUOTED_CHARS: usize = 400;

/// The keys that tell a template from open-iris's whole result.
#[derive(Deserialize)]
struct Outline {
    iris_codes: Option<IgnoredAny>,
    /// Whether the key is there, even with null.
    #[serde(default, deserialize_with = "present")]
    iris_template: bool,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct WholeResult {
    #[serde(deserialize_with = "object_only")]
    iris_template: Fields,
}

#[derive(Deserialize)]
struct Fields {
    iris_codes: Zeroizing<String>,
    mask_codes: Zeroizing<String>,
    iris_code_version: Option<String>,
}

impl Template {
    /// The longest JSON text that is read, in bytes.
    pub const MAX_JSON_LEN: usize = 1 << 20;

    /// Reads a JSON object with `iris_codes` and `mask_codes` in base64, and optionally
    /// `iris_code_version`. The length of the code tells [`Layout::OPEN_IRIS`] from
    /// [`Layout::IRIS_MPC`]. The text is UTF-8, or UTF-16 with a byte-order mark.
    ///
    /// It also reads open-iris's whole result, which has that object under `iris_template`. If the
    /// result reports an error, [`TemplateError::CaptureFailed`] passes it on.
    ///
    /// The JSON parser is not constant-time, and doesn't wipe its copy of a string with escapes.
    /// Where that matters, use [`Template::from_bits`].
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        if json.len() > Self::MAX_JSON_LEN {
            let reason = format!("it is longer than {} bytes", Self::MAX_JSON_LEN);
            return Err(TemplateError::Json(reason).into());
        }
        let mut text = text(json)?;
        zero_non_finite(&mut text);
        let fields = parse(&text)?;
        let code = base64("iris_codes", &fields.iris_codes)?;
        let mask = base64("mask_codes", &fields.mask_codes)?;
        let layout = [Layout::OPEN_IRIS, Layout::IRIS_MPC]
            .into_iter()
            .find(|layout| layout.byte_len() == code.len())
            .ok_or(TemplateError::UnknownLength { found: code.len() })?;
        let template = Self::from_bits(layout, &code, &mask, MaskPolarity::OneIsValid)?;
        match fields.iris_code_version.as_deref().map(str::trim) {
            None | Some("") => Ok(template),
            Some(version) => template.with_version(version),
        }
    }
}

/// The text as UTF-8, with no byte-order mark. Windows PowerShell redirects output as UTF-16.
fn text(bytes: &[u8]) -> Result<Zeroizing<Vec<u8>>, TemplateError> {
    // This decoder obeys a byte-order mark.
    let mut decoder = UTF_8.new_decoder();
    // Sized once: growing would leave copies of the code in freed memory.
    let room = decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
    let mut text = Zeroizing::new(vec![0; room]);
    let (_, _, len, damaged) = decoder.decode_to_utf8(bytes, &mut text, true);
    // Stray bytes in UTF-8 are let through, since they may be in a field that isn't read.
    if damaged && decoder.encoding() != UTF_8 {
        return Err(TemplateError::Json("its UTF-16 is not valid".to_owned()));
    }
    text.truncate(len);
    Ok(text)
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. They can only be among open-iris's
/// measurements, which aren't read, so each becomes a 0 of the same width.
fn zero_non_finite(text: &mut [u8]) {
    let (mut at, mut in_string) = (0, false);
    while at < text.len() {
        match text[at] {
            b'"' => in_string = !in_string,
            b'\\' => at += 1,
            _ if in_string => {}
            _ => {
                let mut words = [&b"NaN"[..], b"Infinity"].into_iter();
                if let Some(word) = words.find(|word| text[at..].starts_with(word)) {
                    text[at..at + word.len()].fill(b' ');
                    text[at] = b'0';
                }
            }
        }
        at += 1;
    }
}

fn parse(text: &[u8]) -> Result<Fields, TemplateError> {
    let refuse = |reason: &str| Err(TemplateError::Json(reason.to_owned()));
    // serde would take an array as the fields in order, and would quote a bare code in its error.
    match text.trim_ascii_start().first() {
        Some(b'{') => {}
        Some(_) => {
            return refuse("expected a JSON object with iris_codes and mask_codes at its start");
        }
        None => return refuse("it is empty"),
    }
    match serde_json::from_slice(text) {
        Ok(Outline { iris_codes: None, error: Some(error), .. }) => return Err(failure(&error)),
        Ok(Outline { iris_codes: None, iris_template: true, .. }) => {
            serde_json::from_slice(text).map(|result: WholeResult| result.iris_template)
        }
        _ => serde_json::from_slice(text),
    }
    .map_err(|error| TemplateError::Json(error.to_string()))
}

/// open-iris's `error`: its type and its message, without the traceback.
fn failure(error: &Value) -> TemplateError {
    let parts = [error, &error["error_type"], &error["message"]].map(Value::as_str);
    let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    let message = if parts.is_empty() { "it gave no reason".to_owned() } else { parts.join(": ") };
    let message: String = message.chars().take(QUOTED_CHARS).collect();
    TemplateError::CaptureFailed { message: message.replace(char::is_control, " ") }
}

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}

/// Reads the fields from an object. Given a string, serde's own error would quote the code in it.
fn object_only<'de, D: Deserializer<'de>>(value: D) -> Result<Fields, D::Error> {
    struct Object;

    impl<'de> Visitor<'de> for Object {
        type Value = Fields;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object under iris_template, as IrisTemplate.serialize() gives")
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Fields, A::Error> {
            Fields::deserialize(MapAccessDeserializer::new(map))
        }

        fn visit_str<E: de::Error>(self, _: &str) -> Result<Fields, E> {
            Err(E::invalid_type(de::Unexpected::Other("string"), &self))
        }
    }

    value.deserialize_any(Object)
}

/// Decodes `text`, which may be wrapped in lines and may lack its padding.
fn base64(field: &'static str, text: &str) -> Result<Zeroizing<Vec<u8>>, TemplateError> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(text.len()));
    let unpadded = text.trim_ascii_end().trim_end_matches('=');
    bytes.extend(unpadded.bytes().filter(|byte| !byte.is_ascii_whitespace()));
    let mut decoded = Zeroizing::new(vec![0; bytes.len()]);
    let len = Base64Unpadded::decode(&*bytes, &mut decoded)
        .map_err(|_| TemplateError::Base64 { field })?
        .len();
    decoded.truncate(len);
    Ok(decoded)
}
