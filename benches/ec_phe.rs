//! Tables 2 and 3 of Shafagh, Hithnawi, Burkhalter, Fischli and Duquennoy's paper, and sums of a
//! thousand values. Every decryption is checked.
#![expect(clippy::unwrap_used, reason = "a benchmark stops at its first fault")]

use std::time::Duration;

use criterion::Criterion;
use ec_phe::{Ciphertext, Mode, ReceivingKey, SecretKey, Sharing, Split, Standard, Stored};
use rand::{RngExt, rng};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(30)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    table_2::<Standard>(&mut criterion, "standard");
    table_2::<Sharing>(&mut criterion, "sharing");
    table_2_shared(&mut criterion);
    table_3(&mut criterion);
    criterion.final_summary();
}

fn random_value(split: Split) -> i64 {
    rng().random::<i64>() >> (64 - split.bits())
}

/// The paper's values have 32 bits, in two parts.
fn table_2<M: Mode>(criterion: &mut Criterion, mode: &str) {
    let (split, key) = (Split::limbs(32).unwrap(), SecretKey::<M>::generate(&mut rng()));
    let (value, public) = (random_value(split), key.public_key());
    let ciphertext = key.encrypt(value, split, &mut rng()).unwrap();
    let (bytes, token) = (ciphertext.to_bytes(), key.rekey_token(&SecretKey::generate(&mut rng())));

    let mut group = criterion.benchmark_group(format!("ec-phe/table-2/{mode}"));
    group.bench_function("encrypt", |b| b.iter(|| key.encrypt(value, split, &mut rng()).unwrap()));
    group.bench_function("encrypt-public", |b| {
        b.iter(|| public.encrypt(value, split, &mut rng()).unwrap())
    });
    group.bench_function("decrypt", |b| {
        b.iter(|| assert_eq!(key.decrypt(&ciphertext), Ok(value.into())))
    });
    group.bench_function("add", |b| b.iter(|| ciphertext.checked_add(&ciphertext).unwrap()));
    group.bench_function("decode-and-add", |b| {
        b.iter(|| ciphertext.checked_add(&Ciphertext::from_bytes(&bytes).unwrap()).unwrap());
    });
    group.bench_function("re-key", |b| b.iter(|| token.apply(&ciphertext).unwrap()));
    for split in [32, 64].map(|bits| Split::limbs(bits).unwrap()) {
        let values: Vec<i64> = (0..1000).map(|_| random_value(split)).collect();
        let terms = key.encrypt_batch(&values, split, &mut rng()).unwrap();
        let sum = terms.into_iter().reduce(|a, b| a.checked_add(&b).unwrap()).unwrap();
        let total = values.into_iter().map(i128::from).sum();
        group.bench_function(format!("decrypt-sum-of-1000/{}-bit", split.bits()), |b| {
            b.iter(|| assert_eq!(key.decrypt(&sum), Ok(total)));
        });
    }
}

fn table_2_shared(criterion: &mut Criterion) {
    let (owner, friend) =
        (SecretKey::<Sharing>::generate(&mut rng()), ReceivingKey::generate(&mut rng()));
    let (split, token) = (Split::limbs(32).unwrap(), owner.share_token(&friend.recipient()));
    let value = random_value(split);
    let ciphertext = owner.encrypt(value, split, &mut rng()).unwrap();
    let shared = token.apply(&ciphertext).unwrap();

    let mut group = criterion.benchmark_group("ec-phe/table-2/shared");
    group.bench_function("re-encrypt", |b| b.iter(|| token.apply(&ciphertext).unwrap()));
    group.bench_function("add", |b| b.iter(|| shared.checked_add(&shared).unwrap()));
    group.bench_function("decrypt", |b| {
        b.iter(|| assert_eq!(friend.decrypt(&shared), Ok(value.into())))
    });
}

/// As in the paper, the moduli leave no room for sums.
fn table_3(criterion: &mut Criterion) {
    let key = SecretKey::<Standard>::generate(&mut rng());
    for (bits, parts) in
        [32, 64].into_iter().flat_map(|bits| (2..=5).map(move |parts| (bits, parts)))
    {
        let split = Split::crt(bits, parts, 1).unwrap();
        let value = random_value(split);
        let ciphertext = key.encrypt(value, split, &mut rng()).unwrap();
        let mut group =
            criterion.benchmark_group(format!("ec-phe/table-3/{bits}-bit/{parts}-congruences"));
        group.bench_function("encrypt", |b| {
            b.iter(|| key.encrypt(value, split, &mut rng()).unwrap())
        });
        group.bench_function("decrypt", |b| {
            b.iter(|| assert_eq!(key.decrypt(&ciphertext), Ok(value.into())))
        });
    }
}
