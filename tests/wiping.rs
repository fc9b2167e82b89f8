//! Secret keys leave no copy in freed memory, as an allocator that looks sees it. The stack and the
//! registers are beyond this test.
#![cfg(test)]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};

use fe_core::prelude::*;
use rand::SeedableRng;
use rand::rngs::StdRng;
use zeroize::Zeroizing;

/// Eight bytes of the secret, or zero when nothing is sought.
static SOUGHT: AtomicU64 = AtomicU64::new(0);
static COPIES: AtomicUsize = AtomicUsize::new(0);

struct Watcher;

// SAFETY: the system's allocator does the work, and gets the same arguments.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises pass on. Zeroing clears what an earlier owner left.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let sought = SOUGHT.load(SeqCst);
        if sought != 0 {
            // SAFETY: the block is still allocated, and a volatile read takes padding as it finds it.
            let word = |at| unsafe { block.add(at).cast::<[u8; 8]>().read_volatile() };
            let places = 0..layout.size().saturating_sub(7);
            COPIES.fetch_add(places.filter(|&at| word(at) == sought.to_ne_bytes()).count(), SeqCst);
        }
        // SAFETY: the caller's promises pass on.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

fn copies_freed(secret: &[u8], work: impl FnOnce()) -> usize {
    SOUGHT.store(u64::from_ne_bytes(*secret.first_chunk().unwrap()), SeqCst);
    work();
    SOUGHT.store(0, SeqCst);
    COPIES.swap(0, SeqCst)
}

/// Loads a key from `bytes`, uses it, clones it, stores it and drops it.
fn life_of<K: Stored + Clone>(bytes: &[u8], work: impl FnOnce(&K)) {
    let key = black_box(K::from_bytes(bytes).unwrap());
    work(&key);
    assert!(*Zeroizing::new(black_box(key.clone()).to_bytes()) == bytes);
}

/// One test, because the allocator is shared.
#[test]
fn keys_are_wiped() {
    let (bounds, rng) = (Bounds::new(3, 5, 5).unwrap(), &mut StdRng::seed_from_u64(1));
    assert_eq!(copies_freed(b"control!", || drop(black_box(b"control!".to_vec()))), 1);

    let (public, master) = rlwe_ipfe::Params::new(bounds).unwrap().setup(rng);
    let (ciphertext, bytes) = (public.encrypt(&[1, 2, 3], rng).unwrap(), master.to_bytes());
    let seed = &bytes[bytes.len() - 48..];
    let use_master = |key: &rlwe_ipfe::MasterKey| drop((key.public_key(), key.key_gen(&[1; 3])));
    assert_eq!(copies_freed(seed, || life_of(&bytes, use_master)), 0);

    let bytes = master.key_gen(&[1; 3]).unwrap().to_bytes();
    let use_key = |key: &rlwe_ipfe::FunctionKey| assert_eq!(key.decrypt(&ciphertext), Ok(6));
    assert_eq!(copies_freed(&bytes[100..], || life_of(&bytes, use_key)), 0);

    secret_weights(rng);

    let (public, master) = qfe::Params::new(bounds).unwrap().setup(rng);
    let ciphertext = public.encrypt(&qfe::Input::same(&[1, 2, 3]), rng).unwrap();
    let bytes = master.key_gen(&qfe::Function::dense(&[[1; 3]; 3]).unwrap()).unwrap().to_bytes();
    let use_key = |key: &qfe::FunctionKey| assert_eq!(key.decrypt(&ciphertext), Ok(36));
    for stored in bytes[40..].as_chunks().0.iter().take(2) {
        // In memory a point is in Montgomery's form.
        let point = bls_ops::G2Affine::from_compressed(stored).unwrap();
        let limb = point.as_ref().x.fp[0].l[1].to_ne_bytes();
        assert_eq!(copies_freed(&limb, || drop(black_box(vec![point]))), 1);
        assert_eq!(copies_freed(&limb, || life_of(&bytes, use_key)), 0);
    }

    let (bytes, sum) = (master.to_bytes(), qfe::Projection::new(&[[1; 3]]).unwrap());
    let (w, seed) = bytes[bytes.len() - 80..].split_first_chunk().unwrap();
    let w = bls_ops::Scalar::from_bytes_le(w).unwrap();
    // So is a scalar, which is kept times 2^256.
    let limbs = (0..256).fold(w, |w, _| w + w).to_bytes_le();
    let square = qfe::Function::diagonal(&[1]).unwrap();
    let use_master = |key: &qfe::MasterKey| drop(key.project(&sum).unwrap().key_gen(&square));
    assert_eq!(copies_freed(&limbs, || drop(black_box(vec![w]))), 1);
    for secret in [&limbs[..], seed] {
        assert_eq!(copies_freed(secret, || life_of(&bytes, use_master)), 0);
    }

    the_cosine_login_is_wiped();
}

fn the_cosine_login_is_wiped() {
    use biometric::cosine::{Capture, Device, Embedding, Threshold, Verifier, enrol};

    let face = [Capture::from(Embedding::new(&[1.0; 128]).unwrap())];
    let life = || {
        let rng = &mut StdRng::seed_from_u64(1);
        let (device, verifier) = enrol(&face[0].modality(), Threshold::IRIS, &face, rng).unwrap();
        let stored = [device.to_bytes(), verifier.to_bytes()].map(Zeroizing::new);
        let device = Device::from_bytes(&stored[0]).unwrap();
        let prover = device.encrypt(&face[0], 1, rng).unwrap();
        let (hash, proof) = (prover.hash(), prover.prove(&[7; 32]));
        life_of(&stored[1], |verifier: &Verifier| drop(verifier.judge(&hash, &[7; 32], &proof)));
        stored
    };
    let [device, verifier] = life();
    // The server's seed, and the device's key, one of its pairs and its share.
    for secret in [&verifier[verifier.len() - 48..], &device[50..], &device[500..], &device[2100..]]
    {
        assert_eq!(copies_freed(secret, || drop(black_box(life()))), 0);
    }
}

/// `fh-ipfe`'s seed, its weights and its keys' points.
fn secret_weights(rng: &mut StdRng) {
    const WEIGHT: i64 = 0x0123_4567_89ab;
    let bounds = Bounds::new(3, 1, 1 << 41).unwrap();
    // Padded, so that a key has enough points to be paired in lanes, and few enough to be prepared.
    let params = fh_ipfe::Params::new(bounds).unwrap().with_mode(fh_ipfe::Mode::Padded);
    let master = fh_ipfe::MasterKey::generate(params, rng);
    let (bytes, weight) = (master.to_bytes(), bls_ops::signed_scalar(WEIGHT));
    let montgomery = (0..256).fold(weight, |w, _| w + w).to_bytes_le();
    for secret in [&bytes[bytes.len() - 48..], &WEIGHT.to_ne_bytes(), &montgomery] {
        let use_master = |key: &fh_ipfe::MasterKey| drop(key.key_gen(&[0, WEIGHT, 0], rng));
        assert_eq!(copies_freed(secret, || life_of(&bytes, use_master)), 0);
    }

    let records = [(); 2].map(|()| master.encrypt(&[1, 0, 0], rng).unwrap());
    let bytes = master.key_gen(&[4, 0, 0], rng).unwrap().to_bytes();
    let last = bytes[..bytes.len() - 16].last_chunk().unwrap();
    let limb = bls_ops::G2Affine::from_compressed(last).unwrap().as_ref().x.fp[0].l[1];
    let use_key = |key: &fh_ipfe::FunctionKey| {
        assert_eq!(key.decrypt(&records[0]), Ok(4));
        assert_eq!(key.decrypt_batch(&records), Ok(vec![4, 4]));
    };
    assert_eq!(copies_freed(&limb.to_ne_bytes(), || life_of(&bytes, use_key)), 0);
}
