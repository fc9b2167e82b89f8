//! Tables 6 and 8 of Adhikary and Karmakar's paper, at each number of threads up to the machine's.
//!
//! The paper's ciphertext has room for n vectors, so Table 6 is timed with one vector and with n.
#![expect(clippy::unwrap_used, reason = "a benchmark stops at its first fault")]

use std::cell::LazyCell;
use std::num::NonZero;
use std::time::Duration;

use bench_inputs::random_vector;
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode};
use rlwe_ipfe::prelude::*;
use rlwe_ipfe::{Params, Preset};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    for preset in [Preset::Standard, Preset::High] {
        let mut group = criterion.benchmark_group(format!("table-6/{preset:?}"));
        table_6(group.sampling_mode(SamplingMode::Flat), &Params::preset(preset));
    }
    for preset in [Preset::BiometricStandard, Preset::BiometricHigh] {
        let mut group = criterion.benchmark_group(format!("table-8/{preset:?}"));
        table_8(group.sampling_mode(SamplingMode::Flat), &Params::preset(preset));
    }
    criterion.final_summary();
}

fn table_6(group: &mut Group<'_>, params: &Params) {
    let (bounds, rng) = (params.bounds(), rand::rng);
    let (public, master) = params.setup(&mut rng());
    let weights = random_vector(bounds.length(), bounds.max_weight());
    let key = master.key_gen(&weights).unwrap();

    at_each_thread_count(group, "setup", || params.setup(&mut rng()));
    at_each_thread_count(group, "key-gen", || master.key_gen(&weights).unwrap());
    for slots in [1, params.degree()] {
        let inputs: Vec<_> =
            (0..slots).map(|_| random_vector(bounds.length(), bounds.max_input())).collect();
        let encrypt = || public.encrypt_batch(&inputs, &mut rng()).unwrap();
        at_each_thread_count(group, &format!("encrypt-{slots}"), encrypt);
        let ciphertext = encrypt();
        at_each_thread_count(group, &format!("decrypt-{slots}"), || {
            key.decrypt_batch(&ciphertext).unwrap()
        });
    }
}

/// The paper's protocol does each step twice, once for the code and once for the mask.
fn table_8(group: &mut Group<'_>, params: &Params) {
    let (entries, rng) = (random_vector(params.bounds().length(), 1), rand::rng);
    let setup = || [(); 2].map(|()| params.setup(&mut rng()));
    let pairs = setup();
    let key_gen = || pairs.each_ref().map(|(_, master)| master.key_gen(&entries).unwrap());
    let encrypt =
        || pairs.each_ref().map(|(public, _)| public.encrypt(&entries, &mut rng()).unwrap());
    let (keys, ciphertexts) = (key_gen(), encrypt());

    at_each_thread_count(group, "setup", setup);
    at_each_thread_count(group, "key-gen", key_gen);
    at_each_thread_count(group, "encrypt", encrypt);
    at_each_thread_count(group, "decrypt", || {
        [0, 1].map(|i| keys[i].decrypt(&ciphertexts[i]).unwrap())
    });
}

/// Times `work` in pools of 1, 2, 4… threads, and of as many as the machine has.
fn at_each_thread_count<T>(group: &mut Group<'_>, name: &str, work: impl Fn() -> T + Sync) {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    for threads in (0..).map(|bits| 1 << bits).take_while(|&count| count < cores).chain([cores]) {
        let pool =
            LazyCell::new(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        group.bench_function(BenchmarkId::new(name, format!("{threads}-threads")), |bencher| {
            // The clock runs inside the pool, so that entering it is not timed.
            bencher.iter_custom(|iterations| {
                pool.install(|| {
                    let start = std::time::Instant::now();
                    (0..iterations).for_each(|_| drop(std::hint::black_box(work())));
                    start.elapsed()
                })
            });
        });
    }
}
