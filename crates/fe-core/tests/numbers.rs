//! Bounds and the fixed-point encoder.
#![cfg(test)]

use fe_core::{Bounds, Error, FixedPoint, check_entries};

#[test]
fn impossible_bounds_name_the_cause() {
    for (length, x, y, message) in [
        (0, 1, 1, "the length is 0"),
        (usize::MAX, 1, 1, "the length is"),
        (1, 0, 1, "the bound on x is 0"),
        (1, 1, u64::MAX, "the bound on y is"),
        (4, 1 << 30, 1 << 30, "below 2^62"),
        (1 << 20, 1 << 60, 1 << 60, "below 2^62"),
    ] {
        let error = Bounds::new(length, x, y).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert_eq!(Bounds::new(3, 1 << 30, 1 << 30).unwrap().max_result(), 3 << 60);
}

#[test]
fn the_branch_free_check_agrees_with_the_plain_one() {
    let edges = [0, 1, 1000, (1 << 62) - 1, 1 << 62, i64::MAX];
    for bound in edges.map(|edge| edge as u64).into_iter().chain([1 << 63, u64::MAX]) {
        for value in edges.iter().flat_map(|&e| [e, -e, e.wrapping_add(1), -e - 1]) {
            let passed = check_entries("x", &[0, value], bound).is_ok();
            assert_eq!(passed, value.unsigned_abs() <= bound, "{value} against {bound}");
        }
    }
    let error = check_entries("x", &[5, 1200, -1300], 1000).unwrap_err();
    assert_eq!(error.to_string(), "x[1] = 1200 is outside ±1000");
}

#[test]
fn floats_round_to_the_nearest_step() {
    let cents = FixedPoint::new(100).unwrap();
    let encoded = cents.encode_all(&[0.29, -0.29, 0.125, -0.125, 0.004, -0.0]);
    assert_eq!(encoded, Ok(vec![29, -29, 13, -13, 0, 0]));
    assert_eq!(cents.decode(-29), -0.29);
    assert_eq!(cents.product(cents).unwrap().scale(), 10_000);
}

#[test]
fn floats_without_a_form_are_refused() {
    let cents = FixedPoint::new(100).unwrap();
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e14] {
        assert_eq!(
            cents.encode_all(&[1.0, bad]),
            Err(Error::NotEncodable { index: 1, scale: 100 })
        );
    }
    assert!(FixedPoint::new(0).is_err());
    let fine = FixedPoint::new(1 << 40).unwrap();
    assert!(fine.product(fine).is_err());
}
