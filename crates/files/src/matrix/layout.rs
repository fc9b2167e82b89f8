//! The delimiter, the header and the columns of a CSV file of numbers, from its first rows.

use std::cmp::Reverse;
use std::fmt::Display;

use super::Arguments;
use super::cells::{is_number, is_value};
use crate::DecimalMark;
use crate::error::{Fault, quoted};
use crate::records::{DELIMITERS, Record, Records};

/// The header is looked for among this many rows.
pub(super) const MAX_TITLE_ROWS: usize = 100;
/// So many rows of numbers are enough to show the delimiter.
const SAMPLE_ROWS: usize = 8;

pub(super) struct Layout {
    pub(super) delimiter: u8,
    /// No row of values is above this line.
    pub(super) first_line: u64,
    /// The cells of a row that are values.
    pub(super) columns: Vec<usize>,
    /// The header, less the empty cells at its end. Empty if there is none.
    names: Vec<String>,
    /// With no header, how many columns at the start are empty.
    margin: usize,
    /// The cells of a row, up to the last that isn't empty.
    len: usize,
}

/// One of the first rows.
struct Row {
    line: u64,
    /// Less the empty ones at the end.
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn has_value(&self) -> bool {
        self.filled().any(is_value)
    }

    /// Whether, after `start` cells, it counts up from 0, as pandas names an array's columns.
    fn counts_from(&self, start: usize) -> bool {
        self.cells.iter().skip(start).enumerate().all(|(number, cell)| *cell == number.to_string())
    }

    /// The column with this name or, if none has it exactly, with it in another case.
    fn find(&self, name: &str) -> Option<usize> {
        let (name, cells) = (name.trim(), || self.cells.iter());
        let loosely = || cells().position(|cell| cell.to_lowercase() == name.to_lowercase());
        cells().position(|cell| cell == name).or_else(loosely)
    }
}

impl Layout {
    pub(super) fn find(
        head: &str,
        width: usize,
        arguments: &Arguments,
        warnings: &mut Vec<Fault>,
    ) -> Result<Self, Fault> {
        let delimiter = delimiter(head, width, arguments);
        let (mut records, mut rows) = (Records::new(head, delimiter, 1), Vec::new());
        // Up to the first row that is wide enough, and the one after it. Those above are titles.
        let mut wide = None;
        while rows.len() < wide.map_or(MAX_TITLE_ROWS, |wide| wide + 2) {
            let Some(record) = records.next()? else { break };
            record.check_quotes()?;
            let cells = record.cells().take(record.filled_len()).map(str::to_owned).collect();
            let row = Row { line: record.line, cells };
            wide = wide.or((row.filled().count() >= width).then_some(rows.len()));
            rows.push(row);
        }
        if let Some(wide) = wide
            && is_header(&rows[wide], rows.get(wide + 1), width, arguments, warnings)?
        {
            return Self::new(delimiter, &rows[wide], true, width, arguments);
        }
        // With no header, a row that has any value is not dropped as a title.
        let first = rows.iter().position(Row::has_value).into_iter().chain(wide).min();
        match first.map(|first| &rows[first]).or(rows.last()) {
            Some(first) => Self::new(delimiter, first, false, width, arguments),
            None => Err(Fault::in_file("it is empty")),
        }
    }

    fn new(
        delimiter: u8,
        first: &Row,
        is_header: bool,
        width: usize,
        arguments: &Arguments,
    ) -> Result<Self, Fault> {
        let mut columns: Vec<usize> = (0..first.cells.len()).collect();
        for name in &arguments.skip_column {
            let number = name.parse().ok().filter(|n| (1..=first.cells.len()).contains(n));
            let skipped = first.find(name).filter(|_| is_header).or(number.map(|n: usize| n - 1));
            let cause = || format!("there is no column {} to skip", quoted(name));
            let skipped = skipped.ok_or_else(|| Fault::at(first.line, cause()))?;
            columns.retain(|&column| column != skipped);
        }
        // Columns with no name at the start are a margin, or the row names of pandas or R.
        let nameless = first.cells.iter().take_while(|cell| cell.is_empty()).count();
        let margin = nameless.min(columns.len().saturating_sub(width));
        columns.retain(|&column| column >= margin);
        let layout = Self {
            delimiter,
            first_line: first.line + u64::from(is_header),
            names: if is_header { first.cells.clone() } else { Vec::new() },
            margin: if is_header { 0 } else { margin },
            len: first.cells.len(),
            columns,
        };
        let (found, noun) = (layout.columns.len(), if is_header { "columns" } else { "values" });
        let hint = match first.cells.first() {
            _ if found == width => return Ok(layout),
            _ if found > width => "; leave others out with --skip-column",
            Some(cell) if found == 1 && cell.contains(' ') => {
                "; separate them with commas, semicolons or tabs"
            }
            _ => "",
        };
        Err(Fault::at(first.line, format!("it has {found} {noun}, but must have {width}{hint}")))
    }

    /// Whether `record` is the header again, as it is in joined files. A header of numbers could
    /// as well be a row of values.
    pub(super) fn is_header_again(&self, record: &Record<'_>) -> bool {
        let same = self.names.iter().enumerate().all(|(index, name)| record.cell(index) == name);
        same && !self.columns.iter().all(|&c| self.names.get(c).is_none_or(|name| is_number(name)))
    }

    /// Refuses a row whose values might not be in their columns.
    pub(super) fn check_shape(&self, record: &Record<'_>) -> Result<(), Fault> {
        let found = match (record.len(), record.filled_len()) {
            (len, _) if len < self.len => len,
            (_, filled) if filled > self.len => filled,
            _ => match record.cells().take(self.margin).position(|cell| !cell.is_empty()) {
                None => return Ok(()),
                Some(column) => {
                    return Err(self.fault(record.line, column, "it is empty in the first row"));
                }
            },
        };
        Err(Fault::at(record.line, format!("it has {found} cells, but must have {}", self.len)))
    }

    pub(super) fn fault(&self, line: u64, column: usize, cause: impl Display) -> Fault {
        let name = self.names.get(column).filter(|name| !name.is_empty());
        let name = name.map(|name| format!(" ({})", quoted(name))).unwrap_or_default();
        Fault::at(line, format!("column {}{name}: {cause}", column + 1))
    }

    pub(super) fn has_header(&self) -> bool {
        !self.names.is_empty()
    }
}

/// The delimiter that gives the most rows of several numbers, and then the most numbers.
fn delimiter(head: &str, width: usize, arguments: &Arguments) -> u8 {
    let is_one_column = width == 1 && arguments.skip_column.is_empty();
    let has_decimal_commas = is_one_column && arguments.decimal_mark == Some(DecimalMark::Comma);
    let score = |delimiter: u8| {
        let (mut records, mut rows, mut numbers) = (Records::new(head, delimiter, 1), 0, 0);
        for _ in 0..MAX_TITLE_ROWS {
            let Ok(Some(record)) = records.next() else { break };
            let found = record.cells().filter(|cell| is_number(cell)).count();
            let others = record.cells().filter(|cell| !cell.is_empty()).count() - found;
            rows += usize::from(found > 1 && others == 0);
            numbers += found;
            if rows == SAMPLE_ROWS {
                break;
            }
        }
        // A comma may also be a decimal mark, so it wins no tie with a delimiter that is there.
        (rows, numbers, delimiter != b',' && head.as_bytes().contains(&delimiter))
    };
    let allowed = DELIMITERS.into_iter().filter(|&d| d != b',' || !has_decimal_commas);
    allowed.min_by_key(|&delimiter| Reverse(score(delimiter))).unwrap_or(b',')
}

fn is_header(
    row: &Row,
    next: Option<&Row>,
    width: usize,
    arguments: &Arguments,
    warnings: &mut Vec<Fault>,
) -> Result<bool, Fault> {
    if arguments.header || arguments.no_header {
        return Ok(arguments.header);
    }
    let is_named = |name: &String| !is_number(name) && row.find(name).is_some();
    if !row.has_value() || arguments.skip_column.iter().any(is_named) {
        return Ok(true);
    }
    let Some(next) = next else { return Ok(false) };
    if row.cells.len() == width + 1 && row.cells[0].is_empty() && row.counts_from(1) {
        return Ok(!next.cells[0].is_empty());
    }
    // Fewer, such as 0,1, are far more often values.
    if row.cells.len() > 2 && row.counts_from(0) {
        let doubt = "0, 1, 2 and so on could be values, or the names that pandas gives to columns";
        if next.filled().any(|cell| cell.contains(['.', ','])) {
            return Err(Fault::at(row.line, format!("{doubt}; give --header or --no-header")));
        }
        let cause = format!("{doubt}; they are read as values unless you give --header");
        warnings.push(Fault::at(row.line, cause));
    }
    Ok(false)
}
