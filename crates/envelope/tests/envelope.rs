//! Signing, opening and sealing, through the public API.

#![cfg(test)]

use envelope::*;
use fe_core::conformance::{forge, mend_checksum, stored};
use fe_core::stored::Kind;
use fe_core::{FormatError, SetupId, Stored};
use rand::SeedableRng;
use rand::rngs::StdRng;

const KIND: Kind = Kind::application(1);
const DEPLOYMENT: SetupId = SetupId::new([1; 16]);
const ALICE: Id = Id::new([2; 16]);
const BOB: Id = Id::new([3; 16]);
const ROUTE: Route = Route::new(KIND, DEPLOYMENT, ALICE, BOB);
const WINDOW: Freshness = Freshness::new(60, 5);

fn keys(seed: u64) -> (SigningKey, UnsealingKey, StdRng) {
    let mut rng = StdRng::seed_from_u64(seed);
    (SigningKey::generate(&mut rng), UnsealingKey::generate(&mut rng), rng)
}

/// Signs `body` at `time`, and opens it at `now`.
fn deliver(body: &[u8], time: u64, now: u64, seen: &mut MemoryReplayStore) -> Result<(), Error> {
    let (key, ..) = keys(1);
    let message = key.sign(ROUTE, time, body)?;
    match message.open(ROUTE, &key.verifying_key(), WINDOW, now, seen) {
        Ok(opened) => assert_eq!((opened.body(), opened.time()), (body, time)),
        Err(StoreError::Refused(error)) => return Err(error),
        Err(other) => panic!("{other}"),
    }
    Ok(())
}

#[test]
fn both_ways_of_signing_give_the_same_bytes() {
    let (key, ..) = keys(1);
    let mut buffer = [0; OVERHEAD + 5];
    let bytes = key.sign_to_slice(ROUTE, 7, b"hello", &mut buffer).unwrap();
    assert_eq!(bytes, key.sign(ROUTE, 7, b"hello").unwrap().to_bytes());
    assert_eq!(bytes.len(), 158 + 5);

    let small = FormatError::BufferTooSmall { needed: 164, available: 163 };
    assert_eq!(key.sign_to_slice(ROUTE, 7, b"hello!", &mut buffer), Err(Error::Core(small.into())));
    let huge = key.sign(ROUTE, 7, vec![0; MAX_BODY_LEN + 1]).unwrap_err();
    assert!(huge.to_string().contains("67108865"), "{huge}");
}

#[test]
fn each_part_of_the_route_and_the_key_is_checked() {
    let (key, ..) = keys(1);
    let message = key.sign(ROUTE, 7, b"hello").unwrap();
    let refusal = |kind, deployment, sender, recipient| {
        let route = Route::new(kind, deployment, sender, recipient);
        message.verify_archived(route, &key.verifying_key()).unwrap_err()
    };
    assert!(matches!(
        refusal(Kind::application(2), DEPLOYMENT, ALICE, BOB),
        Error::WrongKind { .. }
    ));
    assert_eq!(refusal(KIND, SetupId::NONE, ALICE, BOB), Error::WrongDeployment);
    assert!(matches!(refusal(KIND, DEPLOYMENT, BOB, BOB), Error::WrongSender { .. }));
    assert!(matches!(refusal(KIND, DEPLOYMENT, ALICE, ALICE), Error::WrongRecipient { .. }));
    let stranger = keys(2).0.verifying_key();
    assert_eq!(message.verify_archived(ROUTE, &stranger).unwrap_err(), Error::BadSignature);
}

#[test]
fn the_signature_covers_every_bit() {
    let (key, ..) = keys(1);
    let bytes = key.sign(ROUTE, 7, b"hello").unwrap().to_bytes();
    for bit in 0..8 * (bytes.len() - 16) {
        let mut changed = bytes.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        mend_checksum(&mut changed);
        // The route is taken from the message, so that only the signature can refuse it.
        if let Ok(message) = Envelope::from_bytes(&changed) {
            let result = message.verify_archived(message.route(), &key.verifying_key());
            assert_eq!(result.unwrap_err(), Error::BadSignature, "bit {bit}");
        }
    }
}

#[test]
fn the_window_includes_both_ends() {
    let at = |time, now| deliver(b"", time, now, &mut MemoryReplayStore::new(1));
    assert_eq!(at(100, 160), Ok(()));
    assert_eq!(at(100, 161), Err(Error::Expired { age: 61, limit: 60 }));
    assert_eq!(at(100, 95), Ok(()));
    assert_eq!(at(100, 94), Err(Error::FromTheFuture { ahead: 6, limit: 5 }));
    assert_eq!(at(u64::MAX, u64::MAX), Ok(()));
}

#[test]
fn a_full_store_refuses_and_evicts_nothing_live() {
    let seen = &mut MemoryReplayStore::new(2);
    assert_eq!(deliver(b"a", 100, 100, seen), Ok(()));
    assert_eq!(deliver(b"b", 110, 110, seen), Ok(()));
    assert_eq!(deliver(b"c", 160, 160, seen), Err(Error::ReplayStoreFull));
    assert_eq!(deliver(b"a", 100, 160, seen), Err(Error::Replayed));
    assert_eq!(deliver(b"c", 160, 161, seen), Ok(()));
    assert_eq!(deliver(b"b", 110, 161, seen), Err(Error::Replayed));
    // The clock steps back to when the dropped message was fresh.
    assert_eq!(deliver(b"a", 100, 150, seen), Err(Error::Replayed));
}

#[test]
fn a_failed_store_accepts_nothing_and_a_forgery_never_reaches_it() {
    struct Broken;
    impl ReplayStore for Broken {
        type Error = &'static str;
        fn record(&mut self, entry: ReplayEntry, _: u64) -> Result<Recorded, Self::Error> {
            assert_eq!((entry.sender(), entry.keep_until()), (ALICE, 67));
            Err("disk full")
        }
    }
    let (key, ..) = keys(1);
    let message = key.sign(ROUTE, 7, b"hello").unwrap();
    let open = |key: &SigningKey| {
        message.open(ROUTE, &key.verifying_key(), WINDOW, 7, &mut Broken).unwrap_err()
    };
    assert_eq!(open(&key), StoreError::Store("disk full"));
    assert_eq!(open(&keys(2).0), StoreError::Refused(Error::BadSignature));
}

#[test]
fn a_seal_opens_only_with_its_key_header_and_associated_data() {
    let (key, recipient, mut rng) = keys(1);
    let secret = b"the secret body";
    let message =
        key.seal(ROUTE, 7, secret, &recipient.sealing_key(), b"request", &mut rng).unwrap();
    let bytes = message.to_bytes();
    assert_eq!(bytes.len(), OVERHEAD + SEAL_OVERHEAD + secret.len());
    assert!(!bytes.windows(secret.len()).any(|run| run == secret));

    let verified = message.verify_archived(ROUTE, &key.verifying_key()).unwrap();
    assert_eq!(*verified.unseal(&recipient, b"request").unwrap(), secret);
    assert_eq!(verified.unseal(&recipient, b"another"), Err(Error::BadSeal));
    assert_eq!(verified.unseal(&keys(2).1, b"request"), Err(Error::BadSeal));

    let signed_anew = |route, time, body: &[u8]| {
        let copy = key.sign(route, time, body).unwrap();
        copy.verify_archived(route, &key.verifying_key())?.unseal(&recipient, b"request")
    };
    let sealed = verified.body();
    assert!(signed_anew(ROUTE, 7, sealed).is_ok());
    assert_eq!(signed_anew(ROUTE, 8, sealed), Err(Error::BadSeal));
    assert_eq!(signed_anew(Route::new(KIND, DEPLOYMENT, BOB, BOB), 7, sealed), Err(Error::BadSeal));
    for len in [0, 1119, 1120, 1135, 1136, sealed.len() - 1] {
        assert_eq!(signed_anew(ROUTE, 7, &sealed[..len]), Err(Error::BadSeal));
    }
}

#[test]
fn keys_and_envelopes_are_stored() {
    let (key, recipient, mut rng) = keys(1);
    let sealing = stored(&recipient.sealing_key());
    let message = stored(&stored(&key).seal(ROUTE, 7, b"", &sealing, b"", &mut rng).unwrap());
    let verified = message.verify_archived(ROUTE, &stored(&key.verifying_key())).unwrap();
    assert!(verified.unseal(&stored(&recipient), b"").unwrap().is_empty());

    let json = serde_json::to_string(&message).unwrap();
    assert_eq!(serde_json::from_str::<Envelope>(&json).unwrap(), message);
    assert_eq!(format!("{key:?} {recipient:?}"), "SigningKey { .. } UnsealingKey { .. }");
}

#[test]
fn a_weak_verifying_key_is_refused() {
    let mut bytes = keys(1).0.verifying_key().to_bytes();
    bytes[32..64].fill(0);
    bytes[32] = 1; // the identity
    mend_checksum(&mut bytes);
    let error = VerifyingKey::from_bytes(&bytes).unwrap_err();
    assert!(error.to_string().contains("large order"), "{error}");
}

#[test]
fn the_curve_half_of_a_sealing_key_is_a_canonical_point_of_prime_order() {
    let key = keys(1).1.sealing_key();
    let with = |u: [u8; 32]| forge(&key, 32 + 1184, &u);
    let bytes = |first, middle, last| {
        let mut u = [middle; 32];
        (u[0], u[31]) = (first, last);
        u
    };
    assert!(with(bytes(9, 0, 0)).is_ok(), "the base point");
    for (u, fault) in [
        (bytes(9, 0, 0x80), "the top bit"),
        (bytes(0xed + 9, 0xff, 0x7f), "the base point plus p"),
        (bytes(0, 0, 0), "order 2"),
        (bytes(1, 0, 0), "order 4"),
        (bytes(2, 0, 0), "the twist"),
        (bytes(4, 0, 0), "outside the subgroup"),
    ] {
        assert!(with(u).is_err(), "{fault}");
    }
}

#[test]
fn an_id_parses_as_it_prints() {
    let id = Id::new(std::array::from_fn(|i| 17 * i as u8));
    assert_eq!("00112233445566778899AABBccddeeff".parse(), Ok(id));
    let text = id.to_string();
    assert_eq!(text.parse(), Ok(id));
    for bad in
        ["", &text[1..], &format!("{text}0"), &text.replacen('0', "+", 1), &text.replace('f', "g")]
    {
        let error = bad.parse::<Id>().unwrap_err().to_string();
        assert!(error.contains("32 hexadecimal digits"), "{error}");
    }
}
