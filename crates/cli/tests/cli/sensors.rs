//! `keyhole sensors`. The example's tests cover the rest of what the two share.

use serde_json::{Value, json};

use crate::party::Party;

#[test]
fn a_column_for_each_meter_gives_each_hours_sum() {
    let mut party = Party::new();
    party.write(
        "meters.csv",
        "Date;Time;a;b\r\n13.05.2024;08:00;1,5;2\r\n13.05.2024;08:30;0,5;-200\r\n13.05.2024;09:15;4;8\r\n",
    );
    let line = "sensors meters.csv --time Date,Time --value a,b --missing -200 --min-group 2 --interval 1h";
    party.fails(2, line, &["meters.csv: line 2", "--decimals 1"]);
    let expected = json!([
        {"time": "2024-05-13T08:00:00", "devices": 2, "sum": 4.0},
        {"time": "2024-05-13T09:00:00", "devices": 2, "sum": 12.0},
    ]);
    assert_eq!(party.json(&format!("{line} --decimals 1"))["rounds"], expected);

    // No thread can start with so large a stack.
    party.set("RUST_MIN_STACK", "1152921504606846976");
    let printed: Value = party.ok(&format!("--json {line} --decimals 1")).parse().unwrap();
    assert_eq!(printed["rounds"], expected);
}
