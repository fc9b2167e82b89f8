//! Each mistake exits with 2 and one line, and changes nothing.

use serde_json::json;

use super::site::*;
use crate::party::Party;

#[test]
fn keys_are_private_and_never_overwritten_by_mistake() {
    let (party, new) = (Party::new(), "user new alice --keys a.keys --card a.card");
    party.fails(2, "user new alice --keys same --card same", &["same", "another name"]);
    party.fails(2, "user new alice --keys a.keys --card absent/a.card", &["absent"]);
    party.fails(2, &new.replace("alice", &"a".repeat(256)), &["the length of a name", "256"]);
    let first = party.json(new);
    party.fails(2, new, &["a.keys", "--replace"]);
    party.fails(2, "user new alice --keys b.keys --card a.card", &["a.card", "--replace"]);
    assert_eq!(party.json("user card --keys a.keys --card old.card"), first);
    let second = party.json(&format!("{new} --replace"));
    assert_ne!(second["id"], first["id"]);

    party.ok("directory new --secret secret --operator public");
    party.fails(2, "directory new --secret secret --operator other", &["secret", "--replace"]);
    for (arguments, words) in [
        ("a.card old.card --secret secret --out d", ["old.card: a.card", "\"alice\""]),
        ("a.keys --secret secret --out d", ["a.keys", "key file"]),
        ("a.card --secret public --out d", ["public", "verifying key"]),
        ("a.card --secret secret --out secret --replace", ["secret", "another name"]),
        ("a.card --secret secret --out d --days 0", ["--days", "0"]),
    ] {
        party.fails(2, &format!("directory sign {arguments}"), &words);
    }
    assert_eq!(
        party.json("directory sign a.card --secret secret --out d")["users"],
        json!([second])
    );
    #[cfg(unix)]
    for secret in ["a.keys", "secret"] {
        let mode = std::os::unix::fs::MetadataExt::mode(&party.path(secret).metadata().unwrap());
        assert_eq!(mode & 0o077, 0, "{secret}");
    }
}

#[test]
fn a_wrong_file_or_name_is_named() {
    let (site, [alice]) = Site::with_users(["alice"]);
    alice.write("pulse.csv", export(0..10));
    alice.ok(UPLOAD);
    alice.ok("directory new --secret other.secret --operator other.public");
    alice.write("cut", &alice.read("own.keys")[..200]);
    for (line, words) in [
        ("cloud list --keys alice.card", ["alice.card", "user's card"]),
        ("cloud list --keys cut", ["cut:", "cut short"]),
        ("cloud list --directory pulse.csv", ["pulse.csv", "not a Keyhole"]),
        ("cloud list --operator other.public", ["users:", "other.public"]),
        ("cloud list --server-ca pulse.csv", ["pulse.csv", "no PEM certificate"]),
        ("cloud list --server cloud", ["\"cloud\"", "URL"]),
        ("cloud list --server u:hunter2@cloud", ["error: \"cloud\"", "URL"]),
        ("cloud sum puls", ["own.keys", "\"puls\""]),
        ("cloud sum pulse --owner alic", ["users", "\"alic\""]),
        ("cloud grant pulse bob", ["users", "\"bob\""]),
        ("cloud revoke pulse bob", ["users", "\"bob\""]),
        ("cloud grant pulse alice --aggregates", ["\"pulse\"", "no --buckets"]),
        ("cloud delete pulse --from 2024-05-07 --to 2024-05-06", ["--from", "after --to"]),
        ("cloud delete pulse --to yesterday", ["--to", "yesterday"]),
        ("cloud rekey pulse --epoch 1", ["the epoch", "1"]),
        ("user new alice --keys own.keys --card c --replace", ["own.keys", "keys of streams"]),
    ] {
        alice.fails(2, line, &words);
    }
    site.operator.fails(2, "cloud list", &["--server", "--keys"]);
    assert_eq!(sum(&alice, ""), expected(0..10));
}

#[test]
fn a_bad_table_makes_no_stream_and_adds_nothing() {
    let (_site, [alice]) = Site::with_users(["alice"]);
    let refuse = |row: &str, flags: &str, words: &[&str]| {
        alice.write("pulse.csv", export(0..20) + row);
        alice.fails(2, &format!("{UPLOAD} {flags}"), words);
    };
    refuse("7,2024-05-06 01:00,fast\n", "", &["pulse.csv: line 6", "fast"]);
    refuse("7,2024-05-06 01:00,61.5\n", "", &["pulse.csv: line 6", "--decimals"]);
    refuse("7,2024-05-06 01:00,61,5\n", "", &["pulse.csv: line 6"]);
    refuse("7,2024-05-06 01:00,40000\n", "--bits 16", &["pulse.csv: line 6", "±32768"]);
    refuse("", "--buckets 1month", &["--buckets", "1h"]);
    assert_eq!(alice.json("cloud list"), json!({"streams": []}));

    alice.write("pulse.csv", export(0..10));
    alice.ok(UPLOAD);
    refuse("7,2024-05-06 01:00,3000000000\n", "", &["pulse.csv: line 6", "32 bits"]);
    refuse("", "--buckets 1h", &["no --buckets"]);
    refuse("", "--decimals 1", &["--decimals 0"]);
    refuse("", "--bits 16", &["--bits 32"]);
    assert_eq!(sum(&alice, ""), expected(0..10));
}
