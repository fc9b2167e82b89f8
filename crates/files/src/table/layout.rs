//! Picks out the rows that hold readings, and the wanted cells of each.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hasher};

use super::columns::{Devices, Wanted};
use super::header::{self, Body, Header};
use super::shape::{FOOTER, RowNumbers, Shapes};
use super::time::{is_time_of_day, looks_like_time};
use crate::error::{Fault, quoted};
use crate::number::Number;
use crate::records::{Record, Records};

/// Of rows below the header, and also of readings.
const MAX_ROWS: usize = 4_000_000;
const MAX_DEVICES: usize = 1 << 17;
/// In all the headers that differ from the one before them.
const MAX_LATER_NAMES: usize = 1 << 20;
/// For a time, a value or a device. Other cells may have any length.
const MAX_CELL_LEN: usize = 4096;

/// The wanted cells of a table, trimmed.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) rows: Vec<Row>,
    pub(super) devices: Vec<String>,
    pub(super) delimiter: u8,
    /// What `--time` would be with a column of times of day that the first row has, and that no flag
    /// names.
    pub(super) joined_time: Option<String>,
    /// The times and values, one after another.
    cells: String,
}

/// The cells of one reading.
pub(super) struct Row {
    pub(super) line: u32,
    pub(super) device: u32,
    /// A hash of the cells that are no part of the reading.
    pub(super) others: u64,
    time: Span,
    value: Span,
}

/// A start and an end in `Rows::cells`.
type Span = (u32, u32);

impl Rows {
    pub(super) fn time(&self, row: &Row) -> &str {
        &self.cells[row.time.0 as usize..row.time.1 as usize]
    }

    pub(super) fn value(&self, row: &Row) -> &str {
        &self.cells[row.value.0 as usize..row.value.1 as usize]
    }

    fn keep(&mut self, parts: &[&str]) -> Span {
        let start = self.cells.len() as u32;
        self.cells.extend(parts.iter().copied());
        (start, self.cells.len() as u32)
    }
}

pub(super) fn rows(
    text: &str,
    wanted: &Wanted<'_>,
    skip_last: usize,
    warnings: &mut Vec<Fault>,
) -> Result<Rows, Fault> {
    let (header, body) = header::find(text, wanted)?;
    let body = without_last(body, skip_last)?;
    let mut rows = Rows { delimiter: body.delimiter, ..Rows::default() };
    if wanted.devices == Devices::InColumns {
        rows.devices = header.columns.values.iter().map(|&c| header.names[c].clone()).collect();
    }
    let mut layout = Layout {
        shift: usize::from(has_row_numbers(body, &header, wanted)?),
        wanted,
        header,
        shapes: Shapes::default(),
        rows,
        devices: HashMap::new(),
        doubtful_comment: None,
        filtered_out: None,
        later_names: 0,
        other_cells: String::new(),
    };
    each_row(body, |row, _| layout.add(row).map(|()| true))?;
    layout.finish(warnings)
}

/// Calls `visit` with each row and the length of the text before it, while it gives true.
fn each_row(
    body: Body<'_>,
    mut visit: impl FnMut(&Record<'_>, usize) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    let mut records = Records::new(body.text, body.delimiter, body.line);
    for count in 0.. {
        let start = body.text.len() - records.rest().0.len();
        let Some(row) = records.next()? else { break };
        if count == MAX_ROWS {
            return Err(Fault::at(row.line, format!("there are over {MAX_ROWS} rows")));
        }
        row.check_quotes()?;
        if !visit(&row, start)? {
            break;
        }
    }
    Ok(())
}

fn without_last(body: Body<'_>, skipped: usize) -> Result<Body<'_>, Fault> {
    if skipped == 0 {
        return Ok(body);
    }
    let (mut starts, mut any_left) = (VecDeque::new(), false);
    each_row(body, |_, start| {
        starts.push_back(start);
        any_left |= starts.len() > skipped && starts.pop_front().is_some();
        Ok(true)
    })?;
    match starts.front() {
        Some(&end) if any_left => Ok(Body { text: &body.text[..end], ..body }),
        _ => Err(Fault::in_file(format!(
            "--skip-last {skipped} leaves none of its {} rows",
            starts.len()
        ))),
    }
}

fn has_row_numbers(body: Body<'_>, header: &Header, wanted: &Wanted<'_>) -> Result<bool, Fault> {
    let (mut numbers, mut possible) = (RowNumbers::default(), true);
    each_row(body, |row, _| {
        if header.is_repeated_in(row, wanted) {
            numbers.next_block();
        } else if !row.raw.starts_with('#') {
            possible = numbers.add(row, header);
        }
        Ok(possible)
    })?;
    Ok(possible && numbers.are_there())
}

/// The pass that gathers the rows.
struct Layout<'a> {
    wanted: &'a Wanted<'a>,
    /// That of the current block.
    header: Header,
    /// 1 if each row starts with its number.
    shift: usize,
    shapes: Shapes,
    rows: Rows,
    devices: HashMap<String, u32>,
    /// A line that starts with # and has a value but no time, as a row with #N/A for its time has.
    /// It is a comment only if a header follows.
    doubtful_comment: Option<Fault>,
    /// What the first row that `--where` left out has.
    filtered_out: Option<String>,
    later_names: usize,
    /// A buffer for one row.
    other_cells: String,
}

impl Layout<'_> {
    fn add(&mut self, row: &Record<'_>) -> Result<(), Fault> {
        if self.is_header(row)? {
            self.doubtful_comment = None;
            return Ok(());
        }
        if self.is_comment(row) {
            return Ok(());
        }
        self.doubtful_comment.take().map_or(Ok(()), Err)?;
        self.shapes.check_long(row, &self.header, self.shift)?;
        if self.is_filtered_out(row) {
            return Ok(());
        }
        self.shapes.check_short(row, &self.header, self.shift)?;
        self.add_readings(row).map_err(|cause| Fault::at(row.line, cause))
    }

    fn finish(mut self, warnings: &mut Vec<Fault>) -> Result<Rows, Fault> {
        self.doubtful_comment.map_or(Ok(()), Err)?;
        self.shapes.finish(warnings)?;
        if self.rows.rows.is_empty() {
            return Err(match self.filtered_out {
                Some(example) => Fault::in_file(format!("--where keeps no row; {example}")),
                None => Fault::at(self.header.line, "no rows follow the header"),
            });
        }
        if !self.devices.is_empty() {
            self.rows.devices = vec![String::new(); self.devices.len()];
            for (name, index) in self.devices {
                self.rows.devices[index as usize] = name;
            }
        }
        Ok(self.rows)
    }

    /// Whether the row starts a block, whose header it then becomes.
    fn is_header(&mut self, row: &Record<'_>) -> Result<bool, Fault> {
        if self.header.is_repeated_in(row, self.wanted) {
            return Ok(true);
        }
        if !self.header.may_be_replaced_by(row, self.wanted) {
            return Ok(false);
        }
        self.later_names += row.len();
        if self.later_names > MAX_LATER_NAMES {
            let cause = format!("the headers after the first have over {MAX_LATER_NAMES} names");
            return Err(Fault::at(row.line, cause));
        }
        Ok(Header::new(row, self.wanted).map(|header| self.header = header).is_ok())
    }

    /// A device may be called #1, so a row with a time is no comment.
    fn is_comment(&mut self, row: &Record<'_>) -> bool {
        let columns = &self.header.columns;
        let time = row.cell(columns.time.0 + self.shift);
        if !row.raw.starts_with('#') || looks_like_time(time) {
            return false;
        }
        let is_number =
            |&column: &usize| Number::both_ways(row.cell(column + self.shift)) != [None; 2];
        let mut values = columns.values.iter().take(row.len());
        if self.doubtful_comment.is_none() && values.any(is_number) {
            let cause =
                format!("it starts with # but has a value, and {} is no time", quoted(time));
            self.doubtful_comment = Some(Fault::at(row.line, format!("{cause}; {FOOTER}")));
        }
        true
    }

    /// Texts for one column are alternatives, and every column must have one of its own.
    fn is_filtered_out(&mut self, row: &Record<'_>) -> bool {
        let filters = || self.header.columns.filters.iter().zip(self.wanted.filters);
        let failed = filters().find(|&(&column, _)| {
            let cell = row.cell(column + self.shift);
            !filters().any(|(&other, (_, text))| other == column && text == cell)
        });
        let Some((&column, (name, _))) = failed else { return false };
        // A cell that is absent, or that may have been cut, proves nothing.
        let cells_needed = column + self.shift + 1 + usize::from(!row.raw.ends_with('\n'));
        if row.len() < cells_needed && row.len() < self.header.filled_len + self.shift {
            return false;
        }
        self.filtered_out.get_or_insert_with(|| {
            let (line, cell) = (row.line, quoted(row.cell(column + self.shift)));
            format!("in the column {}, line {line} has {cell}", quoted(name))
        });
        true
    }

    fn add_readings(&mut self, row: &Record<'_>) -> Result<(), String> {
        let (columns, shift) = (&self.header.columns, self.shift);
        let cell = |column: usize| row.cell(column + shift);
        let longest = columns.read().map(cell).max_by_key(|cell| cell.len()).unwrap_or_default();
        if longest.is_empty() {
            return Ok(());
        }
        if longest.len() > MAX_CELL_LEN {
            return Err(format!(
                "the cell {} is longer than {MAX_CELL_LEN} bytes",
                quoted(longest)
            ));
        }
        if self.rows.rows.len() + columns.values.len() > MAX_ROWS {
            return Err(format!("there are over {MAX_ROWS} readings"));
        }
        let time = match (cell(columns.time.0), columns.time.1.map(cell)) {
            ("", _) | (_, Some("")) => {
                return Err(format!("the time is empty; remove the row or, {FOOTER}"));
            }
            (time, None) => self.rows.keep(&[time]),
            (date, Some(clock)) if clock.contains(':') => self.rows.keep(&[date, " ", clock]),
            // Some loggers write 18.00.00.
            (date, Some(clock)) if is_time_of_day(clock) => {
                self.rows.keep(&[date, " ", &clock.replace('.', ":")])
            }
            (_, Some(clock)) => {
                return Err(format!("{} is not a time of day, such as 13:00", quoted(clock)));
            }
        };
        let named = columns.device.map(|c| device(&mut self.devices, cell(c))).transpose()?;

        let others = self.header.others.iter().take_while(|&column| column + shift < row.len());
        if self.rows.rows.is_empty() && columns.time.1.is_none() {
            let clock = others.clone().find(|&&column| is_time_of_day(cell(column)));
            self.rows.joined_time = clock.map(|&c| joined(&self.header.names, columns.time.0, c));
        }
        // The text has no zero bytes, so they can part the cells.
        self.other_cells.clear();
        for &column in others {
            self.other_cells.push_str(cell(column));
            self.other_cells.push('\0');
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(self.other_cells.trim_end_matches('\0').as_bytes());
        let (line, others) = (row.line as u32, hasher.finish());
        for (place, &column) in (0..).zip(&columns.values) {
            let value = self.rows.keep(&[cell(column)]);
            self.rows.rows.push(Row { line, device: named.unwrap_or(place), others, time, value });
        }
        Ok(())
    }
}

/// Two columns as `--time` takes them, ready for a shell.
fn joined(names: &[String], date: usize, clock: usize) -> String {
    let shown = |column: usize| {
        let name = &names[column];
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_ ".contains(c));
        if is_plain && (1..40).contains(&name.len()) {
            name.clone()
        } else {
            (column + 1).to_string()
        }
    };
    let both = format!("{},{}", shown(date), shown(clock));
    if both.contains(' ') { format!("\"{both}\"") } else { both }
}

/// The number of the device called `name`.
fn device(devices: &mut HashMap<String, u32>, name: &str) -> Result<u32, String> {
    if let Some(&index) = devices.get(name) {
        return Ok(index);
    }
    if name.is_empty() {
        return Err("the device is empty".into());
    }
    // A name like 1.5E+09 may stand for several devices.
    if name.contains("E+") && name.replace(',', ".").parse::<f64>().is_ok() {
        let name = quoted(name);
        return Err(format!("a spreadsheet has rounded the device {name}; save it as text"));
    }
    if devices.len() == MAX_DEVICES {
        return Err(format!("there are over {MAX_DEVICES} devices"));
    }
    let index = devices.len() as u32;
    devices.insert(name.to_owned(), index);
    Ok(index)
}
