//! Damaged and forged bytes, for every object, message and reader of files in the tables.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fe_core::Stored;
use rayon::prelude::*;

use crate::changes::{self, Change};
use crate::harness::message::Message;
use crate::harness::object::Object;
use crate::harness::readers::Reader;
use crate::harness::{aggregation, frame, golden, iris, meter, objects, readers, sensors};

/// The meter sees one thread, so that thread must do rayon's work too.
fn on_one_thread(work: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work);
}

/// Says which change made `check` panic.
fn each(name: &str, bytes: &[u8], changes: Vec<Change>, check: impl Fn(&[u8])) {
    for change in changes {
        let result = catch_unwind(AssertUnwindSafe(|| check(&change.of(bytes))));
        assert!(result.is_ok(), "{name}, after {change:?}");
    }
}

fn attack_objects(objects: &[Object]) {
    on_one_thread(|| {
        for object @ &Object { name, tries, .. } in objects {
            let bytes = object.bytes();
            assert!(object.accepts(&bytes), "{name}");
            each(name, &bytes, changes::damage(&bytes, 4 * tries), |damaged| {
                assert!(!object.accepts(damaged));
            });

            let (kind, contents) = (frame::kind(&bytes), frame::contents(&bytes));
            assert!(frame::around(kind, &contents) == bytes, "{name}");
            each(name, &contents, changes::forgeries(&contents, tries), |forged| {
                let accepted = object.accepts(&frame::around(kind, forged));
                assert!(!accepted || forged.len() == contents.len());
            });
            each(name, &contents, changes::counts(&contents, tries), |forged| {
                object.reserved_by_a_short_stream(&frame::around(kind, forged));
            });
        }
    });
}

fn attack_messages(messages: Vec<Message>) {
    on_one_thread(|| {
        for message @ &Message { name, tries, ref bytes, .. } in &messages {
            each(name, bytes, changes::damage(bytes, tries), |damaged| {
                assert!(!message.accepts(damaged));
            });

            // A stranger can mend the frame, but not the signature.
            let (kind, contents) = (frame::kind(bytes), frame::contents(bytes));
            assert!(message.accepts(&frame::around(kind, &contents)), "{name}");
            each(name, &contents, changes::forgeries(&contents, tries), |forged| {
                assert!(!message.accepts(&frame::around(kind, forged)));
            });

            // The sender can sign anything, which reaches the decoder of the body.
            let body = message.body();
            assert!(message.accepts(&message.with_body(&body)), "{name}");
            let resized = vec![Change::Cut { len: body.len() - 1 }, Change::Extend { len: 1 }];
            each(name, &body, resized, |body| assert!(!message.accepts(&message.with_body(body))));
            each(name, &body, changes::forgeries(&body, tries), |body| {
                message.accepts(&message.with_body(body));
            });
        }
    });
}

#[test]
fn lattice_objects() {
    attack_objects(objects::LATTICE);
}

#[test]
fn vector_objects() {
    attack_objects(objects::VECTORS);
}

#[test]
fn envelopes() {
    attack_objects(objects::ENVELOPES);
}

#[test]
fn iris_objects() {
    attack_objects(objects::IRIS);
    attack_objects(&[objects::IRIS_ENROLMENT]);
}

#[test]
fn iris_messages() {
    attack_messages(iris::light_messages());
}

#[test]
fn iris_messages_with_lattice_keys() {
    attack_messages(iris::heavy_messages());
}

#[test]
fn cosine_objects() {
    attack_objects(objects::COSINE);
}

#[test]
fn tables() {
    attack_objects(objects::TABLES);
}

#[test]
fn quadratic_objects() {
    attack_objects(objects::QUADRATIC);
}

#[test]
fn hiding_objects() {
    attack_objects(objects::HIDING);
}

#[test]
fn additive_objects() {
    attack_objects(objects::ADDITIVE);
}

#[test]
fn aggregation_objects_and_messages() {
    attack_objects(objects::AGGREGATION);
    attack_messages(aggregation::messages());
}

#[test]
fn sum_objects() {
    attack_objects(objects::ONE_ENCRYPTOR);
    attack_objects(objects::SENSORS);
}

#[test]
fn sensor_messages() {
    attack_messages(sensors::messages());
}

/// Most of these formats have no checksum, so a changed file may well be another valid one.
#[test]
fn users_files() {
    on_one_thread(|| {
        for reader @ Reader { name, file, .. } in &readers::all() {
            assert!(reader.accepts(file), "{name}");
            each(name, file, changes::forgeries(file, 100), |forged| {
                reader.accepts(forged);
            });
        }
    });
}

/// Sampling can miss the one count that is both allowed and too large for the bytes.
#[test]
fn the_largest_allowed_count_reserves_nothing() {
    let projection = qfe::Projection::new(&[[1, -2, 3], [0, 30, -6]]).unwrap();
    let (classes, devices) = (16 + 16 + projection.body_len() as usize, 16 + 16 + 8);
    for (object, place, old, count) in [
        (Object::new::<qfe::classifier::ClassifierKey>("qfe/classifier_key"), classes, 2, 1024),
        (Object::new::<ec_mife::multi_client::Ledger>("sensors/ledger"), devices, 6, 1 << 17),
    ] {
        let (kind, contents) = (frame::kind(&object.bytes()), frame::contents(&object.bytes()));
        assert_eq!(contents[place..][..4], [old, 0, 0, 0]);
        let forged = Change::Count { place, count }.of(&contents);
        assert!(!object.accepts(&frame::around(kind, &forged)));
    }
}

#[test]
#[should_panic(expected = "bytes of input took")]
fn a_decoder_that_takes_more_than_its_allowance_is_caught() {
    let object = Object::new::<rlwe_ipfe::Params>("rlwe/params");
    // Parameters that no other test holds, so their tables are built here.
    let bounds = fe_core::Bounds::new(11, 12, 13).unwrap();
    let bytes = rlwe_ipfe::Params::with_security(bounds, 300).unwrap().to_bytes();
    object.accepts(&bytes);
}

#[test]
fn the_meter_sees_rayon() {
    on_one_thread(|| {
        let blocks = || (0..8).into_par_iter().map(|_| vec![0u8; 1 << 20]).collect::<Vec<_>>();
        assert!(meter::peak(blocks).1 >= 8 << 20);
    });
}

/// The ciphertext's buffer is large enough to be mapped on Linux.
#[test]
#[cfg(any(not(target_os = "linux"), all(target_env = "gnu", target_pointer_width = "64")))]
fn the_meter_sees_a_mapped_buffer() {
    let longer = Change::Count { place: frame::HEADER_LEN + 4, count: 1 << 20 };
    let bytes = longer.of(&golden::bytes("rlwe/ciphertext_batch"));
    let object = Object::new::<rlwe_ipfe::Ciphertext>("rlwe/ciphertext_batch");
    assert!(object.reserved_by_a_short_stream(&bytes) >= 12 << 20);
}
