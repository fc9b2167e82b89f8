//! From a file's bytes to text whose lines end in `\n`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Fault;

const MAX_MIB: u64 = 128;

/// Windows-1252's bytes 0x80 to 0x9f. The rest are their own code points.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

/// What people pass in place of a CSV file, by its first bytes.
const OTHER_FORMATS: [(&[u8], &str); 3] = [
    (b"PK\x03\x04", "a workbook or a zip archive; save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "a workbook; save it as CSV"),
    (b"\x1f\x8b", "gzipped; unzip it first"),
];

pub(super) fn read(path: &Path) -> Result<String, Fault> {
    let (limit, mut bytes) = (MAX_MIB << 20, Vec::new());
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(Fault::in_file)?;
    if bytes.len() as u64 > limit {
        return Err(Fault::in_file(format!("it is larger than {MAX_MIB} MiB")));
    }
    if let Some((_, format)) = OTHER_FORMATS.iter().find(|f| bytes.starts_with(f.0)) {
        return Err(Fault::in_file(format!("it is {format}")));
    }
    // Joining files leaves byte-order marks in the middle too.
    let text = decode(&bytes)?.replace('\u{feff}', "");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some((before, _)) = text.split_once('\0') {
        let line = before.matches('\n').count() as u64 + 1;
        return Err(Fault::at(line, "it has a zero byte, so it is not text"));
    }
    if text.trim().is_empty() {
        return Err(Fault::in_file("it is empty"));
    }
    Ok(text)
}

fn decode(bytes: &[u8]) -> Result<String, Fault> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => Ok(utf8_or_windows_1252(bytes)),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Fault> {
    let (pairs, rest) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<String, _>>()
        .ok()
        .filter(|_| rest.is_empty())
        .ok_or_else(|| Fault::in_file("it starts as UTF-16, but is damaged or cut short"))
}

fn utf8_or_windows_1252(bytes: &[u8]) -> String {
    // Decided for each line, so that a name is the same in both parts of a joined file.
    let mut text = String::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match str::from_utf8(line) {
            Ok(line) => text.push_str(line),
            Err(_) => text.extend(line.iter().map(|&byte| match byte {
                0x80..=0x9f => WINDOWS_1252[usize::from(byte - 0x80)],
                _ => char::from(byte),
            })),
        }
    }
    text
}
