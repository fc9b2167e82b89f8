//! The JSON templates of open-iris and iris-mpc.

use base64ct::{Base64Unpadded, Encoding};
use serde::Deserialize;
use zeroize::Zeroizing;

use super::capture::{MaskPolarity, Template};
use super::layout::Layout;
use crate::error::{Error, TemplateError};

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
    /// The JSON parser is not constant-time, and doesn't wipe its copy of a string with escapes.
    /// Where that matters, use [`Template::from_bits`].
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        if json.len() > Self::MAX_JSON_LEN {
            let reason = format!("it is longer than {} bytes", Self::MAX_JSON_LEN);
            return Err(TemplateError::Json(reason).into());
        }
        let fields = parse(&text(json)?)?;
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
    let (rest, unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => return Ok(Zeroizing::new(rest.to_vec())),
    };
    let invalid = || TemplateError::Json("its UTF-16 is not valid".to_owned());
    let (pairs, []) = rest.as_chunks() else {
        return Err(invalid());
    };
    // Sized once: growing would leave copies of the code in freed memory.
    let mut text = Zeroizing::new(Vec::with_capacity(3 * pairs.len()));
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        let character = character.map_err(|_| invalid())?;
        text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
    Ok(text)
}

fn parse(text: &[u8]) -> Result<Fields, TemplateError> {
    // serde would take an array as the fields in order, and would quote a bare code in its error.
    match text.trim_ascii_start().first() {
        Some(b'{') => serde_json::from_slice(text).map_err(|error| error.to_string()),
        Some(_) => {
            Err("expected a JSON object with iris_codes and mask_codes at its start".to_owned())
        }
        None => Err("it is empty".to_owned()),
    }
    .map_err(TemplateError::Json)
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
