//! Grants to users and to groups.

use serde_json::json;

use super::site::*;

#[test]
fn a_reader_gets_the_exact_sum_until_the_owner_revokes() {
    let (_site, [alice, bob, carol]) = Site::with_users(["alice", "bob", "carol"]);
    alice.write("pulse.csv", export(0..240));
    assert_eq!(alice.json(UPLOAD)["added"], 48);
    bob.fails(4, "cloud sum pulse --owner alice", &["no grant", "\"pulse\""]);

    alice.ok("cloud grant pulse bob");
    let (count, total) = expected(0..240);
    assert_eq!(bob.json("cloud sum pulse --owner alice"), json!({"count": count, "sum": total}));
    let hour = "--from 2024-05-06T01:00 --to 2024-05-06T02:00";
    assert_eq!(sum(&bob, &format!("--owner alice {hour}")), expected(60..120));
    assert_eq!(sum(&alice, hour), expected(60..120));
    assert_eq!(sum(&alice, "--owner alice"), expected(0..240));
    carol.fails(4, "cloud readings pulse --owner alice --out taken.csv", &["no grant"]);

    assert_eq!(alice.json("cloud revoke pulse bob")["revoked"], 1);
    for query in ["sum", "readings"] {
        bob.fails(4, &format!("cloud {query} pulse --owner alice --json"), &["revoked"]);
    }
    assert_eq!(alice.json("cloud revoke pulse bob")["revoked"], 0);
    assert_eq!(alice.json("cloud rekey pulse")["rekeyed"], 2);
    assert_eq!(sum(&alice, ""), expected(0..240));
}

#[test]
fn a_grant_opens_only_its_range_or_its_closed_buckets() {
    let (_site, [alice, bob, carol]) = Site::with_users(["alice", "bob", "carol"]);
    alice.write("pulse.csv", export(0..190));
    alice.ok(&format!("{UPLOAD} --buckets 1h --bits 16"));
    let inside = ["--from 2024-05-06T01:30:00", "1h from 2024-05-06T01:00:00"];
    alice.fails(2, "cloud grant pulse bob --from 2024-05-06T01:30", &inside);
    alice.ok("cloud grant pulse bob --from 2024-05-06T01:00 --to 2024-05-06T02:00");
    assert_eq!(sum(&bob, "--owner alice"), expected(60..120));
    assert_eq!(bob.json("cloud sum pulse --owner alice")["to"], "2024-05-06T02:00:00");
    for outside in ["--from 2024-05-06", "--from 2024-05-07", "--to 2024-05-07"] {
        bob.fails(4, &format!("cloud sum pulse --owner alice {outside}"), &["no grant"]);
    }

    alice.ok("cloud grant pulse carol --aggregates");
    assert_eq!(sum(&carol, "--owner alice"), (0, 0));
    // The fourth hour has only two readings.
    assert_eq!(alice.json("cloud close pulse --from 2024-05-06 --to 2024-05-07")["closed"], 3);
    assert_eq!(sum(&carol, "--owner alice"), expected(0..180));
    let buckets = carol.ok("cloud buckets pulse --owner alice --from 2024-05-06T02:00");
    assert_eq!(
        buckets,
        format!("start,count,sum\n2024-05-06T02:00:00,12,{}\n", expected(120..180).1)
    );
    assert_eq!(alice.json("cloud buckets pulse")["buckets"][1]["sum"], expected(60..120).1);
    carol.fails(4, "cloud readings pulse --owner alice", &["the readings of"]);

    let listed = &alice.json("cloud list")["streams"][0];
    assert_eq!((&listed["count"], &listed["buckets"]), (&json!(38), &json!("1h")));
    assert_eq!(listed["grants"][0]["user"], "bob");
    assert_eq!(carol.json("cloud list --owner alice")["streams"][0]["access"], "aggregates");
}

#[test]
fn a_group_reads_while_its_members_come_and_go() {
    let (_site, [alice, bob, carol, dave]) = Site::with_users(["alice", "bob", "carol", "dave"]);
    bob.ok("cloud group create runners");
    bob.fails(2, "cloud group add runners carol carl", &["users", "\"carl\""]);
    carol.fails(4, "cloud group members walkers --initiator bob", &["no such group"]);
    assert_eq!(bob.json("cloud group add runners dave")["members"], json!(["bob", "dave"]));
    dave.fails(4, "cloud group add runners carol --initiator bob", &["only the initiator"]);
    bob.ok("cloud group add runners carol");
    alice.write("pulse.csv", export(0..30));
    alice.ok(UPLOAD);
    alice.ok("cloud grant pulse runners --group --initiator bob");
    assert_eq!(sum(&carol, "--owner alice"), expected(0..30));
    assert!(alice.run("cloud revoke pulse carol").stderr.contains("may still read"));

    bob.ok("cloud group remove runners carol");
    carol.fails(4, "cloud sum pulse --owner alice", &["no grant"]);
    alice.write("pulse.csv", export(0..60));
    alice.fails(2, &format!("{UPLOAD} --copy"), &["own.keys", "original"]);
    alice.ok(UPLOAD);
    assert_eq!(sum(&dave, "--owner alice"), expected(0..60));
    assert_eq!(dave.json("cloud group leave runners --initiator bob")["members"], json!(["bob"]));
    dave.fails(4, "cloud sum pulse --owner alice", &["no grant"]);
    assert_eq!(sum(&bob, "--owner alice"), expected(0..60));
    alice.ok("cloud group follow");
    assert_eq!(alice.json("cloud list")["streams"][0]["epochs"], 3);
    assert_eq!(alice.json("cloud revoke pulse runners --group --initiator bob")["revoked"], 1);
    bob.fails(4, "cloud sum pulse --owner alice", &["no grant"]);
}
