//! The column of times: what only the whole column can settle.

use jiff::civil::{Date, DateTime};

use super::layout::Row;
use super::time::{Day, Spelled, in_utc};
use super::{Fault, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
}

pub(super) fn read(rows: &[Row], order: Option<DateOrder>) -> Result<Vec<DateTime>, Fault> {
    let spelled = rows
        .iter()
        .map(|row| Spelled::parse(&row.time).map_err(|cause| fault(row, cause)))
        .collect::<Result<Vec<_>, _>>()?;
    let column = || rows.iter().zip(&spelled);

    let shifted = column().find(|(_, cell)| cell.offset.is_some_and(|offset| !offset.is_zero()));
    let bare = column().find(|(_, cell)| cell.offset.is_none());
    if let (Some((shifted, _)), Some((bare, _))) = (shifted, bare) {
        let cause = format!("has no offset from UTC, but line {} has one", shifted.line);
        return Err(fault(bare, &cause));
    }

    let mut clues: Vec<Clue> = Vec::new();
    for clue in column().filter_map(|(row, cell)| Clue::new(row.line, cell.day)) {
        if !clues.iter().any(|c| (c.separator, c.order) == (clue.separator, clue.order)) {
            clues.push(clue);
        }
    }
    column()
        .map(|(row, cell)| {
            let date = date(cell.day, order, &clues).map_err(|cause| fault(row, &cause))?;
            in_utc(date.to_datetime(cell.time), cell.offset).map_err(|cause| fault(row, cause))
        })
        .collect()
}

fn fault(row: &Row, cause: &str) -> Fault {
    Fault::at(row.line, format!("the time {} {cause}", quoted(&row.time)))
}

/// A date that can be read in only one order.
struct Clue {
    line: u64,
    separator: char,
    order: DateOrder,
}

impl Clue {
    fn new(line: u64, day: Day) -> Option<Self> {
        let Day::Numbers { separator, day_first, month_first } = day else {
            return None;
        };
        let order = match (day_first, month_first) {
            (Some(_), None) => DateOrder::Dmy,
            (None, Some(_)) => DateOrder::Mdy,
            _ => return None,
        };
        Some(Self { line, separator, order })
    }
}

fn date(day: Day, order: Option<DateOrder>, clues: &[Clue]) -> Result<Date, String> {
    let (separator, day_first, month_first) = match day {
        Day::Known(date) => return Ok(date),
        Day::Numbers { separator, day_first, month_first } => (separator, day_first, month_first),
    };
    let order = match (order, day_first, month_first) {
        (Some(order), ..) => order,
        (None, Some(one), Some(other)) if one != other => settle(separator, clues)?,
        (None, Some(_), _) => DateOrder::Dmy,
        (None, None, _) => DateOrder::Mdy,
    };
    match order {
        DateOrder::Dmy => day_first.ok_or("is not a date with --date-order dmy".into()),
        DateOrder::Mdy => month_first.ok_or("is not a date with --date-order mdy".into()),
    }
}

/// The order of a date that could have either. Dates in the same spelling count first.
fn settle(separator: char, clues: &[Clue]) -> Result<DateOrder, String> {
    let has_own = clues.iter().any(|clue| clue.separator == separator);
    let find = |order| {
        let mut relevant = clues.iter().filter(|clue| !has_own || clue.separator == separator);
        relevant.find(|clue| clue.order == order)
    };
    match (find(DateOrder::Dmy), find(DateOrder::Mdy)) {
        (Some(day), Some(month)) => Err(format!(
            "could be day first, like line {}, or month first, like line {}; \
             no --date-order dmy|mdy fits both",
            day.line, month.line
        )),
        (Some(_), None) => Ok(DateOrder::Dmy),
        // Dates with points are nearly always day first, whatever those with slashes are.
        (None, Some(_)) if has_own || separator != '.' => Ok(DateOrder::Mdy),
        _ => Err("could be day first or month first; give --date-order dmy|mdy".into()),
    }
}
