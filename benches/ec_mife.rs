//! Each operation of `ec-mife`, from 2 to 100,000 inputs. The throughput counts inputs, so where it
//! levels off the time grows linearly.
#![expect(clippy::unwrap_used, reason = "a benchmark stops at its first fault")]

use std::cell::LazyCell;
use std::convert::Infallible;
use std::hint::black_box;
use std::sync::Once;
use std::time::Duration;

use bench_inputs::random_vector;
use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use curve25519_dalek::{RistrettoPoint, Scalar};
use ec_mife::multi_client::{Authority, Device, Epoch, MemoryLedgerStore, Policy, Round};
use ec_mife::prelude::*;
use ec_mife::protocol::{Id, Reporter, SigningKey};
use ec_mife::{Ciphertext, Mode, Params, SetupId};
use rand::rng;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

const LENGTHS: [usize; 6] = [2, 10, 100, 1_000, 10_000, 100_000];
const MAX_INPUT: u64 = 65_535;
const MAX_WEIGHT: u64 = 100;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for mode in [Some(Mode::Adaptive), Some(Mode::Selective), None] {
        let name = mode.map_or("multi-client".into(), |mode| format!("{mode:?}").to_lowercase());
        let mut group = criterion.benchmark_group(format!("ec-mife/{name}"));
        group.sampling_mode(SamplingMode::Flat);
        for length in LENGTHS {
            group.throughput(Throughput::Elements(length as u64));
            let bounds = Bounds::new(length, MAX_INPUT, MAX_WEIGHT).unwrap();
            match mode {
                Some(mode) => one_encryptor(&mut group, Params::with_mode(bounds, mode).unwrap()),
                None => many_devices(&mut group, Epoch::new(SetupId::NONE, 1, bounds).unwrap()),
            }
        }
    }
    one_device(&mut criterion.benchmark_group("ec-mife/device"));
    criterion.final_summary();
}

fn time<T>(group: &mut Group<'_>, name: &str, length: usize, mut work: impl FnMut() -> T) {
    let first = Once::new();
    group.bench_function(BenchmarkId::new(name, length), |b| {
        // What is made lazily is made here, and only for the cases that a filter lets through.
        first.call_once(|| drop(work()));
        b.iter(&mut work);
    });
}

fn saved(_: &Device) -> Result<(), Infallible> {
    Ok(())
}

fn one_encryptor(group: &mut Group<'_>, params: Params) {
    let n = params.bounds().length();
    let (x, y) = (random_vector(n, MAX_INPUT), random_vector(n, MAX_WEIGHT));
    let (sum, product) = (x.iter().sum(), x.iter().zip(&y).map(|(x, y)| x * y).sum());
    let master = params.master_key(&mut rng());
    let public = LazyCell::new(|| master.public_key());
    let ciphertext = LazyCell::new(|| public.encrypt(&x, &mut rng()).unwrap());
    let sum_key = LazyCell::new(|| master.key_gen(&vec![1; n]).unwrap());
    let key = LazyCell::new(|| master.key_gen(&y).unwrap());

    time(group, "setup", n, || params.setup(&mut rng()));
    time(group, "encrypt-to-bytes", n, || public.encrypt(&x, &mut rng()).unwrap().to_bytes());
    time(group, "key-gen", n, || master.key_gen(&y).unwrap());
    time(group, "decrypt-sum", n, || assert_eq!(sum_key.decrypt(&ciphertext), Ok(sum)));
    // The rest differs between the modes by one point.
    if params.mode() == Mode::Adaptive {
        let bytes = LazyCell::new(|| ciphertext.to_bytes());
        let proof = LazyCell::new(|| key.prove(&public, &ciphertext, b"").unwrap().1);
        time(group, "decode", n, || Ciphertext::from_bytes(&bytes).unwrap());
        time(group, "decrypt-weighted", n, || assert_eq!(key.decrypt(&ciphertext), Ok(product)));
        time(group, "verify", n, || public.verify(&proof, &ciphertext, &y, product, b"").unwrap());
    }
}

fn many_devices(group: &mut Group<'_>, epoch: Epoch) {
    let n = epoch.devices();
    let (x, request) = (random_vector(n, MAX_INPUT), [(0, vec![1; n])]);
    let world = LazyCell::new(|| {
        let (roster, master, mut devices) = epoch.setup(&mut rng());
        let round = Round::new(&epoch, 0);
        let readings: Vec<_> = (devices.iter_mut().zip(&x))
            .map(|(device, &value)| device.encrypt_in(&round, &[value], saved).unwrap())
            .collect();
        let (authority, ledger) = Authority::new(master, Policy::new().with_min_group(2)).unwrap();
        (roster, readings, authority, ledger)
    });
    let issue = || {
        let store = MemoryLedgerStore::new(world.3.clone());
        world.2.issue_tokens(&request, &store).unwrap().remove(0).unwrap()
    };
    let (token, sum) = (LazyCell::new(issue), x.iter().sum::<i64>());

    time(group, "setup", n, || epoch.setup(&mut rng()));
    time(group, "issue-token", n, issue);
    time(group, "verify-token", n, || token.verify(&world.0).unwrap());
    time(group, "decrypt-sum", n, || assert_eq!(token.decrypt(&world.1).unwrap(), [sum]));
}

fn one_device(group: &mut Group<'_>) {
    let epoch = Epoch::new(SetupId::NONE, 1, Bounds::new(1, MAX_INPUT, 1).unwrap()).unwrap();
    let device = || epoch.setup(&mut rng()).2.remove(0);
    group.bench_function("encrypt", |b| {
        b.iter_batched_ref(
            device,
            |device| device.encrypt(0, &[1234], saved).unwrap(),
            BatchSize::SmallInput,
        );
    });

    let reading = device().encrypt(0, &[1234], saved).unwrap();
    let reporter =
        Reporter::new(SigningKey::generate(&mut rng()), SetupId::NONE, Id::from_name("storage"));
    let mut buffer = [0; Reporter::MAX_MESSAGE_LEN];
    group.bench_function("sign", |b| {
        b.iter(|| reporter.sign_to_slice(&reading, 0, &mut buffer).unwrap().len())
    });

    let scalar = Scalar::from(3u8).invert();
    let point = RistrettoPoint::mul_base(&scalar);
    group.bench_function("dalek-multiply", |b| b.iter(|| black_box(point) * scalar));
}
