//! The rows and cells of CSV text, in time and memory that are linear in its length.

use std::borrow::Cow;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use encoding_rs::UTF_8;

use crate::error::Fault;

/// In order of preference.
pub(crate) const DELIMITERS: [u8; 4] = *b",;\t|";
const MAX_CELLS: usize = 1 << 20;

/// Reads the rows that aren't blank, each into the same buffers.
pub(crate) struct Records<'a> {
    reader: Reader,
    delimiter: u8,
    rest: &'a str,
    cells: Vec<u8>,
    ends: Vec<usize>,
}

/// A row that isn't blank.
pub(crate) struct Record<'a> {
    /// Where the row starts, counted from 1 as an editor does.
    pub(crate) line: u64,
    /// The row as it is written, with its line break if it has one.
    pub(crate) raw: &'a str,
    line_breaks: u64,
    delimiter: u8,
    /// The cells, one after another.
    cells: &'a str,
    ends: &'a [usize],
}

impl<'a> Records<'a> {
    /// The rows of `text`, whose lines end in `\n` and start with number `line`.
    pub(crate) fn new(text: &'a str, delimiter: u8, line: u64) -> Self {
        let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
        reader.set_line(line);
        Self { reader, delimiter, rest: text, cells: vec![0; 256], ends: vec![0; 16] }
    }

    /// The text that is still to be read, and the number of its first line.
    pub(crate) fn rest(&self) -> (&'a str, u64) {
        (self.rest, self.reader.line())
    }

    pub(crate) fn next(&mut self) -> Result<Option<Record<'_>>, Fault> {
        loop {
            let text = self.rest.trim_start_matches('\n');
            if text.is_empty() {
                return Ok(None);
            }
            let line = self.reader.line() + (self.rest.len() - text.len()) as u64;
            self.reader.set_line(line);
            let (read, count) = self.read(text.as_bytes(), line)?;
            let (raw, rest) = text.split_at(read);
            self.rest = rest;
            let starts_plainly = raw.starts_with(|c: char| c.is_ascii_alphanumeric());
            if starts_plainly || !self.record(line, raw, count)?.is_blank() {
                return self.record(line, raw, count).map(Some);
            }
        }
    }

    /// Fills the buffers with one row, and gives its numbers of bytes and of cells.
    fn read(&mut self, text: &[u8], line: u64) -> Result<(usize, usize), Fault> {
        let (mut read, mut written, mut count) = (0, 0, 0);
        loop {
            let (cells, ends) = (&mut self.cells[written..], &mut self.ends[count..]);
            let step = self.reader.read_record(&text[read..], cells, ends);
            (read, written, count) = (read + step.1, written + step.2, count + step.3);
            match step.0 {
                ReadRecordResult::Record | ReadRecordResult::End => return Ok((read, count)),
                // The next call, with no input, ends a row that has no line break.
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => {
                    self.cells.resize((2 * written).min(text.len() + 1), 0);
                }
                ReadRecordResult::OutputEndsFull if count >= MAX_CELLS => {
                    return Err(Fault::at(line, format!("it has over {MAX_CELLS} cells")));
                }
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * count, 0),
            }
        }
    }

    fn record<'r>(&'r self, line: u64, raw: &'r str, count: usize) -> Result<Record<'r>, Fault> {
        let ends = &self.ends[..count];
        let cells = &self.cells[..ends.last().copied().unwrap_or(0)];
        // Only ASCII was removed, so this can't fail. It is many times faster than `str::from_utf8`
        // on other letters.
        let Some(Cow::Borrowed(cells)) =
            UTF_8.decode_without_bom_handling_and_without_replacement(cells)
        else {
            return Err(Fault::at(line, "it is not text"));
        };
        let line_breaks = self.reader.line() - line;
        Ok(Record { line, raw, line_breaks, delimiter: self.delimiter, cells, ends })
    }
}

impl<'a> Record<'a> {
    /// The number of cells.
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells, less the empty ones at the end.
    pub(crate) fn filled_len(&self) -> usize {
        (0..self.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell, trimmed. Those past the row's end are empty.
    #[inline]
    pub(crate) fn cell(&self, index: usize) -> &'a str {
        let Some(&end) = self.ends.get(index) else { return "" };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        if start == end { "" } else { trim(&self.cells[start..end]) }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(|index| self.cell(index))
    }

    fn is_blank(&self) -> bool {
        self.cells.trim_start().is_empty() || self.cells().all(str::is_empty)
    }

    /// Refuses a stray quote, which makes one cell of the lines below it, and a file that is cut
    /// inside a quote. The parser accepts both.
    pub(crate) fn check_quotes(&self) -> Result<(), Fault> {
        if self.raw.ends_with('\n') && self.line_breaks == 1 {
            return Ok(());
        }
        let ends_cell = |byte: &u8| [self.delimiter, b'\n'].contains(byte);
        let mut rest = self.raw.as_bytes();
        while !rest.is_empty() {
            if let [b'"', inside @ ..] = rest {
                let is_sound = |&len: &usize| {
                    inside.get(len + 1).is_none_or(ends_cell) || !inside[..len].contains(&b'\n')
                };
                let len = (quoted_len(inside).filter(is_sound))
                    .ok_or_else(|| Fault::at(self.line, "a quote is opened and not closed"))?;
                rest = &inside[len..];
            }
            rest = rest.iter().position(ends_cell).map_or(&[], |end| &rest[end + 1..]);
        }
        Ok(())
    }
}

/// Where the first quote is that isn't doubled.
fn quoted_len(inside: &[u8]) -> Option<usize> {
    let mut len = 0;
    loop {
        len += inside[len..].iter().position(|&byte| byte == b'"')?;
        if inside.get(len + 1) != Some(&b'"') {
            return Some(len);
        }
        len += 2;
    }
}

/// Removes spaces, and the quotes that the parser leaves when a space comes before them.
#[inline]
fn trim(cell: &str) -> &str {
    let is_plain = |byte: u8| (b'#'..=b'~').contains(&byte);
    if cell.bytes().next().is_some_and(is_plain) && cell.bytes().next_back().is_some_and(is_plain) {
        return cell;
    }
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}');
    let inside = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
    inside.map_or(cell, str::trim)
}
