//! Devices that encrypt alone, and the keys, tokens and proofs for their readings.

use ec_mife::multi_client::{Device, Epoch, Reading, Round, StandingKey, Token};
use ec_mife::prelude::*;
use ec_mife::{Error, SetupId, StoreError};
use fe_core::conformance::stored;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::fleet::{DEPLOYMENT, epoch, readings, saved};
use crate::{dot, forged, refused, seeded};

#[test]
fn keys_and_tokens_open_any_signed_weights() {
    let rng = &mut seeded(10);
    for count in [1, 2, 9, 40] {
        let (roster, master, mut devices) = epoch(1, count).setup(rng);
        for round in [0, 1, 77, u64::MAX] {
            let (x, y): (Vec<i64>, Vec<i64>) = match round {
                0 => (vec![1000; count], vec![-50; count]),
                _ => (0..count)
                    .map(|_| (rng.random_range(-1000..=1000i64), rng.random_range(-3..=3i64)))
                    .unzip(),
            };
            let mut sent = readings(&mut devices, round, &x);
            sent.retain(|reading| y[reading.device()] != 0 || reading.device() % 2 == 0);
            sent.shuffle(rng);
            let key = master.key_gen(&y).unwrap();
            assert_eq!(key.verify(&roster).and(key.token(round).verify(&roster)), Ok(()));
            assert_eq!(key.decrypt(round, &sent).unwrap(), [dot(&x, &y)]);
            assert_eq!(key.token(round).decrypt(&sent).unwrap(), [dot(&x, &y)]);
        }
    }
}

#[test]
fn each_component_has_its_own_mask_and_sum() {
    let epoch = epoch(1, 2).with_components(8).unwrap();
    let (roster, master, mut devices) = epoch.setup(&mut seeded(11));
    let sent = [
        devices[0].encrypt(3, &[5; 8], saved).unwrap(),
        devices[1]
            .encrypt_in(&Round::new(&epoch, 3), &[0, 1, 2, 3, 4, 5, 6, -1000], saved)
            .unwrap(),
    ];
    let bytes = sent[0].to_bytes();
    assert_ne!(bytes[45..77], bytes[77..109]);
    assert_eq!(devices[0].stored_len(), Device::MAX_STORED_LEN as u64);

    let key = master.key_gen(&[1, 1]).unwrap();
    let (mut sums, proof) = key.prove(3, &sent, b"").unwrap();
    assert_eq!(sums, [5, 6, 7, 8, 9, 10, 11, -995]);
    assert_eq!(stored(&key.token(3)).decrypt(&sent).unwrap(), sums);
    assert_eq!(roster.verify(&proof, 3, &sent, &[1, 1], &sums, b""), Ok(()));
    refused(roster.verify(&proof, 3, &sent, &[1, 1], &sums[..7], b""), "has 7 entries");
    sums.swap(6, 7);
    refused(roster.verify(&proof, 3, &sent, &[1, 1], &sums, b""), "doesn't verify");
}

#[test]
fn a_round_is_used_once_even_across_a_restart() {
    let mut device = epoch(1, 3).setup(&mut seeded(12)).2.remove(2);
    let mut flash = Vec::new();
    let first = device.encrypt(5, &[1], |state| state.write_to(&mut flash)).unwrap();
    for mut device in [device, Device::from_bytes(&flash).unwrap()] {
        for round in [5, 4] {
            let used = Error::RoundUsed { device: 2, round, last: 5 };
            assert_eq!(device.encrypt(round, &[2], saved), Err(StoreError::Refused(used)));
        }
        // A refusal loses neither the last reading nor the next round.
        refused(device.encrypt(6, &[1001], saved), "outside ±1000");
        refused(device.encrypt(6, &[i64::MIN], saved), "outside ±1000");
        refused(device.encrypt(6, &[1, 2], saved), "has 2 entries");
        refused(device.encrypt_in(&Round::new(&epoch(2, 3), 6), &[1], saved), "another setup");
        assert_eq!(device.resend(saved), Ok(Some(first.clone())));
        assert!(device.encrypt(6, &[2], saved).is_ok());
    }
}

#[test]
fn nothing_leaves_a_device_until_it_is_saved() {
    let (_, master, mut devices) = epoch(1, 1).setup(&mut seeded(13));
    let (device, broken) = (&mut devices[0], |_: &Device| Err("worn out"));
    assert_eq!(device.resend(saved), Ok(None));
    assert_eq!(device.encrypt(0, &[8], broken), Err(StoreError::Store("worn out")));
    assert_eq!(device.resend(broken), Err("worn out"));
    // The failed write may have reached the flash.
    refused(device.encrypt(0, &[9], saved), "has used round 0");
    let reading = device.resend(saved).unwrap().unwrap();
    assert_eq!(master.key_gen(&[1]).unwrap().decrypt(0, &[reading]).unwrap(), [8]);
}

#[test]
fn a_wrong_set_of_readings_names_the_device() {
    let rng = &mut seeded(14);
    let (_, master, mut devices) = epoch(1, 3).setup(rng);
    let (good, later) =
        (readings(&mut devices, 7, &[1, 2, 3]), readings(&mut devices, 8, &[1, 2, 3]));
    let key = master.key_gen(&[1, 1, 1]).unwrap();
    let with = |last: &Reading, expected| {
        let sent = [good[0].clone(), good[1].clone(), last.clone()];
        refused(key.decrypt(7, &sent), expected);
        refused(key.token(7).decrypt(&sent), expected);
    };
    refused(key.decrypt(7, &good[1..]), "the reading of device 0 is missing");
    with(&good[1], "the reading of device 1 is given twice");
    with(&later[2], "device 2 is from round 8, not round 7");
    let elsewhere = Epoch::new(SetupId::NONE, 1, epoch(1, 3).bounds()).unwrap();
    for other in [epoch(2, 3), epoch(1, 3).with_scale(10).unwrap(), elsewhere] {
        with(&readings(&mut other.setup(rng).2, 7, &[1, 2, 3])[2], "device 2 is for another epoch");
    }
    let changed = |reading, place: usize, byte| {
        Reading::from_bytes(&forged(reading, |body| body[place] = byte)).unwrap()
    };
    with(&changed(&good[2], 0, 3), "there is no device 3");
    // Relabelled, or made with other keys, a reading leaves a mask in the sum.
    with(&changed(&later[2], 4, 7), "not between -3000 and 3000");
    with(&readings(&mut epoch(1, 3).setup(rng).2, 7, &[1, 2, 3])[2], "not between");
}

#[test]
fn a_sum_out_of_range_is_an_error() {
    let (_, master, devices) = epoch(1, 1).setup(&mut seeded(15));
    // A dishonest device takes its secret into an epoch with a wider bound, and relabels the reading.
    let wide = Epoch::new(DEPLOYMENT, 1, Bounds::new(1, 5000, 1).unwrap()).unwrap();
    let secret = &devices[0].to_bytes()[89..153];
    let cheat =
        forged(&wide.setup(&mut seeded(16)).2[0], |body| body[57..121].copy_from_slice(secret));
    let key = master.key_gen(&[1]).unwrap();
    let mut cheat = Device::from_bytes(&cheat).unwrap();
    let mut open = |round, value| {
        let mut bytes = cheat.encrypt(round, &[value], saved).unwrap().to_bytes();
        bytes[8..24].copy_from_slice(key.setup_id().as_bytes());
        fe_core::conformance::mend_checksum(&mut bytes);
        key.decrypt(round, &[Reading::from_bytes(&bytes).unwrap()])
    };
    assert_eq!(open(0, 1000), Ok(vec![1000]));
    assert_eq!(open(1, 1001), Err(Error::NotInInterval { min: -1000, max: 1000 }));
}

#[test]
fn a_proof_for_a_wrong_value_round_or_set_fails() {
    let (x, y) = ([4, -9, 2, 6], [3, 5, 1, 0]);
    let (roster, master, mut devices) = epoch(1, 4).setup(&mut seeded(17));
    let mut twin = Device::from_bytes(&devices[2].to_bytes()).unwrap();
    let (sent, later) = (readings(&mut devices, 7, &x), readings(&mut devices, 8, &x));
    let mut replaced = sent.clone();
    replaced[2] = twin.encrypt(7, &[3], saved).unwrap();
    let key = master.key_gen(&y).unwrap();
    let ((sums, proof), token) = (key.prove(7, &sent, b"bill").unwrap(), key.token(7));
    let value = dot(&x, &y);
    assert_eq!(sums, [value]);

    let check = |round, readings: &[Reading], weights: &[i64], value| {
        [
            roster.verify(&proof, round, readings, weights, &[value], b"bill").is_ok(),
            token.verify_result(&roster, round, readings, weights, &[value]).is_ok(),
        ]
    };
    assert_eq!(check(7, &sent, &y, value), [true; 2]);
    assert_eq!(check(7, &sent, &y, value + 1), [false; 2]);
    assert_eq!(check(8, &sent, &y, value), [false; 2]);
    assert_eq!(check(8, &later, &y, value), [false; 2]);
    assert_eq!(check(7, &replaced, &y, value), [false; 2]);
    assert_eq!(check(7, &sent[1..], &y, value), [false; 2]);
    assert_eq!(check(7, &sent, &[3, 5, 1, 1], value + 6), [false; 2]);
    // A token is made before the readings, so it can't bind one that doesn't count.
    assert_eq!(check(7, &sent[..3], &y, value), [false, true]);
    refused(roster.verify(&proof, 7, &sent, &y, &sums, b"other"), "doesn't verify");
}

#[test]
fn a_false_key_or_token_fails_its_check() {
    let (roster, master, _) = epoch(1, 2).setup(&mut seeded(18));
    let key = master.key_gen(&[1, 1]).unwrap();
    // The secret, then a weight.
    for place in [85, 149] {
        let false_key = StandingKey::from_bytes(&forged(&key, |body| body[place] ^= 2)).unwrap();
        refused(false_key.verify(&roster), "the key doesn't verify");
        refused(false_key.token(0).verify(&roster), "the token doesn't verify");
    }
    let next = key.token(1).to_bytes();
    let other_round = forged(&key.token(0), |body| body[85] = 1);
    let other_mask = forged(&key.token(0), |body| body[109..141].copy_from_slice(&next[141..173]));
    for bytes in [other_round, other_mask] {
        refused(Token::from_bytes(&bytes).unwrap().verify(&roster), "the token doesn't verify");
    }
    refused(key.token(0).verify(&epoch(1, 2).setup(&mut seeded(19)).0), "another setup");
}

#[test]
fn every_object_survives_its_bytes() {
    let epoch = stored(&epoch(1, 2).with_scale(100).unwrap());
    let (roster, master, devices) = epoch.setup(&mut seeded(20));
    let mut devices: Vec<_> = devices.iter().map(stored).collect();
    let sent: Vec<_> = readings(&mut devices, 4, &[30, -4]).iter().map(stored).collect();
    assert_eq!(stored(&devices[1]).last_round(), Some(4));
    let token = stored(&stored(&stored(&master).key_gen(&[2, 1]).unwrap()).token(4));
    let token: Token = serde_json::from_str(&serde_json::to_string(&token).unwrap()).unwrap();
    assert_eq!(token.verify_result(&stored(&roster), 4, &sent, &[2, 1], &[56]), Ok(()));
}

#[test]
fn an_epoch_has_limits() {
    let too_many = Bounds::new(Epoch::MAX_DEVICES + 1, 1, 1).unwrap();
    refused(Epoch::new(DEPLOYMENT, 0, too_many), "number of devices");
    refused(epoch(1, 1).with_components(0), "components");
    refused(epoch(1, 1).with_components(9), "components");
    refused(epoch(1, 1).with_scale(0), "scale");
}
