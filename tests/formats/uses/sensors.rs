//! In round 7 devices 0, 1, 4 and 5 report (10, −1), (20, −2), (50, −5) and (60, −6).

use std::fs;

use ec_mife::multi_client::Epoch;
use ec_mife::protocol::*;
use fe_core::Stored;

use crate::harness::golden::{Constant, NOW, bytes, load};
use crate::harness::sensors::*;

fn rounds() -> Vec<RoundReadings> {
    let (_, mut pending) = analyst_asks_for_readings();
    analyst().accept_readings(&mut pending, &bytes("sensors/m5"), NOW).unwrap()
}

#[test]
fn the_analyst_and_the_owner_send_the_same_bytes() {
    for (m2, m3, request) in requests() {
        assert!(
            analyst().request_keys(request, NOW, &mut Constant).unwrap().0 == bytes(m2),
            "{m2}"
        );
        assert!(owner_answers(&bytes(m2)).unwrap() == bytes(m3), "{m3}");
    }
    assert!(analyst_asks_for_readings().0 == bytes("sensors/m4"));
}

#[test]
fn storage_keeps_a_report_and_serves_it() {
    let (epoch, directory): (Epoch, Directory) = (load("sensors/epoch"), load("sensors/directory"));
    let key = load("sensors/device_signing_key");
    let reporter = Reporter::new(key, epoch.deployment(), directory.storage().id());
    let buffer = &mut [0; Reporter::MAX_MESSAGE_LEN];
    let m1 = reporter.sign_to_slice(&load("sensors/reading"), NOW, buffer).unwrap();
    assert!(m1 == bytes("sensors/m1"));

    let database = MemoryReadingStore::new();
    assert_eq!(storage().receive(m1, NOW, &database), Ok(Received::New));
    let m5 = storage().answer(&bytes("sensors/m4"), NOW, &database).unwrap();
    let mut pending = analyst_asks_for_readings().1;
    let round = analyst().accept_readings(&mut pending, &m5, NOW).unwrap().remove(0);
    assert_eq!(round.readings()[0].to_bytes(), bytes("sensors/reading"));
    assert_eq!(round.missing(), [1, 2, 3, 4, 5]);
}

#[test]
fn a_report_is_found_in_an_old_folder() {
    let (epoch, folder) = (load::<Epoch>("sensors/epoch"), tempfile::tempdir().unwrap());
    let id: String = epoch.setup_id().as_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
    let round = folder.path().join(id).join("0/0/0/0/0/0/0/7");
    fs::create_dir_all(&round).unwrap();
    fs::write(round.join("0"), bytes("sensors/m1")).unwrap();

    let files = FileReadingStore::open(folder.path()).unwrap();
    let m5 = storage().answer(&bytes("sensors/m4"), NOW, &files).unwrap();
    let mut pending = analyst_asks_for_readings().1;
    let round = analyst().accept_readings(&mut pending, &m5, NOW).unwrap().remove(0);
    assert_eq!(round.readings()[0].to_bytes(), bytes("sensors/reading"));
}

#[test]
fn old_replies_give_their_sums() {
    let [_, standing, tokens] =
        requests().map(|(_, m3, request)| analyst_accepts_keys(&request, &bytes(m3)).unwrap());
    let [round] = &rounds()[..] else { panic!("one round has readings") };
    assert_eq!((round.number(), round.missing()), (7, &[2, 3][..]));
    assert_eq!(tokens.decrypt(round), Ok(vec![30 - 3 * 110, -3 + 3 * 11]));
    assert_eq!(standing.standing_key().unwrap().weights(), WEIGHTS);

    let refusal = CoreError::RoundGroupTooSmall { round: 8, device: 0, size: 1, minimum: 2 };
    assert_eq!(tokens.token(8).unwrap_err(), refusal.into());
}

/// The noise must never change: the same query is free, so new noise would be a free second sample.
#[test]
fn a_private_epoch_gives_the_same_noisy_token_and_the_same_refusals() {
    let (m2, m3) = (bytes("sensors/m2_noisy"), bytes("sensors/m3_noisy"));
    assert!(analyst().request_keys(noisy_request(), NOW, &mut Constant).unwrap().0 == m2);
    assert!(owner_answers_under("sensors/private_ledger", &m2).unwrap() == m3);

    let keys = analyst_accepts_keys(&noisy_request(), &m3).unwrap();
    super::same("sensors/noisy_token", keys.noisy_token(7).unwrap());
    // The exact sums are −300 and 30.
    assert_eq!(keys.decrypt(&rounds()[0]), Ok(vec![20_352, 1995]));
    assert!(matches!(keys.noisy_token(8), Err(Error::Core(CoreError::RoundGroupTooSmall { .. }))));
    assert!(matches!(keys.noisy_token(9), Err(Error::Budget(_))));
}
