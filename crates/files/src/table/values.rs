//! The column of values, read exactly: no float is involved.

use super::layout::Row;
use super::{Arguments, Decimal, Fault, quoted};

/// How statistics packages, databases and spreadsheets write an empty cell.
const MISSING: [&str; 8] = ["", "NA", "N/A", "#N/A", "NaN", "NULL", "None", "\\N"];
/// These can only separate thousands.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl DecimalMark {
    /// The decimal mark, and the mark between thousands that goes with it.
    fn characters(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }
}

pub(super) fn read(
    rows: &[Row],
    arguments: &Arguments,
    delimiter: u8,
) -> Result<Vec<Option<i64>>, Fault> {
    let shown = [DecimalMark::Point, DecimalMark::Comma]
        .map(|mark| rows.iter().any(|row| only_mark(&row.value) == Some(mark)));
    let read_cell = |cell: &str| {
        if MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(None);
        }
        let number = match arguments.decimal_mark {
            Some(mark) => Number::parse(cell, mark).ok_or_else(|| {
                format!("is not a number with the decimal mark {:?}", mark.characters().0)
            })?,
            None => settle(cell, shown, arguments.decimals, delimiter)?,
        };
        number.units(arguments.decimals).map(Some)
    };
    let read_row = |row: &Row| {
        read_cell(&row.value).map_err(|cause: String| {
            Fault::at(row.line, format!("the value {} {cause}", quoted(&row.value)))
        })
    };
    rows.iter().map(read_row).collect()
}

fn both_ways(cell: &str) -> [Option<Number>; 2] {
    [DecimalMark::Point, DecimalMark::Comma].map(|mark| Number::parse(cell, mark))
}

/// The mark, if the cell is a number under just one.
fn only_mark(cell: &str) -> Option<DecimalMark> {
    match both_ways(cell) {
        [Some(_), None] => Some(DecimalMark::Point),
        [None, Some(_)] => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Reads a cell, given whether the column has `shown` a decimal point and a decimal comma.
fn settle(cell: &str, shown: [bool; 2], decimals: u32, delimiter: u8) -> Result<Number, String> {
    let (point, comma) = match both_ways(cell) {
        [None, None] => return Err("is not a number".to_owned()),
        [Some(point), Some(comma)] if point != comma => (point, comma),
        [Some(number), _] | [_, Some(number)] => return Ok(number),
    };
    // What is left has one mark and three digits after it. Asking for three decimals settles it,
    // except for a comma in a file of commas, which is where spreadsheets group thousands.
    let has_point = cell.contains('.');
    match shown {
        [true, false] => Ok(point),
        [false, true] => Ok(comma),
        // A column of 1.000 and 2.000 in a file of commas is how programs print whole floats.
        [false, false] if has_point && (decimals >= 3 || delimiter == b',') => Ok(point),
        [false, false] if decimals >= 3 && delimiter != b',' => Ok(comma),
        _ => Err("could have three decimals or be in the thousands; \
                  give --decimal-mark point|comma, and --decimals 3 if they are decimals"
            .to_owned()),
    }
}

/// ±digits × 10^exponent, where the digits neither start nor end with 0. Zero has none.
#[derive(PartialEq)]
struct Number {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Number {
    fn parse(cell: &str, mark: DecimalMark) -> Option<Self> {
        let (mark, thousands) = mark.characters();
        let (negative, cell) = match cell.strip_prefix(['-', '−']) {
            Some(rest) => (true, rest),
            None => (false, cell.strip_prefix('+').unwrap_or(cell)),
        };
        let (mantissa, exponent) = match cell.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, Some(exponent.parse::<i16>().ok()?)),
            None => (cell, None),
        };
        let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
        let groups: Vec<&str> = whole.split(|c| c == thousands || SPACERS.contains(&c)).collect();
        if let [first, middle @ .., last] = &groups[..] {
            // Groups of two are India's 12,34,567.
            let grouped = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && [2, 3].iter().any(|&len| middle.iter().all(|g| g.len() == len))
                && last.len() == 3;
            if !grouped || exponent.is_some() {
                return None;
            }
        }
        let all = groups.concat() + fraction;
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = all.trim_end_matches('0');
        let zeros = (all.len() - digits.len()) as i64;
        Some(Self {
            negative,
            digits: digits.trim_start_matches('0').to_owned(),
            exponent: i64::from(exponent.unwrap_or(0)) + zeros - fraction.len() as i64,
        })
    }

    fn units(&self, decimals: u32) -> Result<i64, String> {
        if self.digits.is_empty() {
            return Ok(0);
        }
        let Ok(zeros) = u32::try_from(self.exponent + i64::from(decimals)) else {
            let needed = -self.exponent;
            return Err(format!(
                "needs --decimals {needed} or more, not {decimals}; it is never rounded"
            ));
        };
        let sign = if self.negative { -1 } else { 1 };
        let scaled = || {
            let digits = self.digits.parse::<i128>().ok()?;
            i64::try_from(sign * digits.checked_mul(10_i128.checked_pow(zeros)?)?).ok()
        };
        scaled().ok_or_else(|| {
            let limit = Decimal::new(i64::MAX.into(), decimals);
            format!("is too large: with --decimals {decimals} the limit is ±{limit}")
        })
    }
}
