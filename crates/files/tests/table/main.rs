//! The table reader.

#![cfg(test)]

mod limits;
mod rules;

use std::collections::BTreeSet;
use std::path::Path;

use clap::Parser;
use files::Decimal;
use files::table::{self, Reading, Table};
use jiff::civil::{DateTime, date};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[derive(Parser)]
struct Flags {
    #[arg(long)]
    device: Option<String>,
    #[arg(long)]
    wide: bool,
    #[command(flatten)]
    table: table::Arguments,
}

const COLUMNS: &str = "--device Id --time Time --value Größe --decimals 2";
const CLEAN: &str = "Id,Time,Größe
Zoë,2016-04-12T00:00:00,1234.5
b,2016-04-13T13:30:00,-0.25
c,2016-05-01T12:00:00,
";

fn table_at(path: &Path, flags: &str) -> Result<Table, String> {
    let flags =
        Flags::try_parse_from(["test"].into_iter().chain(flags.split_whitespace())).unwrap();
    let table = match flags.device.as_deref() {
        None if !flags.wide => table::read(path, &flags.table),
        device => table::read_devices(path, &flags.table, device),
    };
    table.map_err(|error| {
        let (message, file) = (error.to_string(), format!("{}: ", path.display()));
        assert!(!message.contains('\n'), "{message}");
        message.strip_prefix(&file).unwrap().to_owned()
    })
}

fn table(contents: impl AsRef<[u8]>, flags: &str) -> Result<Table, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    table_at(file.path(), flags)
}

fn read_path(path: &Path, flags: &str) -> Result<Vec<Reading>, String> {
    Ok(table_at(path, flags)?.readings().to_vec())
}

fn read(contents: impl AsRef<[u8]>, flags: &str) -> Result<Vec<Reading>, String> {
    Ok(table(contents, flags)?.readings().to_vec())
}

fn values(cells: &[&str], flags: &str) -> Result<Vec<Option<i64>>, String> {
    let rows: String = cells.iter().map(|c| format!("2016-04-12;{c}\n")).collect();
    let readings = read(format!("t;v\n{rows}"), &format!("--time t --value v {flags}"))?;
    Ok(readings.iter().map(Reading::value).collect())
}

fn times(cells: &[&str], flags: &str) -> Result<Vec<DateTime>, String> {
    let rows: String = cells.iter().map(|cell| format!("{cell};1\n")).collect();
    let readings = read(format!("t;v\n{rows}"), &format!("--time t --value v {flags}"))?;
    Ok(readings.iter().map(Reading::time).collect())
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, String>, start: &str, cause: &str) {
    let message = result.unwrap_err();
    assert!(message.starts_with(start) && message.contains(cause), "{message}");
}

#[test]
fn every_form_gives_the_readings_of_the_clean_file() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let with_mark = format!("\u{feff}{CLEAN}");
    let texts = [
        CLEAN.to_owned(),
        with_mark.clone(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,\n \n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace("1234.5", "\"1,234.50\""),
        CLEAN.replace("Id,Time,Größe", "ID, time ,GRÖßE"),
        CLEAN.replace("\nb,", "\nId,Time,Größe\nb,"),
        format!("Meters; April, \"all\"\nTime,UTC\n\n{CLEAN}"),
        format!("sep=,\n{CLEAN}"),
        CLEAN.lines().map(|l| format!("\"{}\"\n", l.replace(',', "\",\""))).collect(),
        CLEAN.lines().map(|l| format!("{l},\"two\n\"\"lines\"\"\"\n")).collect(),
        // R's write.csv and write.table.
        (CLEAN.lines().zip(["", "1", "2", "3"]).map(|(l, n)| format!("\"{n}\",{l}\n"))).collect(),
        (CLEAN.lines().zip(["", "\"7\",", "\"2\",", "\"9\","]).map(|(l, n)| format!("{n}{l}\n")))
            .collect(),
        "Größe;Id;Time\n1.234,5;Zoë;4/12/2016\n-0,25;b;4/13/2016 1:30 PM\nNA;c;1 May 2016 12:00\n"
            .to_owned(),
    ];
    let encodings: [Vec<u8>; 4] = [
        utf16(&with_mark, u16::to_le_bytes),
        utf16(&with_mark, u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        CLEAN.chars().map(|c| c as u8).collect(),
    ];
    let expected = [
        ("Zoë", date(2016, 4, 12).at(0, 0, 0, 0), Some(123_450)),
        ("b", date(2016, 4, 13).at(13, 30, 0, 0), Some(-25)),
        ("c", date(2016, 5, 1).at(12, 0, 0, 0), None),
    ];
    for form in texts.map(String::into_bytes).into_iter().chain(encodings) {
        let shown = String::from_utf8_lossy(&form);
        let table = table(&form, COLUMNS).unwrap_or_else(|error| panic!("{error}\n{shown}"));
        let found =
            table.readings().iter().map(|r| (&*table.devices()[r.device()], r.time(), r.value()));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{shown}");
    }
}

#[test]
fn whatever_a_csv_writer_quotes_is_read_back() {
    use csv::QuoteStyle::{Always, Necessary, NonNumeric};
    let mut rng = StdRng::seed_from_u64(4);
    let pieces = ["\"", ",", ";", "\t", "|", "\n", "é", " ", "#"];
    for (delimiter, style) in b",;\t|".iter().cycle().zip([Always, Necessary, NonNumeric].repeat(4))
    {
        let mut text =
            || -> String { (0..4).map(|_| pieces[rng.random_range(0..pieces.len())]).collect() };
        let mut writer =
            csv::WriterBuilder::new().delimiter(*delimiter).quote_style(style).from_writer(vec![]);
        writer.write_record(["note", "d", "t", "v"]).unwrap();
        let devices: Vec<String> = (0..50).map(|i| format!("a{}{i}", text())).collect();
        for (value, device) in devices.iter().enumerate() {
            writer.write_record([&text(), device, "2016-04-12", &value.to_string()]).unwrap();
        }
        let table = table(writer.into_inner().unwrap(), "--device d --time t --value v").unwrap();
        assert_eq!(table.devices(), devices);
        assert!(table.readings().iter().map(Reading::value).eq((0..50).map(Some)));
    }
}

#[test]
fn windows_1252_differs_from_latin_1() {
    let file = b"d,t,\x80\n\x8a\x92,2016-04-12,1\n";
    let table = table(file, "--device d --time t --value €").unwrap();
    assert_eq!(table.devices(), ["Š’"]);
}

#[test]
fn lines_are_counted_as_an_editor_does() {
    let file = "Title\n\nt,v,note\n\n2016-04-12,1,\"a\nb\"\n\n\n2016-04-13,2,\n";
    for ending in ["\n", "\r\n", "\r"] {
        let readings = read(file.replace('\n', ending), "--time t --value v").unwrap();
        assert_eq!(readings.iter().map(Reading::line).collect::<Vec<_>>(), [5, 9]);
    }
}

#[test]
fn a_bad_file_gets_its_line_and_cause() {
    for (from, to, start, cause) in [
        ("Größe", "Size", "line 1", "there are \"Id\", \"Time\", \"Size\""),
        ("Größe", "Größe,Größe", "line 1", "columns 3 and 4"),
        ("-0.25", "-0,25", "line 3", "4 cells, not 3"),
        (",-0.25", "", "line 3", "only 2 of 3 cells"),
        ("-0.25", "\"-0.25", "line 3", "quote"),
        ("-0.25", "-0.255", "line 3", "--decimals 3"),
        ("-0.25", "inf", "line 3", "not a number"),
        ("-0.25", "1\0", "line 3", "not text"),
        ("\nb,", "\n,", "line 3", "device is empty"),
        ("\nb,", "\n1.5E+09,", "line 3", "rounded the device"),
        ("c,2016-05-01T12:00:00,", "Total,,1234.25", "line 4", "totals"),
        ("2016-04-13T13:30:00", "42473.5", "line 3", "format the column as dates"),
        (CLEAN, "Id,Time,Größe\n", "line 1", "no rows"),
        (CLEAN, "\u{feff}\n", "it", "empty"),
        (CLEAN, "PK\x03\x04", "it", "save it as CSV"),
    ] {
        refused(read(CLEAN.replace(from, to), COLUMNS), start, cause);
    }
    refused(read(b"\xff\xfea\0b", COLUMNS), "it", "UTF-16");
    refused(read(CLEAN, "--time Time"), "name", "--value");
    refused(read(CLEAN, "--time Time --value time"), "line 1", "two flags");
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len((128 << 20) + 1).unwrap();
    refused(read_path(huge.path(), COLUMNS), "it", "128 MiB");
}

#[test]
fn unquoted_decimal_commas_are_not_taken_for_row_numbers() {
    let file = "v,t\n21,5,2016-04-12\n23,7,2016-04-13\n";
    refused(read(file, "--time t --value v"), "line 2", "3 cells, not 2");
}

#[test]
fn values_are_exact() {
    for (cell, decimals, units) in [
        ("5.00", 0, 5),
        ("+.5", 1, 5),
        ("−0,07", 2, -7),
        ("1e+05", 0, 100_000),
        ("4.79E-03", 5, 479),
        ("0e-99", 0, 0),
        ("1\u{202f}234,5", 1, 12_345),
        ("1'234", 0, 1234),
        ("12,34,567", 0, 1_234_567),
        ("9007199254740993", 0, (1 << 53) + 1),
        ("-9.223372036854775808", 18, i64::MIN),
    ] {
        let found = values(&[cell], &format!("--decimals {decimals}"));
        assert_eq!(found, Ok(vec![Some(units)]), "{cell}");
    }
    assert_eq!(values(&["", "n/a", "0"], ""), Ok(vec![None, None, Some(0)]));
    for cell in ["+", ".", "1 2", "1,2,3", "1.2.3", "--1", "1e", "5%", "0x10"] {
        refused(values(&[cell], ""), "line 2", "not a number");
    }
    for cell in ["9223372036854775808", "1e999"] {
        refused(values(&[cell], ""), "line 2", "too large");
    }
}

#[test]
fn the_column_or_a_flag_settles_the_decimal_mark() {
    let first = |cells: &[&str], flags| values(cells, flags).map(|values| values[0].unwrap());
    assert_eq!(first(&["1,234", "0,5"], "--decimals 3"), Ok(1234));
    assert_eq!(first(&["1,234", "0.5"], "--decimals 3"), Ok(1_234_000));
    assert_eq!(first(&["1.234", "1.000.000"], ""), Ok(1234));
    assert_eq!(first(&["1,234"], "--decimals 3"), Ok(1234));
    assert_eq!(first(&["1,234"], "--decimal-mark point"), Ok(1234));
    for cells in [&["1,234"][..], &["1.000"], &["1.234", "0.5", "0,5"]] {
        refused(first(cells, "--decimals 1"), "line 2", "--decimal-mark");
    }
    refused(first(&["0.5"], "--decimal-mark comma"), "line 2", "mark ','");
    let grouped = "t,v\n2016-04-12,\"1,234\"\n";
    refused(read(grouped, "--time t --value v --decimals 3"), "line 2", "--decimal-mark");
}

#[test]
fn spellings_that_jiff_writes_are_read_back_from_one_column() {
    let mut rng = StdRng::seed_from_u64(1);
    for (order, numeric) in [("dmy", "%d/%m"), ("mdy", "%-m/%-d")] {
        let formats = [
            "%Y-%m-%d %H:%M:%S",
            "%Y-%m-%dT%H:%M:%S.000Z",
            "%Y%m%dT%H%M%S",
            "%Y/%-m/%-d %-H:%M:%S",
            "%d-%b-%y %T",
            "%A, %B %-d, %Y at %-I:%M:%S%P",
            "%a, %d %b %Y %T GMT",
            &format!("{numeric}/%Y %-I:%M:%S %p"),
            &format!("{numeric}/%y %T"),
        ];
        let (mut cells, mut expected) = (Vec::new(), Vec::new());
        for format in formats.iter().cycle().take(900) {
            let seconds = jiff::SignedDuration::from_secs(rng.random_range(0..3_000_000_000));
            let time = date(1970, 1, 1).at(0, 0, 0, 0) + seconds;
            cells.push(time.strftime(format).to_string());
            expected.push(time);
        }
        let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
        for flags in ["", &format!("--date-order {order}")] {
            assert_eq!(times(&cells, flags).unwrap(), expected);
        }
    }
}

#[test]
fn the_column_or_a_flag_settles_the_date_order() {
    let month = |cells: &[&str], flags| times(cells, flags).map(|times| times[0].month());
    assert_eq!(month(&["01/02/2016", "13/02/2016"], ""), Ok(2));
    assert_eq!(month(&["01/02/2016", "01/13/2016"], ""), Ok(1));
    assert_eq!(month(&["01.02.2016", "13.02.2016", "1/13/2016"], ""), Ok(2));
    assert_eq!(month(&["03/03/2016"], ""), Ok(3));
    assert_eq!(month(&["01/02/2016"], "--date-order dmy"), Ok(2));
    for cells in [
        &["01/02/2016", "2016-02-13"][..],
        &["01/02/2016", "13/02/2016", "01/13/2016"],
        &["01.02.2016", "01/13/2016"],
    ] {
        refused(month(cells, ""), "line 2", "--date-order dmy|mdy");
    }
    refused(month(&["13/02/2016"], "--date-order mdy"), "line 2", "--date-order mdy");
}

#[test]
fn offsets_become_utc() {
    let noon = date(2016, 4, 12).at(12, 0, 0, 0);
    let cells = [
        "2016-04-12T14:00+02:00",
        "2016-04-12 17:30:00 +0530",
        "4/13/2016 12:00 AM GMT+12",
        "April 12th, 2016 7:00 a.m. UTC-5",
        "1460462400",
        "1460462400000",
    ];
    assert_eq!(times(&cells, ""), Ok(vec![noon; 6]));
    refused(times(&[cells[0], "2016-04-12 13:00"], ""), "line 3", "no offset");

    assert_eq!(table::parse_time(cells[0]), Ok(noon));
    assert_eq!(table::parse_time("2016-04-12"), Ok(noon.start_of_day()));
    refused(table::parse_time("4/12/2016"), "\"4/12/2016\"", "ISO 8601");
}

#[test]
fn bad_times_are_refused() {
    for (cell, cause) in [
        ("2015-02-29", "calendar"),
        ("13/13/2016", "calendar"),
        ("16-04-12", "year in full"),
        ("2016-04-12 24:30", "time of day"),
        ("2016-04-12 13:00 PM", "time of day"),
        ("2016-04-12 13:00 CST", "offset"),
        ("2016-04-12T13:00[Europe/Paris]", "offset"),
        ("13:00", "known spelling"),
    ] {
        refused(times(&[cell], ""), "line 2", cause);
    }
}

#[test]
fn damaged_files_never_panic() {
    let mut rng = StdRng::seed_from_u64(2);
    let pieces = ["\"", ",", ";", "\n", ":", "-", "+", ".", "é", "e", "9", " ", "/", "pm"];
    let mut refusals = 0;
    for _ in 0..2000 {
        let mut file = CLEAN.as_bytes().to_vec();
        for _ in 0..rng.random_range(1..4) {
            let (at, len) = (rng.random_range(0..file.len()), rng.random_range(0..2));
            file.splice(at..at + len, pieces[rng.random_range(0..pieces.len())].bytes());
        }
        refusals += usize::from(read(file, COLUMNS).is_err());
    }
    assert!((1..2000).contains(&refusals), "{refusals}");
}

#[test]
fn decimals_display_exactly_and_as_json() {
    for (units, decimals, text) in [
        (0, 0, "0"),
        (-5, 2, "-0.05"),
        (2310, 2, "23.10"),
        (i128::MIN, 18, "-170141183460469231731.687303715884105728"),
    ] {
        assert_eq!(Decimal::new(units, decimals).to_string(), text);
        assert!(text.parse::<serde_json::Value>().unwrap().is_number());
    }
    assert_eq!(format!("{:>6}", Decimal::new(-5, 1)), "  -0.5");
}

#[test]
#[ignore = "reads data that is not shipped"]
fn shared_data_exports_give_their_known_totals() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/readings");
    let read = |name: &str, flags: &str| read_path(&folder.join(name), flags);
    let totals = |rows: &[Reading]| (rows.len(), rows.iter().flat_map(Reading::value).sum::<i64>());

    let flags = "--device Id --time ActivityHour --value StepTotal";
    let steps = read("hourlySteps_merged.csv", flags).unwrap();
    assert_eq!(totals(&steps), (22_099, 7_075_356));
    assert_eq!(BTreeSet::from_iter(steps.iter().map(Reading::time)).len(), 736);
    assert_eq!(BTreeSet::from_iter(steps.iter().map(Reading::device)).len(), 33);

    let (name, flags) = ("heartrate_seconds_excerpt.csv", "--time Time --value Value");
    refused(read(name, flags), "line 2", "--date-order dmy|mdy");
    let beats = read(name, &format!("{flags} --date-order mdy")).unwrap();
    assert_eq!(totals(&beats), (8418, 679_391));

    // The total is from Python's `decimal`.
    let flags = "--time date --value Temperature --decimals 13";
    let room = read("occupancy.csv", flags).unwrap();
    assert_eq!(totals(&room), (8143, 1_679_011_980_833_333_334));
}
