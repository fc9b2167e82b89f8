//! The `sensors` example, run as a process.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::common;

static EXAMPLE: LazyLock<PathBuf> = LazyLock::new(|| common::example("sensors"));

const COLUMNS: &str = "--device id --time when --value kwh";
const CLEAN: &str = "id,when,kwh
a,2016-04-12T13:00:00,0.10
b,2016-04-12T13:00:00,0.20
c,2016-04-12T13:00:00,-1.55
a,2016-04-13T01:00:00,12.00
b,2016-04-13T01:00:00,
c,2016-04-13T01:00:00,0.07
";

fn run(file: Option<&Path>, flags: &str) -> Output {
    Command::new(&*EXAMPLE).args(file).args(flags.split_whitespace()).output().unwrap()
}

fn run_on(table: &str, flags: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("meters.csv");
    fs::write(&path, table).unwrap();
    run(Some(&path), flags)
}

fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn rounds(output: Output) -> Value {
    serde_json::from_str::<Value>(&stdout(output)).unwrap()["rounds"].take()
}

#[track_caller]
fn refused(output: Output, expected: &str) {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains(expected), "{message}");
    assert_eq!((output.status.code(), message.lines().count()), (Some(2), 1));
    assert!(output.stdout.is_empty());
}

#[test]
fn the_demonstration_shows_each_sum_beside_its_plaintext() {
    let text = stdout(run(None, ""));
    let rows: Vec<Vec<&str>> = (text.lines().filter(|line| line.starts_with("2024")))
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert_eq!((rows.len(), rows[0][3]), (5, "none"));
    assert!(rows[1..].iter().all(|row| row[2] == row[3]), "{text}");
    assert_eq!(rounds(run(None, "--json"))[1]["sum"].to_string(), rows[1][2]);
}

#[test]
fn every_form_of_a_table_gives_the_clean_sums() {
    let lines = |change: &dyn Fn(usize, &str) -> String| {
        CLEAN.lines().enumerate().map(|(i, line)| change(i, line) + "\n").collect::<String>()
    };
    let forms = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ";").replace('.', ","),
        lines(&|_, line| format!("\"{}\"", line.replace(',', "\",\"").replace('.', ","))),
        CLEAN.replace('\n', "\n\n,,\n"),
        format!("Meters, April\n\n{CLEAN}"),
        CLEAN.replace("id,when,kwh", "ID,When,kWh"),
        lines(&|i, line| {
            if i == 0 { format!("\"\",{line}") } else { format!("\"{i}\",{line}") }
        }),
        lines(&|i, line| {
            if i == 0 { line.into() } else { format!("\"{i}\",{line}") }
        }),
        (CLEAN.replacen("2016-04-12T13:00:00", "04/12/2016 13:00", 1)).replacen(
            "2016-04-13T01:00:00",
            "4/13/2016 1:00:00 AM",
            2,
        ),
        CLEAN.replace("2016-04-12T", "12.04.2016 ").replace("2016-04-13T", "13.04.2016 "),
        // A row given twice is one reading, and the order of rows doesn't matter.
        CLEAN.replacen('\n', "\nc,2016-04-13T01:00:00,0.07\n", 1),
    ];
    for form in forms {
        assert_eq!(
            rounds(run_on(&form, &format!("{COLUMNS} --decimals 2 --min-group 2 --json"))),
            json!([
                {"time": "2016-04-12T13:00:00", "devices": 3, "sum": -1.25},
                {"time": "2016-04-13T01:00:00", "devices": 2, "sum": 12.07},
            ]),
            "{form}"
        );
    }
}

#[test]
fn a_refused_or_empty_round_has_a_reason() {
    let table = format!("{CLEAN}a,2016-04-14T00:00:00,\n");
    let rounds = rounds(run_on(&table, &format!("{COLUMNS} --decimals 2 --min-group 3 --json")));
    assert_eq!(rounds[0]["sum"], -1.25);
    for (round, devices, reason) in [(1, 2, "a group of 2: --min-group is 3"), (2, 0, "no device")]
    {
        assert_eq!(rounds[round].get("sum"), Some(&Value::Null));
        assert_eq!(rounds[round]["devices"], devices);
        assert!(rounds[round]["reason"].as_str().unwrap().contains(reason));
    }
    let nothing = run_on("id,when,kwh\na,2016-04-14,\n", COLUMNS);
    assert!(stdout(nothing).contains("no device reported"));
}

#[test]
fn bad_input_names_the_file_the_place_and_the_cause() {
    let flags = format!("{COLUMNS} --decimals 2");
    refused(
        run_on(&format!("{CLEAN}b,2016-04-12 13:00,0.21\n"), &flags),
        "meters.csv: line 8: device \"b\" has two different readings at 2016-04-12T13:00:00: 0.21 here, and 0.20 on line 3",
    );
    refused(run_on(CLEAN, COLUMNS), "--decimals");
    refused(run_on("id,when,kwh\na,1/2/2016,1\n", COLUMNS), "--date-order");
    refused(
        run_on(&CLEAN.replace("12.00", "9000000000000"), &flags),
        "line 5: the sizes of the readings at 2016-04-13T01:00:00",
    );
    refused(run_on(CLEAN, "--time when --value kwh"), "--device COLUMN");
    refused(run_on(CLEAN, &format!("{flags} --min-group 0")), "--min-group");
    refused(run(None, COLUMNS), "no file");
    refused(run(Some(Path::new("absent.csv")), COLUMNS), "absent.csv");

    let sparse = (0..6000).map(|i| format!("{i},{},1\n", 1_500_000_000 + i));
    refused(
        run_on(&format!("id,when,kwh\n{}", sparse.collect::<String>()), COLUMNS),
        "distinct times",
    );
}

#[test]
fn an_interval_adds_up_each_devices_readings_and_repeats_are_counted() {
    let table = "id,when,kwh,fold
a,2024-10-27 02:00:01,2,0
a,2024-10-27 02:00:01,2,1
a,2024-10-27 02:00:01,2,1
b,2024-10-27 02:29:59,10,0
b,2024-10-27 02:30:00,20,0
a,2024-10-28 00:00:00,-7,0
";
    let sums = |flags: &str, warning: &str| {
        let output = run_on(table, &format!("{COLUMNS} --min-group 1 --json {flags}"));
        assert!(String::from_utf8_lossy(&output.stderr).contains(warning), "{output:?}");
        let rounds = rounds(output);
        let each = rounds.as_array().unwrap().iter();
        each.map(|round| json!([round["time"], round["devices"], round["sum"]])).collect::<Value>()
    };
    let warning = "line 4: 1 reading repeats an earlier one; it is left out";
    assert_eq!(
        sums("--interval 30m", warning),
        json!([
            ["2024-10-27T02:00:00", 2, 14],
            ["2024-10-27T02:30:00", 1, 20],
            ["2024-10-28T00:00:00", 1, -7]
        ])
    );
    assert_eq!(
        sums("--interval 1w", warning),
        json!([["2024-10-21T00:00:00", 2, 34], ["2024-10-28T00:00:00", 1, -7]])
    );
    assert_eq!(sums("", "2 readings repeat")[0], json!(["2024-10-27T02:00:01", 1, 2]));
    for bad in ["30", "0s", "1mo"] {
        assert_eq!(run(None, &format!("--interval {bad}")).status.code(), Some(2));
    }
}

#[test]
fn clocks_that_disagree_get_a_warning_and_few_requests() {
    let rows: String = (0..3000).map(|i| format!("{i},{},1\n", 1_500_001_200 + i)).collect();
    let last: String = (0..5).map(|i| format!("{i},1600000000,{i}\n")).collect();
    let output = run_on(&format!("id,when,kwh\n{rows}{last}"), &format!("{COLUMNS} --json"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("give an --interval"));
    let report: Value = serde_json::from_str(&stdout(output)).unwrap();
    let (last, others) = report["rounds"].as_array().unwrap().split_last().unwrap();
    assert_eq!((others.len(), &last["sum"]), (3000, &json!(10)));
    assert!(others.iter().all(|round| round["reason"].as_str().unwrap().contains("a group of 1")));
    // Listing every missing device of every round would take 36 MB, in m2 and again in m5.
    let bytes: Vec<u64> = serde_json::from_value(report["message_bytes"].clone()).unwrap();
    assert!(bytes[1] < 2_000_000 && bytes[4] < 8_000_000, "{bytes:?}");
}

#[test]
fn it_works_where_no_thread_can_start() {
    let mut command = Command::new(&*EXAMPLE);
    command.arg("--json").env("RUST_MIN_STACK", (1_u64 << 60).to_string());
    assert_eq!(rounds(command.output().unwrap()), rounds(run(None, "--json")));
}

/// "4/13/2016 1:00:00 PM" or "04/12/2016 13:00", without the table reader.
fn fitbit_hour(text: &str) -> String {
    let numbers: Vec<u32> =
        text.split(['/', ' ', ':']).filter_map(|part| part.parse().ok()).collect();
    let hour = match text.rsplit(' ').next() {
        Some("AM") => numbers[3] % 12,
        Some("PM") => numbers[3] % 12 + 12,
        _ => numbers[3],
    };
    format!("{}-{:02}-{:02}T{hour:02}:00:00", numbers[2], numbers[0], numbers[1])
}

#[test]
#[ignore = "reads data that is not shipped"]
fn shared_data_fitbit_gives_all_736_sums() {
    let path = Path::new(common::ROOT).join("../shared/data/readings/hourlySteps_merged.csv");
    let mut hours = BTreeMap::<String, (u32, i64)>::new();
    for line in fs::read_to_string(&path).unwrap().lines().skip(1) {
        let cells: Vec<_> = line.split(',').collect();
        let (devices, sum) = hours.entry(fitbit_hour(cells[1])).or_default();
        *devices += 1;
        *sum += cells[2].parse::<i64>().unwrap();
    }
    assert_eq!((hours.len(), hours.values().map(|hour| hour.1).sum()), (736, 7_075_356));
    let expected = hours
        .iter()
        .map(|(time, (devices, sum))| json!({"time": time, "devices": devices, "sum": sum}));
    let flags = "--device Id --time ActivityHour --value StepTotal --json";
    assert_eq!(rounds(run(Some(&path), flags)), expected.collect::<Value>());
}
