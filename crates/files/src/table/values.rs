//! The column of values: what is missing, and what only the whole column can settle.

use std::cell::OnceCell;

use super::Arguments;
use super::arguments::MAX_DECIMALS;
use super::layout::Rows;
use crate::error::{Fault, quoted};
use crate::number::{MISSING, Number};
use crate::{Decimal, DecimalMark};

pub(super) struct Values {
    /// For each row, in units of 10^-decimals. `None` is a missing reading.
    pub(super) units: Vec<Option<i64>>,
    /// How many of them `--round` changed.
    pub(super) rounded: usize,
}

pub(super) fn read(rows: &Rows, arguments: &Arguments) -> Result<Values, Fault> {
    let (column, decimals) = (Column::new(rows, arguments), arguments.decimals);
    let mut values = Values { units: Vec::with_capacity(rows.rows.len()), rounded: 0 };
    for row in &rows.rows {
        let cell = rows.value(row);
        let fault =
            |cause: &str| Fault::at(row.line.into(), format!("the value {} {cause}", quoted(cell)));
        let Some(number) = column.number(cell).map_err(fault)? else {
            values.units.push(None);
            continue;
        };
        if number.decimals() > decimals.into() {
            if !arguments.round {
                return Err(fault(&column.too_fine()));
            }
            values.rounded += 1;
        }
        values.units.push(Some(number.units(decimals).ok_or_else(|| {
            let limit = Decimal::new(i64::MAX.into(), decimals);
            fault(&format!("is too large: with --decimals {decimals} the limit is ±{limit}"))
        })?));
    }
    Ok(values)
}

struct Column<'a> {
    rows: &'a Rows,
    arguments: &'a Arguments,
    shown: OnceCell<[bool; 2]>,
    /// Each `--missing` that is a number, read with a point and with a comma.
    markers: Vec<[Option<Number>; 2]>,
}

impl<'a> Column<'a> {
    fn new(rows: &'a Rows, arguments: &'a Arguments) -> Self {
        let markers = arguments.missing.iter().map(|marker| {
            let [point, comma] = Number::both_ways(marker.trim());
            [point.or(comma), comma.or(point)]
        });
        Self { rows, arguments, shown: OnceCell::new(), markers: markers.collect() }
    }

    /// Whether some value can be read only with a decimal point, and only with a decimal comma.
    fn shown(&self) -> [bool; 2] {
        *self.shown.get_or_init(|| {
            let cells = self.rows.rows.iter().map(|row| self.rows.value(row));
            cells.filter(|cell| !self.is_marker(cell)).fold([false; 2], |shown, cell| {
                let [point, comma] = Number::both_ways(cell).map(|number| number.is_some());
                [shown[0] || point && !comma, shown[1] || comma && !point]
            })
        })
    }

    fn is_marker(&self, cell: &str) -> bool {
        let is_cell = |marker: &str| cell.eq_ignore_ascii_case(marker);
        self.arguments.missing.iter().any(|marker| is_cell(marker.trim()))
            || !cell.ends_with(|c: char| c.is_ascii_digit()) && MISSING.into_iter().any(is_cell)
    }

    /// The cell's number, or `None` if it marks a missing reading.
    fn number(&self, cell: &str) -> Result<Option<Number>, &'static str> {
        if self.is_marker(cell) {
            return Ok(None);
        }
        let ways = Number::both_ways(cell);
        if ways == [None; 2] {
            return Err("is not a number; if it stands for no reading, give it to --missing");
        }
        let mark = self.arguments.decimal_mark.map_or_else(|| self.mark(cell, ways), Ok)?;
        let number = ways[mark as usize].ok_or(match mark {
            DecimalMark::Point => "is not a number with the decimal mark '.'",
            DecimalMark::Comma => "is not a number with the decimal mark ','",
        })?;
        // A program that writes 2,6 writes the marker -200 as -200,0.
        let is_marker = self.markers.iter().any(|marker| marker[mark as usize] == Some(number));
        Ok((!is_marker).then_some(number))
    }

    /// The mark to read a cell with, given how it reads both `ways`.
    fn mark(&self, cell: &str, ways: [Option<Number>; 2]) -> Result<DecimalMark, &'static str> {
        match ways {
            [Some(point), Some(comma)] if point != comma => {}
            [Some(_), _] => return Ok(DecimalMark::Point),
            [None, _] => return Ok(DecimalMark::Comma),
        }
        match self.shown() {
            [true, false] => Ok(DecimalMark::Point),
            [false, true] => Ok(DecimalMark::Comma),
            [false, false] => {
                DecimalMark::guess(cell, self.arguments.decimals, self.rows.delimiter)
            }
            [true, true] => Err(DecimalMark::AMBIGUOUS),
        }
    }

    /// Says what the whole column needs, so that one more try is enough.
    fn too_fine(&self) -> String {
        let rows = self.rows;
        let numbers = rows.rows.iter().filter_map(|row| self.number(rows.value(row)).ok()?);
        let needed = numbers.map(Number::decimals).fold(0, u64::max);
        let start = format!("has more than {} decimals", self.arguments.decimals);
        if needed > MAX_DECIMALS.into() {
            format!(
                "{start}, and the column has up to {needed}, past the limit of {MAX_DECIMALS}; give --round"
            )
        } else {
            format!("{start}; give --decimals {needed}, which the whole column needs, or --round")
        }
    }
}
