//! From a file's bytes to text whose lines end in `\n`, a few lines at a time.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::Fault;

const MARK: &str = "\u{feff}";
const BLOCK_LEN: usize = 1 << 16;

/// What people pass in place of a CSV file, by its first bytes.
const OTHER_FORMATS: [(&[u8], &str); 3] = [
    (b"PK\x03\x04", "a workbook or a zip archive; save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "a workbook; save it as CSV"),
    (b"\x1f\x8b", "gzipped; unzip it first"),
];

/// A file in UTF-8, UTF-16 or Windows-1252.
pub(crate) struct Text<R> {
    source: R,
    utf16: Option<Decoder>,
    /// Read, and out of UTF-16, but not yet given out.
    pending: Vec<u8>,
    ended: bool,
    max_line_len: usize,
    line: u64,
}

impl<R: Read> Text<R> {
    /// Reads the start of `source`. A line of much over `max_line_len` bytes is an error.
    pub(crate) fn new(mut source: R, max_line_len: usize) -> Result<Self, Fault> {
        let start = read_block(&mut source)?;
        if let Some((_, format)) = OTHER_FORMATS.iter().find(|f| start.starts_with(f.0)) {
            return Err(Fault::in_file(format!("it is {format}")));
        }
        let utf16 = match start[..] {
            [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
            [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
            _ => None,
        };
        let utf16 = utf16.map(|encoding| encoding.new_decoder_without_bom_handling());
        let mut text =
            Self { source, utf16, pending: Vec::new(), ended: false, max_line_len, line: 1 };
        text.take_in(&start)?;
        Ok(text)
    }

    /// The number of the next line, counted from 1.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The next whole lines, about 64 KiB of them, or `None` at the end. Only the file's last line
    /// can lack its `\n`.
    pub(crate) fn next_lines(&mut self) -> Result<Option<String>, Fault> {
        let len = self.read_to_line_end()?;
        if len == 0 {
            return Ok(None);
        }
        let rest = self.pending.split_off(len);
        let mut bytes = std::mem::replace(&mut self.pending, rest);
        if bytes.contains(&b'\r') {
            end_lines_alike(&mut bytes);
        }
        if bytes.contains(&0) {
            let before = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
            let line = self.line + line_breaks(before);
            return Err(Fault::at(line, "it has a zero byte, so it is not text"));
        }
        self.line += line_breaks(&bytes);
        let text = decode(bytes);
        // Joining files leaves byte-order marks in the middle too.
        Ok(Some(if text.contains(MARK) { text.replace(MARK, "") } else { text }))
    }

    /// How many of the pending bytes are whole lines, once any are.
    fn read_to_line_end(&mut self) -> Result<usize, Fault> {
        let mut searched = 0;
        while !self.ended {
            // The last byte waits, since it may be the CR of a CRLF.
            let end = self.pending.len().saturating_sub(1);
            if let Some(at) = self.pending[searched..end].iter().rposition(is_line_break) {
                let at = searched + at;
                return Ok(at + 1 + usize::from(self.pending[at..].starts_with(b"\r\n")));
            }
            if end > self.max_line_len {
                let cause = format!("it is longer than {} bytes", self.max_line_len);
                return Err(Fault::at(self.line, cause));
            }
            searched = end;
            let block = read_block(&mut self.source)?;
            self.take_in(&block)?;
        }
        Ok(self.pending.len())
    }

    fn take_in(&mut self, block: &[u8]) -> Result<(), Fault> {
        self.ended = block.len() < BLOCK_LEN;
        let Some(decoder) = &mut self.utf16 else {
            self.pending.extend_from_slice(block);
            return Ok(());
        };
        // Two bytes of UTF-16 give at most three of UTF-8.
        let mut text = String::with_capacity(2 * BLOCK_LEN);
        match decoder.decode_to_string_without_replacement(block, &mut text, self.ended).0 {
            DecoderResult::InputEmpty => self.pending.extend_from_slice(text.as_bytes()),
            _ => return Err(Fault::in_file("it starts as UTF-16, but is damaged or cut short")),
        }
        Ok(())
    }
}

fn read_block(source: impl Read) -> Result<Vec<u8>, Fault> {
    let mut block = Vec::with_capacity(BLOCK_LEN);
    source.take(BLOCK_LEN as u64).read_to_end(&mut block).map_err(Fault::in_file)?;
    Ok(block)
}

/// UTF-8, or else Windows-1252. Each line decides for itself, so that a name is the same in both
/// parts of a joined file.
fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let lines = error.as_bytes().split_inclusive(|&byte| byte == b'\n');
        let texts = lines.map(|line| match str::from_utf8(line) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => WINDOWS_1252.decode_without_bom_handling(line).0,
        });
        texts.collect()
    })
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Turns CRLF and CR into LF.
fn end_lines_alike(bytes: &mut Vec<u8>) {
    let mut follows_cr = false;
    bytes.retain_mut(|byte| {
        let is_kept = !(follows_cr && *byte == b'\n');
        follows_cr = *byte == b'\r';
        *byte = if follows_cr { b'\n' } else { *byte };
        is_kept
    });
}

fn line_breaks(bytes: &[u8]) -> u64 {
    bytes.iter().filter(|&&byte| byte == b'\n').count() as u64
}
