//! Tables in the forms that are easiest to misread, through the `share` and `sensors` examples.
//! `tables/README.md` explains the cases.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::common::{self, ROOT};

#[test]
fn every_case_holds() {
    let folder = format!("{ROOT}/tests/tables");
    let cases = fs::read(format!("{folder}/cases.json")).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&cases).unwrap();
    let examples = HashMap::from(["share", "sensors"].map(|name| (name, common::example(name))));
    assert!(!cases.is_empty());
    for case in cases {
        let mut words = case["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let mut command = Command::new(&examples[words.next().unwrap()]);
        command.arg(case["file"].as_str().unwrap()).args(words).arg("--json");
        let output = command.current_dir(&folder).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();

        if let Some(error) = case["error"].as_str() {
            assert_eq!(
                (output.status.code(), said.lines().count()),
                (Some(2), 1),
                "{case}: {said}"
            );
            assert!(said.contains(error) && output.stdout.is_empty(), "{case}: {said}");
            continue;
        }
        assert!(output.status.success(), "{case}: {said}");
        match case["warning"].as_str() {
            Some(warning) => assert!(said.contains(warning), "{case}: {said}"),
            None => assert_eq!(said, "", "{case}"),
        }
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        for (name, expected) in case["fields"].as_object().into_iter().flatten() {
            assert_eq!(report[name].as_f64(), expected.as_f64(), "{case}: {report}");
        }
        if let Some(expected) = case["sums"].as_array() {
            let sums =
                report["rounds"].as_array().unwrap().iter().map(|round| round["sum"].as_f64());
            assert!(sums.eq(expected.iter().map(Value::as_f64)), "{case}: {report}");
        }
    }
}
