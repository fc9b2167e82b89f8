//! The cells of a CSV file as floats. A stream can't look far ahead, so a file has one decimal
//! mark: the first that a cell shows, or that has to be guessed.

use crate::DecimalMark;
use crate::error::quoted;
use crate::number::{MISSING, Number};

/// A float holds this many digits, so with no more it can't hide a fraction.
const EXACT_DIGITS: usize = 15;

pub(super) struct Cells {
    mark: Option<DecimalMark>,
    decimals: u32,
    delimiter: u8,
    /// A cell as Rust writes numbers.
    plain: String,
}

impl Cells {
    pub(super) fn new(mark: Option<DecimalMark>, decimals: u32, delimiter: u8) -> Self {
        Self { mark, decimals, delimiter, plain: String::new() }
    }

    /// Takes the mark from a cell that is a number under only one. Says whether the mark is known.
    pub(super) fn learn(&mut self, cell: &str) -> bool {
        if self.mark.is_none() && cell.contains(['.', ',']) {
            self.mark = match Number::both_ways(cell) {
                [Some(_), None] => Some(DecimalMark::Point),
                [None, Some(_)] => Some(DecimalMark::Comma),
                _ => None,
            };
        }
        self.mark.is_some()
    }

    /// The cell's value, or why it has none.
    pub(super) fn read(&mut self, cell: &str) -> Result<f64, String> {
        match self.read_usual(cell) {
            Some(value) => Ok(value),
            None if cell.is_empty() => Err("the cell is empty".to_owned()),
            None => self.read_any(cell).map_err(|cause| format!("{} {cause}", quoted(cell))),
        }
    }

    /// The quick way, for a cell with no mark between thousands.
    fn read_usual(&mut self, cell: &str) -> Option<f64> {
        let value: f64 = match self.mark {
            Some(DecimalMark::Point) => cell.parse().ok()?,
            _ if cell.contains('.') => return None,
            None => cell.parse().ok()?,
            Some(DecimalMark::Comma) => {
                self.plain.clear();
                self.plain.extend(cell.chars().map(|c| if c == ',' { '.' } else { c }));
                self.plain.parse().ok()?
            }
        };
        let is_short = || cell.len() <= EXACT_DIGITS && !cell.contains(['e', 'E']);
        (value.is_finite() && (value as i64 as f64 != value || is_short())).then_some(value)
    }

    fn read_any(&mut self, cell: &str) -> Result<f64, &'static str> {
        let ways = Number::both_ways(cell);
        if ways == [None; 2] {
            let mut words = cell.split_whitespace();
            return Err(if words.clone().count() > 1 && words.all(is_number) {
                "is not one number; separate values with commas, semicolons or tabs"
            } else {
                "is not a number"
            });
        }
        if !self.learn(cell) && ways[0] != ways[1] {
            self.mark = Some(DecimalMark::guess(cell, self.decimals, self.delimiter)?);
        }
        let mark = self.mark.unwrap_or(DecimalMark::Point);
        let number = ways[mark as usize].ok_or(match mark {
            DecimalMark::Point => "is not a number with the file's decimal mark, '.'",
            DecimalMark::Comma => "is not a number with the file's decimal mark, ','",
        })?;
        self.plain.clear();
        self.plain.extend(cell.chars().filter_map(|c| match c {
            '0'..='9' | 'e' | 'E' | '+' | '-' => Some(c),
            '−' => Some('-'),
            _ => (c == mark.characters().0).then_some('.'),
        }));
        let value: f64 = self.plain.parse().map_err(|_| "is not a number")?;
        if !value.is_finite() {
            return Err("is too large");
        }
        // 1.00000000000000000001 must not pass for a whole number.
        Ok(if number.decimals() > 0 && value.fract() == 0.0 { value.next_up() } else { value })
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    Number::both_ways(cell) != [None; 2]
}

/// Whether a cell stands where a number should, and so is no column's name.
pub(super) fn is_value(cell: &str) -> bool {
    let is_missing = MISSING.iter().any(|marker| cell.eq_ignore_ascii_case(marker));
    // A spreadsheet's errors, such as #DIV/0! and #NAME?.
    let is_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    !cell.is_empty() && (is_missing || is_error || is_number(cell) || cell.parse::<f64>().is_ok())
}
