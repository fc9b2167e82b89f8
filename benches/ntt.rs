//! The transforms beside tfhe-ntt's, on the same primes and the same aligned buffer.
//!
//! tfhe-ntt uses the best instruction set that the processor has, and its inverse leaves out the
//! division by n, which ours includes.
#![expect(clippy::unwrap_used, reason = "a benchmark stops at its first fault")]

use criterion::Criterion;
use ntt::{Backend, Plan, primes_below};

#[repr(align(64))]
struct Aligned([u32; 8192]);

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for (degree, bits) in [(4096, 30), (4096, 31), (4096, 32), (8192, 32)] {
        let prime = primes_below(u32::MAX >> (32 - bits), degree).next().unwrap();
        let mut buffer = Aligned(std::array::from_fn(|i| (i * i) as u32));
        let values = &mut buffer.0[..degree];

        let mut group = criterion.benchmark_group(format!("ntt/{degree}/{bits}-bit"));
        for backend in Backend::available() {
            let plan = Plan::with_backend(degree, prime, backend).unwrap();
            group.bench_function(format!("forward/{backend}"), |b| {
                b.iter(|| plan.forward(values).unwrap());
            });
            group.bench_function(format!("inverse/{backend}"), |b| {
                b.iter(|| plan.inverse(values).unwrap());
            });
        }
        let peer = tfhe_ntt::prime32::Plan::try_new(degree, prime).unwrap();
        group.bench_function("forward/tfhe-ntt", |b| b.iter(|| peer.fwd(values)));
        group.bench_function("inverse/tfhe-ntt", |b| b.iter(|| peer.inv(values)));
    }
    criterion.final_summary();
}
