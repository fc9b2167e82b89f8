//! Each scheme from setup to a checked result, at any size.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::{Duration, Instant};

use bench_inputs::random_vector;
use ec_mife::multi_client::{Authority, Epoch, MemoryLedgerStore, Policy, Round};
use ec_phe::{SecretKey, Split, Standard};
use fe_core::SetupId;
use fe_core::prelude::*;
use rand::rng;

const STEP_TIME: Duration = Duration::from_millis(400);
const MIN_CALLS: usize = 2;

pub(crate) struct Job {
    pub(crate) name: &'static str,
    pub(crate) smallest: usize,
    pub(crate) usual: usize,
    pub(crate) run: fn(usize, &mut Timings),
}

pub(crate) const JOBS: [Job; 5] = [
    Job { name: "rlwe-ipfe", smallest: 2, usual: 785, run: lattice },
    Job { name: "ec-mife", smallest: 2, usual: 1000, run: one_encryptor },
    Job { name: "many-devices", smallest: 2, usual: 1000, run: many_devices },
    Job { name: "qfe", smallest: 2, usual: 785, run: quadratic },
    Job { name: "ec-phe", smallest: 2, usual: 1000, run: additive },
];

#[derive(Default)]
pub(crate) struct Timings {
    pub(crate) steps: Vec<(&'static str, Duration)>,
}

impl Timings {
    /// Notes the best of several calls, and gives the last one's result.
    fn step<T>(&mut self, name: &'static str, mut work: impl FnMut() -> T) -> T {
        let (start, mut best, mut calls) = (Instant::now(), Duration::MAX, 0);
        loop {
            let call = Instant::now();
            let result = black_box(work());
            (best, calls) = (best.min(call.elapsed()), calls + 1);
            if calls >= MIN_CALLS && start.elapsed() >= STEP_TIME {
                self.steps.push((name, best));
                return result;
            }
        }
    }
}

/// The same steps serve both inner-product schemes.
macro_rules! inner_product {
    ($name:ident: $scheme:ident) => {
        fn $name(length: usize, timings: &mut Timings) {
            let params = $scheme::Params::new(Bounds::new(length, 4, 16).unwrap()).unwrap();
            let (x, y) = (random_vector(length, 4), random_vector(length, 16));
            let (public, master) = timings.step("setup", || params.setup(&mut rng()));
            let bytes =
                timings.step("encrypt", || public.encrypt(&x, &mut rng()).unwrap().to_bytes());
            let ciphertext = timings.step("decode", || Stored::from_bytes(&bytes).unwrap());
            let key = timings.step("key-gen", || master.key_gen(&y).unwrap());
            let result = timings.step("decrypt", || key.decrypt(&ciphertext));
            assert_eq!(result, Ok(x.iter().zip(&y).map(|(x, y)| x * y).sum()));
        }
    };
}
inner_product!(lattice: rlwe_ipfe);
inner_product!(one_encryptor: ec_mife);

fn many_devices(count: usize, timings: &mut Timings) {
    let epoch = Epoch::new(SetupId::NONE, 1, Bounds::new(count, 1000, 1).unwrap()).unwrap();
    let (roster, master, mut devices) = timings.step("setup", || epoch.setup(&mut rng()));
    let (values, round) = (random_vector(count, 1000), Round::new(&epoch, 0));
    let readings: Vec<_> = (devices.iter_mut().zip(&values))
        .map(|(device, &value)| device.encrypt_in(&round, &[value], |_| Ok::<_, Infallible>(())))
        .collect::<Result<_, _>>()
        .unwrap();
    let (authority, ledger) = Authority::new(master, Policy::new().with_min_group(2)).unwrap();
    let token = timings.step("issue a token", || {
        let store = MemoryLedgerStore::new(ledger.clone());
        authority.issue_tokens(&[(0, vec![1; count])], &store).unwrap().remove(0).unwrap()
    });
    timings.step("verify it", || token.verify(&roster).unwrap());
    let sums = timings.step("decrypt", || token.decrypt(&readings).unwrap());
    assert_eq!(sums, [values.iter().sum::<i64>()]);
}

fn quadratic(length: usize, timings: &mut Timings) {
    let params = qfe::Params::new(Bounds::new(length, 15, 15).unwrap()).unwrap();
    let (x, weights) = (random_vector(length, 15), random_vector(length, 7));
    let (input, function) = (qfe::Input::same(&x), qfe::Function::diagonal(&weights).unwrap());
    let rows: Vec<_> = (0..length.min(40)).map(|_| random_vector(length, 7)).collect();
    let projection = qfe::Projection::new(&rows).unwrap();

    let (public, master) = timings.step("setup", || params.setup(&mut rng()));
    let bytes = timings.step("encrypt", || public.encrypt(&input, &mut rng()).unwrap().to_bytes());
    let ciphertext = timings.step("decode", || qfe::Ciphertext::from_bytes(&bytes).unwrap());
    timings.step("project", || ciphertext.project(&projection).unwrap());
    let key = timings.step("key-gen", || master.key_gen(&function).unwrap());
    let result = timings.step("decrypt", || key.decrypt(&ciphertext));
    assert_eq!(result, Ok(x.iter().zip(&weights).map(|(x, weight)| x * x * weight).sum()));
}

fn additive(count: usize, timings: &mut Timings) {
    let (key, split) = (SecretKey::<Standard>::generate(&mut rng()), Split::limbs(32).unwrap());
    let values = random_vector(count, i32::MAX as u64);
    let ciphertexts =
        timings.step("encrypt", || key.encrypt_batch(&values, split, &mut rng()).unwrap());
    let results = timings.step("decrypt", || key.decrypt_batch(&ciphertexts).unwrap());
    assert!(results.into_iter().eq(values.into_iter().map(i128::from)));
}
