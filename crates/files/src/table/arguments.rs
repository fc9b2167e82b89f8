//! The flags that every command with a table has.

use super::time::DateOrder;
use crate::DecimalMark;

/// With more, not even the value 1 would fit in 64 bits.
pub(super) const MAX_DECIMALS: u32 = 18;

/// How to read a table. Flatten it into a command's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "table")]
#[command(about = None, long_about = None)]
pub struct Arguments {
    /// The column of times, by name or number, or a column of dates and one of times: Date,Time
    #[arg(long, value_name = "COLUMN")]
    pub(super) time: Option<String>,
    /// The column of values, by name or number
    #[arg(long, value_name = "COLUMN")]
    pub(super) value: Option<String>,
    /// The most decimals that a value has
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_DECIMALS)))]
    pub(super) decimals: u32,
    /// Round values to --decimals, halves to even
    #[arg(long)]
    pub(super) round: bool,
    /// How to read 01/02/2016 or 24/05/06, if the column doesn't show it
    #[arg(long, value_name = "ORDER")]
    pub(super) date_order: Option<DateOrder>,
    /// How to read 1,234 or 1.234, if the column doesn't show it
    #[arg(long, value_name = "MARK")]
    pub(super) decimal_mark: Option<DecimalMark>,
    /// The file has no header, so its columns are given by number, from 1
    #[arg(long)]
    pub(super) no_header: bool,
    /// Keep only the rows with this text in this column. May be repeated
    #[arg(long = "where", value_name = "COLUMN=TEXT", value_parser = filter)]
    pub(super) filters: Vec<(String, String)>,
    /// One more value that means "no reading", such as -200. May be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(super) missing: Vec<String>,
    /// Leave out the last N rows that aren't blank, such as a footer or a row of totals
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(super) skip_last: usize,
}

impl Arguments {
    /// Values are in units of 10^-decimals.
    pub fn decimals(&self) -> u32 {
        self.decimals
    }

    /// Reads values in units of 10^-`decimals`, up to 18, whatever `--decimals` said.
    #[must_use]
    pub fn with_decimals(self, decimals: u32) -> Self {
        Self { decimals: decimals.min(MAX_DECIMALS), ..self }
    }

    /// Whether a flag names a column, which makes no sense without a file.
    pub fn names_columns(&self) -> bool {
        self.time.is_some() || self.value.is_some() || !self.filters.is_empty()
    }
}

fn filter(text: &str) -> Result<(String, String), &'static str> {
    let (column, text) = text.split_once('=').ok_or("expected COLUMN=TEXT, such as unit=kWh")?;
    Ok((column.trim().to_owned(), text.trim().to_owned()))
}
