//! A CSV file of numbers, a run of lines at a time.

use std::fmt::Display;
use std::fs::File;
use std::io::{Chain, Cursor};

use super::Arguments;
use super::cells::{Cells, is_value};
use super::layout::{Layout, MAX_TITLE_ROWS};
use crate::error::Fault;
use crate::records::{Record, Records};
use crate::text::Text;

/// The longest line, and about the most text that is held at once.
const MAX_RUN_LEN: usize = 8 << 20;

/// The bytes that told the format, and the rest.
type Source = Chain<Cursor<Vec<u8>>, File>;

pub(super) struct Csv {
    text: Text<Source>,
    /// The first run, which showed the layout, until its rows are read.
    head: Option<String>,
    layout: Layout,
    cells: Cells,
    /// The first row's number of cells, with the empty ones at its end.
    row_len: Option<usize>,
    /// The line of each row of the last run.
    lines: Vec<u64>,
    file_len: Option<u64>,
    /// The rows and the bytes of text so far.
    done: (u64, u64),
}

impl Csv {
    pub(super) fn new(
        source: Source,
        file_len: Option<u64>,
        width: usize,
        decimals: u32,
        arguments: &Arguments,
        warnings: &mut Vec<Fault>,
    ) -> Result<Self, Fault> {
        let mut text = Text::new(source, MAX_RUN_LEN)?;
        let head = next_run(&mut text, MAX_TITLE_ROWS as u64 + 2)?;
        let layout = Layout::find(&head, width, arguments, warnings)?;
        let mut cells = Cells::new(arguments.decimal_mark, decimals, layout.delimiter);
        let mut records = Records::new(&head, layout.delimiter, 1);
        while let Some(record) = records.next()? {
            let mut values = layout.columns.iter().map(|&column| record.cell(column));
            if record.line >= layout.first_line && values.any(|cell| cells.learn(cell)) {
                break;
            }
        }
        let (head, lines) = (Some(head), Vec::new());
        Ok(Self { text, head, layout, cells, row_len: None, lines, file_len, done: (0, 0) })
    }

    /// Adds some rows to `values`, or none at the end.
    pub(super) fn fill(&mut self, values: &mut Vec<f64>) -> Result<(), Fault> {
        self.lines.clear();
        while self.lines.is_empty() {
            let (line, run) = match self.head.take() {
                Some(head) => (1, head),
                None => (self.text.line(), next_run(&mut self.text, 0)?),
            };
            if run.is_empty() {
                break;
            }
            let mut records = Records::new(&run, self.layout.delimiter, line);
            while let Some(record) = records.next()? {
                if record.line >= self.layout.first_line && !self.layout.is_header_again(&record) {
                    self.read(&record, values)?;
                    self.lines.push(record.line);
                }
            }
            self.done = (self.done.0 + self.lines.len() as u64, self.done.1 + run.len() as u64);
        }
        Ok(())
    }

    fn read(&mut self, record: &Record<'_>, values: &mut Vec<f64>) -> Result<(), Fault> {
        record.check_quotes()?;
        self.layout.check_shape(record)?;
        let could_be_names = self.row_len.is_none() && !self.layout.has_header();
        // An unquoted decimal comma adds a cell, which an empty one at the end would hide.
        let (found, usual) = (record.len(), *self.row_len.get_or_insert(record.len()));
        if found > usual {
            let cause = format!("it has {found} cells, but the first row of values has {usual}");
            return Err(Fault::at(record.line, cause));
        }
        for &column in &self.layout.columns {
            let cell = record.cell(column);
            values.push(self.cells.read(cell).map_err(|mut cause| {
                if could_be_names && cell.starts_with(char::is_alphabetic) && !is_value(cell) {
                    cause += "; if this row is the columns' names, give --header";
                }
                self.layout.fault(record.line, column, cause)
            })?);
        }
        Ok(())
    }

    /// The line of a row of the last run.
    pub(super) fn line_of(&self, row: usize) -> u64 {
        self.lines.get(row).copied().unwrap_or(self.layout.first_line)
    }

    pub(super) fn fault_in_value(&self, line: u64, index: usize, cause: impl Display) -> Fault {
        self.layout.fault(line, self.layout.columns.get(index).copied().unwrap_or(index), cause)
    }

    pub(super) fn expected_rows(&self) -> Option<u64> {
        let (rows, bytes) = match &self.head {
            Some(head) => (head.lines().count() as u64, head.len() as u64),
            None => self.done,
        };
        self.file_len?.saturating_mul(rows).checked_div(bytes)
    }
}

/// The next lines, at least `lines` of them, which don't end inside a quote. Empty at the end.
fn next_run(text: &mut Text<Source>, lines: u64) -> Result<String, Fault> {
    let (mut run, mut in_quote, end) = (String::new(), false, text.line() + lines);
    while (run.is_empty() || in_quote || text.line() < end) && run.len() < MAX_RUN_LEN {
        let Some(more) = text.next_lines()? else { break };
        in_quote ^= more.matches('"').count() % 2 == 1;
        run += &more;
    }
    Ok(run)
}
