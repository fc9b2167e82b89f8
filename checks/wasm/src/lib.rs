//! Each scheme on the golden files, which a 64-bit x86 machine wrote. `.ci/wasm` calls every export.
//!
//! A wrong answer panics. The panic's message goes to the host, and then the call traps.

#![allow(unsafe_code, reason = "exports and imports")]
#![expect(clippy::unwrap_used, reason = "a check stops at its first fault")]

use rand::SeedableRng;
use rand::rngs::StdRng;
use rlwe_ipfe::prelude::*;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn complain(text: *const u8, len: usize);
}

macro_rules! golden {
    ($name:literal) => {
        include_bytes!(concat!("../../../tests/formats/v1/", $name, ".bin")).as_slice()
    };
}

macro_rules! load {
    ($name:literal) => {
        Stored::from_bytes(golden!($name)).unwrap()
    };
}

/// Exports each function under its own name.
macro_rules! answers {
    ($(fn $name:ident($rng:pat) $body:block)*) => {$(
        // SAFETY: nothing else in the module has these names.
        #[unsafe(export_name = concat!("answer_", stringify!($name)))]
        extern "C" fn $name() {
            std::panic::set_hook(Box::new(|panic| {
                let text = panic.to_string();
                complain(text.as_ptr(), text.len());
            }));
            let $rng = &mut StdRng::seed_from_u64(1);
            $body
        }
    )*};
}

answers! {
    fn wrong_on_purpose(_) {
        let key: rlwe_ipfe::FunctionKey = load!("rlwe/function_key");
        assert_eq!(key.decrypt(&load!("rlwe/ciphertext")), Ok(9));
    }

    fn lattice(rng) {
        let master: rlwe_ipfe::MasterKey = load!("rlwe/master_key");
        let (public, key) = (master.public_key(), master.key_gen(&[2, -1]).unwrap());
        assert!(public.to_bytes() == golden!("rlwe/public_key"));
        assert!(key.to_bytes() == golden!("rlwe/function_key"));
        // Of (3, −2), (−3, 3) and (0, 1).
        assert_eq!(key.decrypt_batch(&load!("rlwe/ciphertext_batch")), Ok(vec![8, -9, -1]));
        assert_eq!(key.decrypt(&public.encrypt(&[1, 3], rng).unwrap()), Ok(-1));
    }

    fn curve(rng) {
        let master: ec_mife::MasterKey = load!("mife/adaptive_master_key");
        let (public, key) = (master.public_key(), master.key_gen(&[3, -1]).unwrap());
        assert!(public.to_bytes() == golden!("mife/adaptive_public_key"));
        // Of (5, −2).
        assert_eq!(key.decrypt(&load!("mife/adaptive_ciphertext")), Ok(17));
        assert_eq!(key.decrypt(&public.encrypt(&[-1, 7], rng).unwrap()), Ok(-10));
    }

    fn secret_weights(rng) {
        let master: fh_ipfe::MasterKey = load!("fh/padded_master_key");
        // Of (5, −2) and (−4, 4), packed.
        let records = [load!("fh/padded_ciphertext"), master.encrypt(&[1, 5], rng).unwrap()];
        for key in [load!("fh/padded_function_key"), master.key_gen(&[3, -1], rng).unwrap()] {
            assert_eq!(key.decrypt_batch(&records), Ok(vec![17, -16, -2]));
        }
    }

    fn quadratic(rng) {
        let (master, public): (qfe::MasterKey, qfe::PublicKey) =
            (load!("qfe/master_key"), load!("qfe/public_key"));
        let key = master.key_gen(&load!("qfe/function")).unwrap();
        assert!(key.to_bytes() == golden!("qfe/function_key"));
        let fresh = public.encrypt(&qfe::Input::new(&[4, 1, 2], &[-3, 2, 1]), rng).unwrap();
        for ciphertext in [load!("qfe/ciphertext_compressed"), fresh] {
            assert_eq!(key.decrypt(&ciphertext), Ok(-12 + 40 - 7 - 12 + 6));
        }
    }

    fn additive(_) {
        let key: ec_phe::SecretKey<ec_phe::Standard> = load!("phe/standard_secret_key");
        assert_eq!(key.decrypt(&load!("phe/standard_crt")), Ok(-1_234_567_890));
        let (token, friend): (ec_phe::ShareToken, ec_phe::ReceivingKey) =
            (load!("phe/share_token"), load!("phe/receiving_key"));
        let shared = token.apply(&load!("phe/sharing_crt")).unwrap();
        assert!(shared.to_bytes() == golden!("phe/reencrypted"));
        assert_eq!(friend.decrypt(&shared), Ok(-1_234_567_890));
    }

    fn cosine_login(rng) {
        use biometric::cosine::{Device, Embedding, Judgement, Proof, Verifier};

        let judge = |verifier: &Verifier, proof: &Proof| {
            match verifier.judge(&proof.hash(), &[7; 32], proof).unwrap() {
                Judgement::Valid(cosines) => Some(cosines.best()),
                Judgement::Invalid => None,
            }
        };
        let (shift, cosine) = judge(&load!("cosine/iris_verifier"), &load!("cosine/iris_proof")).unwrap();
        assert_eq!((shift, (cosine * 1e6) as i32), (4, 914_674));

        // The golden device was enrolled from this face.
        let face: Vec<_> = (0..128).map(|i| f64::from(i * i % 23 - 11)).collect();
        let device: Device = load!("cosine/face_device");
        let probe = Embedding::new(&face).unwrap().into();
        let proof = device.encrypt(&probe, 1, rng).unwrap().prove(&[7; 32]);
        assert!(judge(&load!("cosine/face_verifier"), &proof).unwrap().1 > 0.95);
    }

    fn iris_login(_) {
        use biometric::{MemoryStore, Policy, Server, Store};
        const NOW: u64 = 1_800_000_000;

        let (store, policy) = (MemoryStore::new(), Policy::new().with_max_shift(1).unwrap());
        let server = Server::new(load!("iris/server_keys"), policy, store.clone());
        server.enrol(golden!("iris/enrolment_message"), NOW).unwrap();
        let fresh = store.account("alice").unwrap();
        assert!(store.replace_account("alice", fresh.as_ref(), &load!("iris/account")).unwrap());

        let outcome = server.login("alice", golden!("iris/login"), b"connection", NOW).unwrap();
        let best = outcome.best().unwrap();
        assert!(outcome.accepted());
        assert_eq!((best.shift(), best.differing(), best.overlap()), (1, Some(64), 2048 - 256));
    }
}
