//! The example, from its command line to what it prints.

use std::fs;

use clap::Parser;
use phe_cloud::server::{Server, ServerOptions};

use crate::{Cli, Interruption, load, run};

fn share(arguments: &[&str]) -> Result<String, String> {
    let cli = Cli::try_parse_from(["share"].iter().chain(arguments));
    let cli = cli.map_err(|error| error.to_string())?;
    let printed = load(&cli).and_then(|data| run(&cli, &data, &Interruption::default()));
    printed.map_err(|error| error.to_string())
}

fn on_table(table: &str, more: &[&str]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, table).unwrap();
    let path = file.path().to_str().unwrap();
    share(&[&[path, "--time", "time", "--value", "value", "--json"], more].concat())
}

/// Compares text, since parsing the JSON would round the sums.
#[track_caller]
fn assert_sums(printed: Result<String, String>, count: u64, sum: &str) {
    let printed = printed.unwrap();
    let expected = format!(
        r#"{{"count": {count}, "owner_sum": {sum}, "recipient_sum": {sum}, "refused_after_revoke": true,"#
    );
    assert!(printed.starts_with(&expected), "{printed}");
    assert!(serde_json::from_str::<serde_json::Value>(&printed).unwrap().is_object());
}

#[test]
fn the_demonstration_needs_no_arguments() {
    let printed = share(&[]).unwrap();
    // 360 · 62, twice a triangle of 40 · 40, and 72 rounds of 0 + 2 + 4 + 1 + 3.
    assert_eq!(printed.matches("sum 26240").count(), 3, "{printed}");
    assert!(printed.contains("the cloud refused"), "{printed}");
}

#[test]
fn ranges_decimals_and_missing_values_are_exact() {
    let table = "time;value\n2024-01-03;-7,25\n1969-12-31;0,5\n2024-01-02;\n2024-01-03;1,5\n2024-01-04;1000\n";
    let folder = tempfile::tempdir().unwrap();
    let cloud = Server::start(&ServerOptions::new(folder.path().join("db"))).unwrap();
    let between = |from, to| {
        on_table(table, &["--decimals", "2", "--server", cloud.url(), "--from", from, "--to", to])
    };
    assert_sums(between("1900-01-01", "2024-01-04"), 3, "-5.25");
    assert_sums(between("2024-01-03", "2024-01-04T00:00:00.000001"), 3, "994.25");
    assert_sums(between("2024-01-03", "2024-01-03"), 0, "0.00");
    assert!(between("2024-01-04", "2024-01-03").unwrap_err().contains("is after --to"));
    assert!(on_table(table, &[]).unwrap_err().contains("--decimals"));
}

#[test]
fn sums_go_past_64_bits() {
    let table = format!("time,value\n2024-01-01,{0}\n2024-01-01,{0}\n2024-01-02,-1\n", i64::MAX);
    assert_sums(on_table(&table, &[]), 3, "18446744073709551613");
}

#[test]
#[ignore = "reads data that is not shipped"]
fn shared_data_heart_rates_have_their_known_sums() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/data/readings/heartrate_seconds_excerpt.csv"
    );
    let plain = [path, "--time", "Time", "--value", "Value", "--json"];
    assert!(share(&plain).unwrap_err().contains("--date-order"));
    let dated = [&plain[..], &["--date-order", "mdy"]].concat();
    assert_sums(share(&dated), 8418, "679391");

    let text = fs::read_to_string(path).unwrap();
    let day = text.lines().filter(|line| line.contains(",4/2/2016 "));
    let values: Vec<u64> =
        day.map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect();
    assert!(!values.is_empty());
    let printed = share(&[&dated[..], &["--from", "2016-04-02", "--to", "2016-04-03"]].concat());
    assert_sums(printed, values.len() as u64, &values.iter().sum::<u64>().to_string());
}
