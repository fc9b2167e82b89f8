//! The `inner_product` example, run as a process.

use std::process::Command;

use serde_json::Value;

use crate::common;

#[test]
fn both_schemes_give_the_plaintext_score() {
    let example = common::example("inner_product");
    let run = |arguments: &[&str]| {
        let output = Command::new(&example).args(arguments).output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let report: Value = serde_json::from_str(&run(&["--json"])).unwrap();
    let floats = |name: &str| serde_json::from_value::<Vec<f64>>(report[name].clone()).unwrap();
    let expected: f64 = floats("x").iter().zip(floats("y")).map(|(x, y)| x * y).sum();
    for (index, name) in ["rlwe-ipfe", "ec-mife"].into_iter().enumerate() {
        let scheme = &report["schemes"][index];
        assert_eq!(scheme["scheme"], name);
        assert!((scheme["result"].as_f64().unwrap() - expected).abs() < 1e-9);
    }
    assert_eq!(run(&[]).matches(&format!("{expected:.3}")).count(), 3);
}
