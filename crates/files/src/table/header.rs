//! Finds the delimiter and the header.

use super::columns::{Columns, Wanted};
use super::time::looks_like_time;
use crate::error::Fault;
use crate::records::{DELIMITERS, Record, Records};

/// The header is looked for among this many rows, and in this much of the text.
const MAX_TITLE_ROWS: usize = 100;
const MAX_HEAD_MIB: usize = 4;

/// The names over a block of rows, and which of them are wanted.
pub(super) struct Header {
    pub(super) line: u64,
    /// With `--no-header`, the columns' numbers.
    pub(super) names: Vec<String>,
    /// The number of columns, less those at the end that have no name.
    pub(super) filled_len: usize,
    pub(super) columns: Columns,
    /// The columns that are no part of a reading.
    pub(super) others: Vec<usize>,
    /// The fewest cells that reach every wanted column.
    pub(super) reach: usize,
}

/// The text below the header.
#[derive(Clone, Copy)]
pub(super) struct Body<'a> {
    pub(super) text: &'a str,
    pub(super) delimiter: u8,
    pub(super) line: u64,
}

/// A row that might be the header. The least is the likeliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    missing: usize,
    /// Numbers fit any row that is long enough, so they count only above a row with a time.
    is_unproven: bool,
    is_narrow: bool,
    line: u64,
    /// Its place in `DELIMITERS`.
    delimiter: usize,
    is_reading: bool,
}

/// The first row that has all the wanted columns, under any delimiter, and the text below it.
pub(super) fn find<'a>(text: &'a str, wanted: &Wanted<'_>) -> Result<(Header, Body<'a>), Fault> {
    let head = match text.as_bytes().get(..MAX_HEAD_MIB << 20) {
        Some(head) => &text[..head.iter().rposition(|&byte| byte == b'\n').unwrap_or(0)],
        None => text,
    };
    let nothing = || {
        Fault::in_file(if text.trim().is_empty() || head.len() == text.len() {
            "it is empty".to_owned()
        } else {
            format!("it has no header within its first {MAX_HEAD_MIB} MiB")
        })
    };
    // Failing that, the likeliest row, whose names the error will list.
    let candidates = (0..DELIMITERS.len()).flat_map(|index| candidates(head, index, wanted));
    let best = candidates.min().ok_or_else(nothing)?;
    if best.is_reading && wanted.has_header {
        let cause = "it holds a reading, where the columns' names should be; \
                     if the file has no header, give --no-header";
        return Err(Fault::at(best.line, cause));
    }

    let delimiter = DELIMITERS[best.delimiter];
    let mut records = Records::new(text, delimiter, 1);
    while let Some(row) = records.next()? {
        if row.line == best.line {
            let header = Header::new(&row, wanted)?;
            let (text, line) = if wanted.has_header { records.rest() } else { (text, 1) };
            return Ok((header, Body { text, delimiter, line }));
        }
    }
    Err(nothing())
}

fn candidates(head: &str, delimiter: usize, wanted: &Wanted<'_>) -> Vec<Candidate> {
    let mut records = Records::new(head, DELIMITERS[delimiter], 1);
    let mut found: Vec<Candidate> = Vec::new();
    // Where the row above would have the times.
    let mut time_column = None;
    // A row of too many cells ends the search only for this delimiter.
    while let Ok(Some(row)) = records.next() {
        let has_time_in =
            |column: Option<usize>| column.is_some_and(|c| looks_like_time(row.cell(c)));
        if let Some(above) = found.last_mut().filter(|_| has_time_in(time_column)) {
            above.is_unproven = false;
        }
        let names = wanted.in_row(&row);
        let missing = names.missing();
        let is_reading = missing == 0 && has_time_in(wanted.time_by_number());
        time_column =
            names.columns().ok().map(|columns| columns.time.0).filter(|_| wanted.has_header);
        found.push(Candidate {
            missing,
            is_unproven: missing == 0 && wanted.has_numbers && !is_reading,
            is_narrow: missing > 0 && row.filled_len() < 2,
            line: row.line,
            delimiter,
            is_reading,
        });
        if is_reading || missing == 0 && !wanted.has_numbers || found.len() == MAX_TITLE_ROWS {
            break;
        }
    }
    found
}

impl Header {
    pub(super) fn new(row: &Record<'_>, wanted: &Wanted<'_>) -> Result<Self, Fault> {
        let columns = wanted.in_row(row).columns()?;
        row.check_quotes()?;
        let names = if wanted.has_header {
            row.cells().map(str::to_owned).collect()
        } else {
            (1..=row.len()).map(|number| number.to_string()).collect()
        };
        let mut is_read = vec![false; row.len()];
        columns.read().for_each(|column| is_read[column] = true);
        let others = (0..row.len()).filter(|&column| !is_read[column]).collect();
        let reach = 1 + columns.read().chain(columns.filters.iter().copied()).fold(0, usize::max);
        Ok(Self { line: row.line, names, filled_len: row.filled_len(), columns, others, reach })
    }

    /// Whether `row` is this header again, as it is in joined files.
    pub(super) fn is_repeated_in(&self, row: &Record<'_>, wanted: &Wanted<'_>) -> bool {
        wanted.has_header && row.len() == self.names.len() && row.cells().eq(&self.names)
    }

    /// Whether `row` may have the wanted names in some other layout. It is quick, for every row.
    pub(super) fn may_be_replaced_by(&self, row: &Record<'_>, wanted: &Wanted<'_>) -> bool {
        let time = self.columns.time.0;
        let name = &self.names[time];
        !wanted.has_numbers
            && row.len() > self.columns.values.len()
            && !name.is_empty()
            && row.cells().any(|cell| cell.eq_ignore_ascii_case(name))
            && !looks_like_time(row.cell(time))
    }
}
