//! From what the flags say to columns of a header.

use std::collections::{HashMap, HashSet};

use super::Arguments;
use super::time::looks_like_time;
use crate::error::{Fault, quoted};
use crate::records::Record;

/// How a table tells its devices apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Devices<'a> {
    One,
    NamedBy(&'a str),
    /// `--value` lists a column for each.
    InColumns,
}

/// The columns that the flags ask for.
pub(super) struct Wanted<'a> {
    time: &'a str,
    value: &'a str,
    pub(super) devices: Devices<'a>,
    pub(super) filters: &'a [(String, String)],
    pub(super) has_header: bool,
    /// Each flag's text, and each part of a list, folded.
    names: HashSet<String>,
    pub(super) has_numbers: bool,
}

/// Where the wanted columns are, counted from 0.
pub(super) struct Columns {
    /// The column of times, and perhaps one of times of day to join to it.
    pub(super) time: (usize, Option<usize>),
    pub(super) values: Vec<usize>,
    pub(super) device: Option<usize>,
    /// One for each `--where`.
    pub(super) filters: Vec<usize>,
}

impl<'a> Wanted<'a> {
    pub(super) fn new(arguments: &'a Arguments, devices: Devices<'a>) -> Result<Self, Fault> {
        let (Some(time), Some(value)) = (&arguments.time, &arguments.value) else {
            return Err(Fault::in_file(match devices {
                Devices::One => "name its columns with --time COLUMN and --value COLUMN",
                _ => "name its columns with --device COLUMN, --time COLUMN and --value COLUMN",
            }));
        };
        let mut wanted = Self {
            time,
            value,
            devices,
            filters: &arguments.filters,
            has_header: !arguments.no_header,
            names: HashSet::new(),
            has_numbers: false,
        };
        let names = || wanted.flags().flat_map(|flag| parts(flag).chain([flag]));
        (wanted.has_numbers, wanted.names) =
            (names().any(|name| number(name).is_some()), names().map(folded).collect());
        Ok(wanted)
    }

    fn flags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let device = match self.devices {
            Devices::NamedBy(name) => Some(name),
            _ => None,
        };
        let filters = self.filters.iter().map(|(column, _)| column.as_str());
        [self.time, self.value].into_iter().chain(device).chain(filters)
    }

    /// The column of times, if the flag gives it as a number.
    pub(super) fn time_by_number(&self) -> Option<usize> {
        parts(self.time).next().and_then(number)
    }

    /// Takes `row` for the header.
    pub(super) fn in_row<'r>(&'r self, row: &'r Record<'r>) -> Names<'r> {
        let (mut found, mut name) = (HashMap::<&str, Vec<usize>>::new(), String::new());
        for (column, cell) in row.cells().enumerate().filter(|_| self.has_header) {
            name.clear();
            name.extend(folded_chars(cell));
            if let Some(name) = self.names.get(&name) {
                found.entry(name).or_default().push(column);
            }
        }
        Names { wanted: self, row, found }
    }
}

/// A row that may be the header.
pub(super) struct Names<'r> {
    wanted: &'r Wanted<'r>,
    row: &'r Record<'r>,
    /// The columns of each folded name that is wanted.
    found: HashMap<&'r str, Vec<usize>>,
}

impl Names<'_> {
    /// How many of the wanted columns the row lacks.
    pub(super) fn missing(&self) -> usize {
        let names = self.wanted.flags().flat_map(|flag| self.split(flag));
        names.filter(|name| !self.is_name(name) && self.numbered(name).is_none()).count()
    }

    pub(super) fn columns(&self) -> Result<Columns, Fault> {
        self.resolve().map_err(|cause| Fault::at(self.row.line, cause))
    }

    fn resolve(&self) -> Result<Columns, String> {
        let Wanted { time, value, devices, filters, .. } = *self.wanted;
        let list = |flag| -> Result<Vec<usize>, String> {
            self.split(flag).into_iter().map(|name| self.column(name)).collect()
        };
        let time = match list(time)?[..] {
            [time] => (time, None),
            [date, clock] => (date, Some(clock)),
            _ => return Err("--time takes one column, or two: the date and the time".into()),
        };
        let values = list(value)?;
        let device = match (devices, values.len()) {
            (Devices::One, 1) | (Devices::InColumns, 2..) => None,
            (Devices::NamedBy(name), 1) => Some(self.column(name)?),
            (Devices::One, _) => return Err("--value takes one column here".into()),
            (Devices::NamedBy(_), _) => {
                return Err("--value lists a column for each device, so leave out --device".into());
            }
            (Devices::InColumns, _) => {
                return Err("name the column of devices with --device COLUMN, \
                            or a column for each device with --value A,B,C"
                    .into());
            }
        };
        let filters = filters.iter().map(|(name, _)| self.column(name));
        let columns = Columns { time, values, device, filters: filters.collect::<Result<_, _>>()? };
        let mut seen = HashSet::new();
        if let Some(twice) = columns.read().find(|&column| !seen.insert(column)) {
            let shown = if self.wanted.has_header {
                quoted(self.row.cell(twice))
            } else {
                (twice + 1).to_string()
            };
            return Err(format!("the column {shown} is given to two flags, or twice to one"));
        }
        Ok(columns)
    }

    /// A column's whole name wins over a list.
    fn split<'f>(&self, flag: &'f str) -> Vec<&'f str> {
        if self.is_name(flag) { vec![flag] } else { parts(flag).collect() }
    }

    fn is_name(&self, name: &str) -> bool {
        self.found.contains_key(&*folded(name))
    }

    fn numbered(&self, name: &str) -> Option<usize> {
        number(name).filter(|&column| column < self.row.len())
    }

    /// The cell that is `name` exactly, or else but for case and spacing, or else that number.
    fn column(&self, name: &str) -> Result<usize, String> {
        let loose = self.found.get(&*folded(name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<usize> =
            loose.iter().copied().filter(|&column| self.row.cell(column) == name).collect();
        match *(if exact.is_empty() { loose } else { &exact[..] }) {
            [column] => Ok(column),
            [] => self.numbered(name).ok_or_else(|| self.absent(name)),
            [first, second, ..] => {
                let (first, second, shown) = (first + 1, second + 1, quoted(name));
                Err(format!(
                    "columns {first} and {second} are both called {shown}; give the number of one"
                ))
            }
        }
    }

    fn absent(&self, name: &str) -> String {
        const SHOWN: usize = 20;
        let (shown, len) = (quoted(name), self.row.len());
        if !self.wanted.has_header {
            return format!("with --no-header a column is a number from 1 to {len}, not {shown}");
        }
        let cells = || self.row.cells().filter(|cell| !cell.is_empty());
        let mut list: Vec<String> = cells().take(SHOWN).map(quoted).collect();
        list.extend(cells().nth(SHOWN).map(|_| "…".to_owned()));
        let remedy = if cells().take(SHOWN).any(looks_like_time) {
            "; if the file has no header, give --no-header and the columns' numbers"
        } else {
            ""
        };
        format!("no column is called {shown}; there are {}{remedy}", list.join(", "))
    }
}

impl Columns {
    /// Those that make up a reading.
    pub(super) fn read(&self) -> impl Iterator<Item = usize> {
        let time = [self.time.0].into_iter().chain(self.time.1);
        time.chain(self.values.iter().copied()).chain(self.device)
    }
}

fn parts(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

/// A column's number, which counts from 1, as an index.
fn number(name: &str) -> Option<usize> {
    name.parse::<usize>().ok()?.checked_sub(1)
}

/// A name without its case and spacing.
fn folded(name: &str) -> String {
    folded_chars(name).collect()
}

fn folded_chars(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&c| !c.is_whitespace() && c != '_').flat_map(char::to_lowercase)
}
