//! Whether each row's cells are under their names.

use super::header::Header;
use super::time::looks_like_time;
use crate::error::{Fault, quoted};
use crate::records::Record;

pub(super) const FOOTER: &str = "if it is a footer or a row of totals, give --skip-last N";

/// The lengths of the rows so far.
#[derive(Default)]
pub(super) struct Shapes {
    /// The first row with the most cells past the header's, and the first with the fewest.
    longest: Option<Length>,
    shortest: Option<Length>,
    first_short: Option<Length>,
    short_rows: usize,
}

#[derive(Clone, Copy)]
struct Length {
    line: u64,
    found: usize,
    expected: usize,
}

impl Length {
    fn new(row: &Record<'_>, header: &Header, shift: usize) -> Self {
        Self { line: row.line, found: row.len(), expected: header.names.len() + shift }
    }

    fn extra(self) -> usize {
        self.found.saturating_sub(self.expected)
    }

    fn too_long(self, detail: &str) -> Fault {
        let Self { line, found, expected } = self;
        let remedy = "a cell that holds the delimiter needs quotes";
        Fault::at(line, format!("it has {found} cells, not {expected}{detail}; {remedy}"))
    }
}

impl Shapes {
    /// Refuses a row that has text past the header's end. `shift` is 1 if rows start with a number.
    pub(super) fn check_long(
        &mut self,
        row: &Record<'_>,
        header: &Header,
        shift: usize,
    ) -> Result<(), Fault> {
        let length = Length::new(row, header, shift);
        if length.extra() > 0 && row.filled_len() > length.expected {
            return Err(length.too_long(""));
        }
        if self.longest.is_none_or(|longest| length.extra() > longest.extra()) {
            self.longest = Some(length);
        }
        if self.shortest.is_none_or(|shortest| length.extra() < shortest.extra()) {
            self.shortest = Some(length);
        }
        Ok(())
    }

    /// Refuses a short row that lacks a wanted cell, or that may have been cut in the middle of one.
    pub(super) fn check_short(
        &mut self,
        row: &Record<'_>,
        header: &Header,
        shift: usize,
    ) -> Result<(), Fault> {
        let length @ Length { line, found, expected } = Length::new(row, header, shift);
        let lacks_wanted = found < header.reach + shift;
        if !lacks_wanted && found >= header.filled_len + shift {
            return Ok(());
        }
        if lacks_wanted || !row.raw.ends_with('\n') {
            let start = quoted(row.cell(0));
            let cut = if lacks_wanted { "" } else { ", and the file may be cut short there" };
            let cause = format!(
                "it has only {found} of {expected} cells, starting with {start}{cut}; {FOOTER}"
            );
            return Err(Fault::at(line, cause));
        }
        self.first_short.get_or_insert(length);
        self.short_rows += 1;
        Ok(())
    }

    /// An empty cell past the header's end is harmless only if all rows have it. Otherwise it is
    /// the trace of a cell that split in two, as 1,250 does, and moved those after it.
    pub(super) fn finish(self, warnings: &mut Vec<Fault>) -> Result<(), Fault> {
        if let (Some(longest), Some(shortest)) = (self.longest, self.shortest)
            && longest.extra() > shortest.extra()
        {
            let Length { line, found, .. } = shortest;
            return Err(longest.too_long(&format!(", while line {line} has {found}")));
        }
        warnings.extend(self.first_short.map(|Length { line, found, expected }| {
            let others = match self.short_rows - 1 {
                0 => String::new(),
                others => format!(", and {others} more after it are short too"),
            };
            let cause = format!(
                "it has only {found} of {expected} cells{others}; the last cells are taken to be the missing ones"
            );
            Fault::at(line, cause)
        }));
        Ok(())
    }
}

/// The evidence that rows start with R's row numbers, for which the header has no cell.
///
/// An unquoted decimal comma, or a delimiter at the end, also makes a row one cell too long. So the
/// numbers must be distinct and either quoted, as R writes them, or a count from 1, and the rest of
/// the row must fit.
#[derive(Default)]
pub(super) struct RowNumbers {
    /// With the number of their block, since each part of a joined file has its own.
    numbers: Vec<(u32, u64)>,
    block: u32,
    count: u64,
    fills_last_cell: bool,
    fits_shifted: bool,
    has_shifted_value: bool,
}

impl RowNumbers {
    pub(super) fn next_block(&mut self) {
        (self.block, self.count) = (self.block + 1, 0);
    }

    /// Takes in a row, and says whether the rows may still be numbered.
    pub(super) fn add(&mut self, row: &Record<'_>, header: &Header) -> bool {
        self.count += 1;
        let (is_first, is_quoted) = (self.numbers.is_empty(), row.raw.starts_with('"'));
        if row.len() != header.names.len() + 1 {
            // It is left for `Shapes` to name.
            return !is_first;
        }
        match row.cell(0).parse() {
            Ok(number) if is_quoted || number == self.count => {
                self.numbers.push((self.block, number))
            }
            _ => return false,
        }
        if is_first {
            let has_time = |shift| looks_like_time(row.cell(header.columns.time.0 + shift));
            self.fits_shifted = has_time(1) && (is_quoted || !has_time(0));
        }
        self.fills_last_cell |= !row.cell(header.names.len()).is_empty();
        self.has_shifted_value |= header.columns.values.iter().any(|c| !row.cell(c + 1).is_empty());
        true
    }

    pub(super) fn are_there(mut self) -> bool {
        self.numbers.sort_unstable();
        let are_distinct = self.numbers.windows(2).all(|pair| pair[0] != pair[1]);
        are_distinct && (self.fills_last_cell || self.fits_shifted && self.has_shifted_value)
    }
}
