//! Finds the delimiter, the header and the wanted cells of each row.

use std::collections::HashSet;

use super::{Fault, quoted};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for among this many rows.
const MAX_TITLE_ROWS: usize = 100;
const MAX_ROWS: usize = 4_000_000;

/// The wanted cells of a row, trimmed.
pub(super) struct Row {
    pub(super) line: u64,
    pub(super) time: String,
    pub(super) value: String,
    pub(super) device: Option<String>,
}

/// The delimiter, and the rows below the header.
pub(super) fn rows(
    text: &str,
    time: &str,
    value: &str,
    device: Option<&str>,
) -> Result<(u8, Vec<Row>), Fault> {
    let names: Vec<&str> = [time, value].into_iter().chain(device).collect();
    let (delimiter, header) = find_header(text, &names)?;
    let columns = header.columns(&names)?;
    let body = || {
        records(text, delimiter)
            .filter(|record| record.line > header.line)
            // Joining files repeats the header.
            .filter(|record| record.cells != header.cells)
    };
    let shift = usize::from(has_row_numbers(body(), header.cells.len()));

    let mut rows = Vec::new();
    for record in body() {
        let line = record.line;
        if rows.len() == MAX_ROWS {
            return Err(Fault::at(line, format!("there are over {MAX_ROWS} rows")));
        }
        record.check_shape(&header, shift)?;
        let cell = |index: usize| record.cells[columns[index] + shift].clone();
        let row = Row { line, time: cell(0), value: cell(1), device: device.map(|_| cell(2)) };
        match row.device.as_deref() {
            None | Some("") if row.time.is_empty() && row.value.is_empty() => {}
            _ if row.time.is_empty() => {
                let cause = "the time is empty; if this is a row of totals or units, remove it";
                return Err(Fault::at(line, cause));
            }
            Some("") => return Err(Fault::at(line, "the device is empty")),
            Some(name) if is_rounded_number(name) => {
                let name = quoted(name);
                let cause = format!("a spreadsheet has rounded the device {name}; save it as text");
                return Err(Fault::at(line, cause));
            }
            _ => rows.push(row),
        }
    }
    if rows.is_empty() {
        return Err(Fault::at(header.line, "no rows follow the header"));
    }
    Ok((delimiter, rows))
}

/// Whether a name is like 1.5E+09, which may stand for several devices.
fn is_rounded_number(name: &str) -> bool {
    name.contains("E+") && name.replace(',', ".").parse::<f64>().is_ok()
}

/// A row that isn't blank.
struct Record {
    line: u64,
    cells: Vec<String>,
    starts_with_quote: bool,
    /// A stray quote, which makes one cell of the lines below it.
    swallows_lines: bool,
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut fields = csv::StringRecord::new();
    std::iter::from_fn(move || {
        let start = reader.position().clone();
        // A flexible reader of valid text in memory has no errors to give.
        reader.read_record(&mut fields).ok().filter(|&more| more)?;
        let span = text.get(start.byte() as usize..reader.position().byte() as usize)?;
        let raw = span.trim_start_matches('\n');
        let is_quoted = |field: &str| raw.contains(&format!("\"{}\"", field.replace('"', "\"\"")));
        let mut long_fields = fields.iter().filter(|field| field.contains('\n'));
        Some(Record {
            line: start.line() + (span.len() - raw.len()) as u64,
            cells: fields.iter().map(|field| trim(field).to_owned()).collect(),
            starts_with_quote: raw.starts_with('"'),
            swallows_lines: long_fields.any(|field| !is_quoted(field)),
        })
    })
    .filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
}

/// Removes spaces, and the quotes that the parser leaves when a space comes before them.
fn trim(field: &str) -> &str {
    let field = field.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}');
    let inside = field.strip_prefix('"').and_then(|f| f.strip_suffix('"'));
    inside.map_or(field, str::trim)
}

/// The first row that has all the names, under any delimiter.
fn find_header(text: &str, names: &[&str]) -> Result<(u8, Record), Fault> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        let first = records(text, delimiter).take(MAX_TITLE_ROWS);
        first.map(move |record| (delimiter, record))
    });
    // Failing that, the likeliest row, whose names the error will list.
    let likeliest = candidates.min_by_key(|(_, record)| {
        let missing = names.iter().filter(|name| record.find(name).is_empty());
        match missing.count() {
            0 => (0, false, record.line),
            missing => (missing, record.named_len() < 2, record.line),
        }
    });
    likeliest.ok_or_else(|| Fault::in_file("it is empty"))
}

/// A name without its case and spacing.
fn folded(name: &str) -> String {
    let kept = name.chars().filter(|&c| !c.is_whitespace() && c != '_');
    kept.flat_map(char::to_lowercase).collect()
}

impl Record {
    /// The number of cells, less the empty ones at the end.
    fn named_len(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// The cells that are `name` exactly or, if there are none, but for case and spacing.
    fn find(&self, name: &str) -> Vec<usize> {
        let matching = |matches: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let cells = self.cells.iter().enumerate();
            cells.filter(|c| matches(c.1)).map(|c| c.0).collect()
        };
        let (exact, loose) = (matching(&|cell| cell == name), folded(name));
        if exact.is_empty() { matching(&|cell| folded(cell) == loose) } else { exact }
    }

    /// Where each name is in this header.
    fn columns(&self, names: &[&str]) -> Result<Vec<usize>, Fault> {
        let mut columns = Vec::new();
        for name in names {
            let shown = quoted(name);
            let cause = match self.find(name)[..] {
                [column] if columns.contains(&column) => {
                    format!("the column {shown} is given to two flags")
                }
                [column] => {
                    columns.push(column);
                    continue;
                }
                [] => format!("no column is called {shown}; there are {}", self.list()),
                [first, second, ..] => {
                    let (first, second) = (first + 1, second + 1);
                    format!("columns {first} and {second} are both called {shown}")
                }
            };
            return Err(Fault::at(self.line, cause));
        }
        Ok(columns)
    }

    fn list(&self) -> String {
        const SHOWN: usize = 20;
        let cells = self.cells.iter().filter(|cell| !cell.is_empty());
        let mut list: Vec<String> = cells.clone().take(SHOWN).map(|c| quoted(c)).collect();
        list.extend((cells.count() > SHOWN).then(|| "…".to_owned()));
        list.join(", ")
    }

    /// Refuses a row whose cells might not be under their names.
    fn check_shape(&self, header: &Self, shift: usize) -> Result<(), Fault> {
        let (found, expected) = (self.cells.len(), header.cells.len() + shift);
        let cause = if self.swallows_lines {
            "a quote is opened and not closed".to_owned()
        } else if self.named_len() > expected {
            format!(
                "it has {found} cells, not {expected}; a cell that holds the delimiter needs quotes"
            )
        } else if found < header.named_len() + shift {
            let start = quoted(&self.cells[0]);
            format!("it has only {found} of {expected} cells, starting with {start}")
        } else {
            return Ok(());
        };
        Err(Fault::at(self.line, cause))
    }
}

/// Whether the rows start with R's row numbers, for which the header has no cell.
///
/// An unquoted decimal comma also makes a row one cell too long, so the numbers must be distinct
/// and either quoted, as R writes them, or a count from 1.
fn has_row_numbers(body: impl Iterator<Item = Record>, width: usize) -> bool {
    let (mut seen, mut fills_last_cell) = (HashSet::new(), false);
    // Rows of another length are left for `check_shape` to name.
    let mut body = body.peekable();
    if body.peek().is_none_or(|row| row.cells.len() != width + 1) {
        return false;
    }
    for (count, record) in (1..).zip(body) {
        let is_number = record.cells[0].parse::<u64>().is_ok_and(|number| {
            (record.starts_with_quote || number == count) && seen.insert(number)
        });
        if record.cells.len() == width + 1 && !is_number {
            return false;
        }
        fills_last_cell |= record.named_len() > width;
    }
    fills_last_cell
}
