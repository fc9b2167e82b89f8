//! Rounding, its bound, and what is refused.

use num_bigint::BigInt;
use rand::RngExt;
use vectors::{Error, MasterKey, Options, Scheme, ValueFault};

use crate::{SCHEMES, decrypt, encrypt, rng, setup};

/// Numbers of 20 decimals, which no float holds exactly.
const ONE: i128 = 10i128.pow(20);

fn float(fine: i128) -> f64 {
    format!("{fine}e-20").parse().unwrap()
}

/// A float, exactly, in units of 10^-40 · 2^-200.
fn exact(value: f64) -> BigInt {
    let (bits, sign) = (value.abs().to_bits(), value.signum() as i64);
    if bits == 0 {
        return BigInt::ZERO;
    }
    let mantissa = BigInt::from(bits & ((1 << 52) - 1) | 1 << 52);
    (mantissa << ((bits >> 52) + 200 - 1075)) * ONE * ONE * sign
}

/// The largest error of any result, as a share of the bound, by exact arithmetic.
fn share_of_bound(options: Options, x: &[Vec<i128>], y: &[i128]) -> f64 {
    let rng = &mut rng(0);
    let floats = |row: &[i128]| row.iter().copied().map(float).collect::<Vec<_>>();
    let (public, mut master) = setup(options, rng);
    let keys = master.key_gen(&[floats(y)], rng).unwrap();
    let file = encrypt(&public, &x.iter().map(|x| floats(x)).collect::<Vec<_>>(), rng).unwrap();
    let results = keys.decrypt(&file[..]).next().unwrap().unwrap();
    let unit = BigInt::from(10).pow(40 - keys.params().result_decimals()) << 200;
    let (bound, mut worst) = (exact(keys.max_error()), BigInt::ZERO);
    assert_eq!(results.rows(), x.len());
    for ((x, &units), float) in x.iter().zip(results.units()).zip(results.to_floats()) {
        let truth = x.iter().zip(y).map(|(&x, &y)| BigInt::from(x) * y).sum::<BigInt>() << 200;
        for result in [&unit * units, exact(float)] {
            let error: BigInt = result - &truth;
            assert!(error.magnitude() <= bound.magnitude(), "{options:?} {x:?} {y:?}");
            worst = worst.max(error.magnitude().clone().into());
        }
    }
    i64::try_from(worst * 1000 / bound).unwrap() as f64 / 1000.0
}

#[test]
fn the_bound_holds_for_random_numbers_and_near_halves() {
    let rng = &mut rng(1);
    for case in 0..28 {
        let (length, decimals) = (rng.random_range(1..6), case % 7);
        let step = ONE / 10i128.pow(decimals);
        let mut row = |max: i128| -> Vec<i128> {
            let mut value = || match rng.random_range(-max * ONE + step..max * ONE - step) {
                value if value % 2 == 0 => value,
                value => value / step * step + step / 2 + rng.random_range(-1..=1),
            };
            (0..length).map(|_| value()).collect()
        };
        let (x, y) = ((0..50).map(|_| row(3)).collect::<Vec<_>>(), row(2));
        share_of_bound(Options::new(length, 3.0, 2.0).with_decimals(decimals), &x, &y);
    }
}

#[test]
fn the_worst_case_all_but_reaches_the_bound() {
    let options = Options::new(4, 1.0, 1.0).with_decimals(2).with_scheme(Scheme::Curve);
    // 0.99499…, which rounds down on both sides, and weights that rounding leaves alone.
    let below_half = ONE * 995 / 1000 - ONE / 1_000_000_000;
    for y in [below_half, ONE / 4] {
        assert!(share_of_bound(options, &[vec![below_half; 4]], &[y; 4]) > 0.99);
    }
}

#[test]
fn the_bound_holds_with_many_decimals() {
    // Halves that a float moves across the middle, and results of 47 bits.
    let (step, options) = (ONE / 10_000_000, Options::new(1, 1.0, 1.0).with_decimals(7));
    let x: Vec<_> = (1..400).map(|i| vec![ONE - i * step + step / 2 + i % 3 - 1]).collect();
    for y in [ONE - step, ONE - step / 2 - 1] {
        assert!(share_of_bound(options, &x, &[y]) > 0.99);
    }
}

#[test]
fn whole_numbers_are_exact_near_the_largest_bounds() {
    let (rng, big) = (&mut rng(3), 20_000_001_i64);
    let (public, mut master) = setup(Options::new(1, big as f64, big as f64), rng);
    let keys = master.key_gen(&[[big as f64]], rng).unwrap();
    let file = encrypt(&public, &[[big as f64], [-big as f64], [-0.0]], rng).unwrap();
    assert_eq!(decrypt(&keys, &file).unwrap(), [big * big, -big * big, 0]);
    assert_eq!(keys.max_error(), 0.0);
}

#[test]
fn halves_go_to_the_even_step() {
    for scheme in SCHEMES {
        let (rng, options) = (&mut rng(4), Options::new(1, 3.0, 1.0).with_decimals(0));
        let (public, mut master) = setup(options.with_scheme(scheme), rng);
        let rows = [0.5, 1.5, 2.5, -0.5, -1.5, -2.51, 5e-324, -5e-324, 3.0].map(|x| [x]);
        let (file, keys) = (encrypt(&public, &rows, rng), master.key_gen(&[[1.0]], rng));
        let results = decrypt(&keys.unwrap(), &file.unwrap()).unwrap();
        assert_eq!(results, [0, 2, 2, 0, -2, -3, 0, 0, 3]);
    }
}

#[test]
fn a_bad_value_is_named_with_its_place() {
    let rng = &mut rng(5);
    let whole = Options::new(2, 10.0, 10.0).with_scheme(Scheme::Curve);
    let real = Options::new(2, 0.1, 0.1).with_decimals(3).with_scheme(Scheme::Curve);
    let cases = [
        (whole, 11.0, "11 is outside ±10"),
        (whole, -1e300, "-1e300 is outside ±10"),
        // It has the low bits of a small number.
        (whole, 2f64.powi(64), "1.8446744073709552e19 is outside ±10"),
        (whole, f64::NEG_INFINITY, "-inf is outside ±10"),
        (whole, -f64::NAN, "the value is NaN"),
        (whole, 0.5, "0.5 is not a whole number"),
        (whole, -5e-324, "-5e-324 is not a whole number"),
        (whole, 3f64.next_up(), "3.0000000000000004 is not a whole number"),
        (real, 0.1004, "0.1004 is outside ±0.1"),
        (real, f64::NAN, "the value is NaN"),
    ];
    for (options, value, cause) in cases {
        let (public, mut master) = setup(options, rng);
        let rows = [[0.0, 0.0], [0.0, value]];
        let errors = [encrypt(&public, &rows, rng).err(), master.key_gen(&rows, rng).err()];
        for error in errors.map(|error| error.unwrap().to_string()) {
            assert!(error.starts_with(&format!("row 1, column 1: {cause}")), "{error}");
        }
    }
    // The nearest float32 to the bound is a little above it.
    let (public, _) = setup(real, rng);
    assert!(encrypt(&public, &[[0.1_f32.into(), -0.1]], rng).is_ok());
    let error = encrypt(&public, &[[0.0; 3]], rng);
    assert!(matches!(error, Err(Error::WrongLength { row: 0, expected: 2, found: 3, .. })));
}

#[test]
fn the_room_for_a_float32_lets_no_whole_number_pass() {
    let (rng, bound) = (&mut rng(6), 1e9);
    let (public, _) = setup(Options::new(1, bound, 1.0).with_scheme(Scheme::Curve), rng);
    let Err(Error::BadValue { fault, .. }) = encrypt(&public, &[[bound + 1.0]], rng) else {
        panic!("it was encrypted")
    };
    let ValueFault::OutOfBounds { value, bound: named, .. } = fault else { panic!("{fault}") };
    assert_eq!((value, named), (bound + 1.0, bound));
}

#[test]
fn options_that_no_setup_serves_are_refused_by_their_rule() {
    let usual = Options::new(3, 1.0, 1.0);
    let cases = [
        (Options::new(0, 1.0, 1.0), "the length is 0"),
        (Options::new(usize::MAX, 1.0, 1.0), "from 1 to 65536"),
        (Options::new(3, f64::NAN, 1.0), "the bound on x is NaN"),
        (Options::new(3, 1.0, -2.0), "the bound on y is -2"),
        (Options::new(3, 2.5, 1.0), "a whole number"),
        (Options::new(3, 0.004, 1.0).with_decimals(2), "rounds to 0"),
        (Options::new(3, 1e300, 1.0), "2^50"),
        (Options::new(3, 1e10, 1e10), "2^62"),
        (usual.with_decimals(u32::MAX), "the most is 9"),
        (usual.with_decimals(8).with_scheme(Scheme::Curve), "2^48"),
        (Options::new(60_000, 1.0, 1.0).with_decimals(3), "the public key would be too large"),
        (usual.with_max_keys(0), "the budget of keys is 0"),
    ];
    for (options, cause) in cases {
        let Err(Error::BadOptions { reason, .. }) = MasterKey::new(options, &mut rng(7)) else {
            panic!("{options:?}")
        };
        assert!(reason.contains(cause), "{reason}");
    }
}
