//! Derived parameters and security estimates, against figures worked out apart from this code.
#![cfg(test)]

use rlwe_ipfe::prelude::*;
use rlwe_ipfe::{Params, Preset};

fn derive(length: usize, max_input: u64, max_weight: u64) -> Result<Params, rlwe_ipfe::Error> {
    Params::new(Bounds::new(length, max_input, max_weight)?)
}

fn widths(params: &Params) -> Vec<u32> {
    params.primes().iter().map(|p| p.ilog2() + 1).collect()
}

#[test]
fn the_iris_set_is_as_designed() {
    let params = derive(2048, 1, 1).unwrap();
    let [sigma_1, sigma_2, sigma_3] = params.deviations();
    assert_eq!((params.degree(), widths(&params)), (4096, vec![27; 3]));
    assert_eq!((sigma_1.round(), (sigma_2 / 1e9).round()), (1052.0, 27.0));
    assert!((sigma_3 / sigma_2 - 2f64.sqrt()).abs() < 1e-5);
    assert!(params.security().classical_bits().abs_diff(158) <= 1, "{params:?}");
    // 40 bits of ct₀, and 32 of each slot.
    assert_eq!(params.ciphertext_len(17), 62 + 4096 * 5 + 2048 * 17 * 4);
}

#[test]
fn larger_bounds_and_levels_take_a_larger_ring() {
    let params = derive(100, 1000, 100).unwrap();
    assert_eq!((params.degree(), params.primes().len()), (8192, 4));
    assert!(widths(&derive(100, 1_000_000, 1000).unwrap()).iter().sum::<u32>() > 128);
    let strong = Params::with_security(Bounds::new(2048, 1, 1).unwrap(), 192).unwrap();
    assert_eq!(strong.degree(), 8192);
}

/// The expected bits are the lattice estimator's. Ours are rounded down, so some are one less.
#[test]
fn the_presets_have_the_estimators_security_and_the_papers_moduli() {
    let expected = [(71, 65, 66), (131, 119, 86), (271, 246, 101), (138, 125, 83), (337, 306, 85)];
    for (&preset, (classical, quantum, modulus_bits)) in Preset::ALL.iter().zip(expected) {
        let params = Params::preset(preset);
        let security = params.security();
        println!("{preset:?}: {} / {}", security.classical_bits(), security.quantum_bits());
        assert!(security.classical_bits().abs_diff(classical) <= 1, "{params:?}");
        assert!(security.quantum_bits().abs_diff(quantum) <= 1, "{params:?}");
        let q: u128 = params.primes().iter().map(|&p| u128::from(p)).product();
        assert_eq!(q.ilog2() + 1, modulus_bits);
    }
}

#[test]
fn bounds_that_nothing_serves_name_the_cause() {
    for (length, max_input, max_weight, cause) in [
        (1 << 24, 1, 1, "public key would be too large"),
        (1, 1 << 61, 1, "noise would pass 63 bits"),
        (1, 1, 1 << 61, "function key would pass 63 bits"),
        (1, 1, 1 << 52, "values would pass 120 bits"),
    ] {
        let error = derive(length, max_input, max_weight).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let error = Params::with_security(Bounds::new(1, 1, 1).unwrap(), 80).unwrap_err();
    assert_eq!(error.to_string(), "the security level is 80, but must be from 128 to 512");
}
