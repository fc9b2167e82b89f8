//! One time, in any of the usual spellings.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const UNKNOWN: &str = "is not a date in a known spelling, such as 2016-04-12 13:00";

/// Parses an ISO 8601 date or time, as a clap `value_parser`. One with an offset becomes UTC, as
/// in a table.
#[allow(dead_code, reason = "each example uses its own part")]
pub(crate) fn parse_time(text: &str) -> Result<DateTime, String> {
    let shown = super::quoted(text);
    let (local, offset) = iso(text.trim()).ok_or_else(|| {
        format!("{shown} is not an ISO 8601 time, such as 2016-04-12 or 2016-04-12T13:00")
    })?;
    in_utc(local, offset).map_err(|cause| format!("{shown} {cause}"))
}

fn iso(text: &str) -> Option<(DateTime, Option<Offset>)> {
    let pieces = Pieces::parse(text).ok()?;
    let (time, offset) = (pieces.time(), pieces.to_numeric_offset());
    // A zone's name alone would need a database of zones.
    (offset.is_some() || pieces.time_zone_annotation().is_none())
        .then(|| (pieces.date().to_datetime(time.unwrap_or_default()), offset))
}

pub(super) fn in_utc(local: DateTime, offset: Option<Offset>) -> Result<DateTime, &'static str> {
    let Some(offset) = offset else {
        return Ok(local);
    };
    let instant = offset.to_timestamp(local).map_err(|_| "is out of range")?;
    Ok(Offset::UTC.to_datetime(instant))
}

/// A time as a cell gives it.
pub(super) struct Spelled {
    pub(super) day: Day,
    pub(super) time: Time,
    pub(super) offset: Option<Offset>,
}

#[derive(Clone, Copy)]
pub(super) enum Day {
    Known(Date),
    /// Two numbers and then a year, read both ways. At least one way is a date.
    Numbers {
        separator: char,
        day_first: Option<Date>,
        month_first: Option<Date>,
    },
}

impl Spelled {
    pub(super) fn parse(cell: &str) -> Result<Self, &'static str> {
        if let Some((local, offset)) = iso(cell).or_else(|| unix(cell)) {
            let (day, time) = (Day::Known(local.date()), local.time());
            return Ok(Self { day, time, offset });
        }
        if cell.parse::<f64>().is_ok() {
            return Err("is a number, not a date; in a spreadsheet, format the column as dates");
        }
        let cell = cell.to_ascii_lowercase();
        let (date, clock) = match cell.find(':') {
            Some(colon) => {
                let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
                cell.split_at(date.len())
            }
            None => (&*cell, "0:00"),
        };
        let day = day(date)?;
        let (time, offset) = clock_and_offset(clock)?;
        Ok(Self { day, time, offset })
    }
}

/// Unix seconds or milliseconds from 2001 to 2030. Later ones look like 1999123123, a date and hour.
fn unix(cell: &str) -> Option<(DateTime, Option<Offset>)> {
    let instant = match cell.parse().ok()? {
        seconds @ 1_000_000_000..1_900_000_000 => Timestamp::from_second(seconds),
        millis @ 1_000_000_000_000..1_900_000_000_000 => Timestamp::from_millisecond(millis),
        _ => return None,
    };
    Some((Offset::UTC.to_datetime(instant.ok()?), Some(Offset::UTC)))
}

fn day(text: &str) -> Result<Day, &'static str> {
    let position = |names: &[&str], word: &str| {
        names.iter().position(|name| word.len() >= 3 && name.starts_with(word))
    };
    let (mut numbers, mut month) = (Vec::new(), None);
    for word in text.split(|c: char| c.is_whitespace() || "/-.,".contains(c)) {
        // 12th, and the T that comes before a time.
        let suffixes = ["", "st", "nd", "rd", "th", "t"];
        let mut stems = suffixes.iter().filter_map(|suffix| word.strip_suffix(suffix));
        if let Some(number) = stems.find(|stem| is_digits(stem, 4)) {
            numbers.push(number);
        } else if let (None, Some(index)) = (month, position(&MONTHS, word)) {
            month = Some(index as i8 + 1);
        } else if !matches!(word, "" | "at" | "of") && position(&WEEKDAYS, word).is_none() {
            return Err(UNKNOWN);
        }
    }
    let known = match (month, &numbers[..]) {
        (Some(month), &[year, day]) if year.len() == 4 => date(year, Some(month), day),
        (Some(month), &[day, year]) => date(year, Some(month), day),
        (None, &[year, month, day]) if year.len() == 4 => date(year, month.parse().ok(), day),
        (None, &[first, second, year]) => {
            let day_first = date(year, second.parse().ok(), first);
            let month_first = date(year, first.parse().ok(), second);
            if day_first.or(month_first).is_some() {
                // 16-04-12 is as often year first, and no flag says so.
                let separator = text.chars().find(|&c| "/-.".contains(c)).unwrap_or(' ');
                if year.len() == 2 && separator == '-' {
                    return Err("could start or end with its year; write the year in full");
                }
                return Ok(Day::Numbers { separator, day_first, month_first });
            }
            None
        }
        _ => return Err(UNKNOWN),
    };
    known.map(Day::Known).ok_or("is not a day of the calendar")
}

fn date(year: &str, month: Option<i8>, day: &str) -> Option<Date> {
    // POSIX's rule for two digits.
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        (4, year) => year,
        _ => return None,
    };
    Date::new(year, month?, day.parse().ok()?).ok()
}

fn clock_and_offset(text: &str) -> Result<(Time, Option<Offset>), &'static str> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
    let (clock, rest) = text.split_at(end.unwrap_or(text.len()));
    let rest = rest.replace(|c: char| c.is_whitespace() || c == '.', "");
    let (afternoon, zone) = match rest.split_at_checked(2) {
        Some((half @ ("am" | "pm"), zone)) => (Some(half == "pm"), zone),
        _ => (None, &*rest),
    };
    let time = time_of_day(clock, afternoon).ok_or("has no valid time of day")?;
    if zone.is_empty() {
        return Ok((time, None));
    }
    let offset =
        offset(zone).ok_or("ends in something other than UTC or an offset, like +02:00")?;
    Ok((time, Some(offset)))
}

fn time_of_day(clock: &str, afternoon: Option<bool>) -> Option<Time> {
    let (hour, rest) = clock.split_once(':')?;
    let hour = match (hour.parse::<u8>().ok()?, afternoon) {
        (hour, None) => hour,
        (hour @ 1..=12, Some(afternoon)) => hour % 12 + 12 * u8::from(afternoon),
        _ => return None,
    };
    format!("{hour:02}:{rest}").parse().ok()
}

fn offset(zone: &str) -> Option<Offset> {
    if matches!(zone, "z" | "utc" | "gmt") {
        return Some(Offset::UTC);
    }
    let signed = zone.strip_prefix("utc").or(zone.strip_prefix("gmt")).unwrap_or(zone);
    let (sign, size) = signed.split_at_checked(1)?;
    let padding = if size.split(':').next()?.len() == 1 { "0" } else { "" };
    if !matches!(sign, "+" | "-") {
        return None;
    }
    iso(&format!("2000-01-01T00:00{sign}{padding}{size}"))?.1
}

fn is_digits(text: &str, most: usize) -> bool {
    (1..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}
