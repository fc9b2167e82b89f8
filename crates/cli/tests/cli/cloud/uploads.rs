//! Exports that repeat, grow and change.

use std::path::Path;

use serde_json::json;

use super::site::*;

#[test]
fn an_export_adds_only_its_new_rows() {
    let (_site, [alice]) = Site::with_users(["alice"]);
    let upload = |rows: &str| {
        alice.write("pulse.csv", format!("Time,Value\n{}", rows.replace('@', "2024-05-06 10:0")));
        alice.json(UPLOAD)
    };
    let first = "@0,60\n@1,61\n@1,61\n@2,NA\n@3,63\n";
    let counts = json!({"added": 4, "present": 0, "deleted": 0, "missing": 1, "repeated": 1});
    assert_eq!(upload(first), counts);
    assert_eq!(upload(first)["added"], 0);
    assert!(alice.run(UPLOAD).stderr.contains("line 4: 1 reading repeats an earlier one"));
    // Newest first, with a gap filled in, and two more readings at the last time.
    assert_eq!(upload("@4,70\n@3,63\n@3,64\n@3,63\n@2,62\n@1,61\n@1,61\n@0,60\n")["added"], 4);
    assert_eq!(upload(first)["added"], 0);
    assert_eq!(sum(&alice, ""), (8, 504));

    alice.write("pulse.csv", "Time,Value\n2024-05-06 10:05,1\n2024-05-06 10:04,75\n");
    alice.fails(
        2,
        UPLOAD,
        &["pulse.csv: line 3", "2024-05-06T10:04:00", "--replace", "--keep-both"],
    );
    assert_eq!(alice.json(&format!("{UPLOAD} --replace"))["deleted"], 1);
    assert_eq!(sum(&alice, ""), (9, 510));
    alice.write("pulse.csv", "Time,Value\n2024-05-06 10:04,70\n");
    alice.ok(&format!("{UPLOAD} --keep-both"));
    assert_eq!(alice.json("cloud delete pulse --from 2024-05-06T10:04")["deleted"], 3);
    assert_eq!(sum(&alice, ""), (7, 434));
    alice.ok("cloud delete pulse");
    assert_eq!(alice.json("cloud list"), json!({"streams": []}));
}

#[test]
fn a_stream_keeps_its_decimals_for_owner_and_reader() {
    let (_site, [alice, bob]) = Site::with_users(["alice", "bob"]);
    // A float would round this sum.
    alice.write("pulse.csv", "Time;Value\n2024-05-06;-0,25\n2024-05-07;900719925474099,37\n");
    alice.ok(&format!("{UPLOAD} --decimals 2"));
    alice.write("pulse.csv", "Time,Value\n2024-05-08T12:00:00.5+02:00,3\n");
    alice.ok(UPLOAD);
    alice.ok("cloud grant pulse bob");
    let csv = "time,value\n2024-05-06T00:00:00,-0.25\n2024-05-07T00:00:00,900719925474099.37\n\
        2024-05-08T10:00:00.5,3.00\n";
    for user in [&alice, &bob] {
        let object = user.ok("cloud sum pulse --owner alice --json");
        assert_eq!(object, "{\"count\": 3, \"sum\": 900719925474102.12}\n");
        assert_eq!(user.ok("cloud readings pulse --owner alice"), csv);
    }
    let object = bob.json("cloud readings pulse --owner alice --to 2024-05-07");
    assert_eq!(
        object,
        json!({"readings": [{"time": "2024-05-06T00:00:00", "value": -0.25}], "count": 1})
    );

    alice.fails(2, "cloud readings pulse --out pulse.csv", &["pulse.csv", "--replace"]);
    alice.fails(2, "cloud readings pulse --out own.keys --replace", &["own.keys", "another name"]);
    assert_eq!(alice.json("cloud readings pulse --out pulse.csv --replace")["count"], 3);
    assert_eq!(alice.json(UPLOAD)["present"], 3);
}

#[test]
#[ignore = "reads data that is not shipped"]
fn shared_data_has_its_known_total() {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/readings");
    let (_site, [alice, bob]) = Site::with_users(["alice", "bob"]);
    alice.write("pulse.csv", std::fs::read(shared.join("heartrate_seconds_excerpt.csv")).unwrap());
    for added in [8418, 0] {
        assert_eq!(alice.json(&format!("{UPLOAD} --date-order mdy --bits 16"))["added"], added);
    }
    alice.ok("cloud grant pulse bob");
    assert_eq!(sum(&bob, "--owner alice"), (8418, 679_391));
    // They come in two windows.
    let readings = alice.json("cloud readings pulse");
    let values = readings["readings"].as_array().unwrap().iter().map(|it| it["value"].as_i64());
    assert_eq!(values.sum::<Option<i64>>(), Some(679_391));
}
