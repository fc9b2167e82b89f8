//! No kind lacks a golden or a row in the manual, and no golden lacks a decoder.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use fe_core::Kind;

use crate::harness::message::Message;
use crate::harness::object::Object;
use crate::harness::objects::*;
use crate::harness::{aggregation, frame, iris, sensors};

/// The high bytes of phe-cloud's and login-service's codes. Most of those kinds are private, so each
/// crate makes this check on them itself.
const SERVICES: [u16; 2] = [0x08, 0x0a];

fn objects() -> impl Iterator<Item = &'static Object> {
    const ALL: &[&[Object]] = &[
        LATTICE,
        ENVELOPES,
        IRIS,
        &[IRIS_ENROLMENT],
        COSINE,
        TABLES,
        QUADRATIC,
        HIDING,
        ADDITIVE,
        AGGREGATION,
        ONE_ENCRYPTOR,
        SENSORS,
        VECTORS,
    ];
    ALL.iter().copied().flatten()
}

fn messages() -> impl Iterator<Item = Message> {
    [iris::light_messages(), iris::heavy_messages(), sensors::messages(), aggregation::messages()]
        .into_iter()
        .flatten()
}

fn registered() -> impl Iterator<Item = Kind> {
    // A code with no name prints as its number.
    (0..=u16::MAX).map(Kind::from_code).filter(|kind| !kind.to_string().contains("0x"))
}

#[test]
fn every_kind_has_a_golden() {
    let mut pinned: HashSet<_> = objects().map(|object| frame::kind(&object.bytes())).collect();
    for message in messages() {
        pinned.extend([frame::kind(&message.bytes), message.envelope.route().kind()]);
    }
    let registered: HashSet<_> =
        registered().filter(|kind| !SERVICES.contains(&(kind.code() >> 8))).collect();
    let unmatched: Vec<_> = registered.symmetric_difference(&pinned).collect();
    assert!(unmatched.is_empty(), "{unmatched:?}");
}

/// A row's first cell lists codes and ranges, such as "0x0309, 0x0311 to 0x0315".
#[test]
fn every_kind_is_in_the_manual_once() {
    let code = |text: &str| u16::from_str_radix(text.trim().trim_start_matches("0x"), 16).unwrap();
    let rows = include_str!("../../docs/format.md").lines().filter(|row| row.starts_with("| 0x0"));
    let mut listed: Vec<u16> = rows
        .flat_map(|row| row.split('|').nth(1).unwrap().split(','))
        .map(|range| range.split_once(" to ").unwrap_or((range, range)))
        .flat_map(|(first, last)| code(first)..=code(last))
        .collect();
    listed.sort_unstable();
    assert_eq!(
        listed.into_iter().map(Kind::from_code).collect::<Vec<_>>(),
        Vec::from_iter(registered())
    );
}

#[test]
fn every_golden_is_in_a_table() {
    let mut files = BTreeSet::new();
    for folder in fs::read_dir(crate::GOLDENS).unwrap().map(Result::unwrap) {
        for file in fs::read_dir(folder.path()).unwrap().map(Result::unwrap) {
            if let Some(stem) = file.file_name().to_str().unwrap().strip_suffix(".bin") {
                files.insert(format!("{}/{stem}", folder.file_name().display()));
            }
        }
    }
    for name in objects().map(|object| object.name).chain(messages().map(|message| message.name)) {
        files.remove(name);
    }
    assert!(files.is_empty(), "{files:?}");
}
