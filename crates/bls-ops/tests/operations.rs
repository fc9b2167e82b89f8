//! Each operation against blstrs's plain one, at the inputs where blstrs or blst go wrong.
#![cfg(test)]

use bls_ops::*;
use fe_core::Error;
use fe_core::stored::{Reader, Writer};
use ff::Field;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn multiple<E: Element>(scalar: Scalar) -> E {
    E::normalize(&[E::generator().times(&scalar)])[0]
}

fn pair(a: Scalar, b: Scalar) -> (G1Affine, G2Affine) {
    ((G1Affine::generator() * a).into(), (G2Affine::generator() * b).into())
}

/// The generator to a power, by way of G1 and so with none of our arithmetic in Gt.
fn power(exponent: Scalar) -> Gt {
    MillerProduct::new(&[pair(exponent, Scalar::ONE)]).finish()
}

fn edge_scalars(rng: &mut StdRng) -> Vec<Scalar> {
    let half = Scalar::from(2).invert().unwrap();
    let random = [(); 4].map(|()| random_nonzero(rng));
    [Scalar::ZERO, Scalar::ONE, -Scalar::ONE, Scalar::from(2), half, -half]
        .into_iter()
        .chain(random)
        .collect()
}

const EDGE_INTEGERS: [i64; 12] =
    [0, 1, -1, 2, 3, -3, 15, 16, -200, 0x5555_5555_5555_5555, i64::MAX, i64::MIN];

#[test]
fn signed_scalars_are_right() {
    for value in EDGE_INTEGERS {
        let magnitude = Scalar::from(value.unsigned_abs());
        assert_eq!(signed_scalar(value), if value < 0 { -magnitude } else { magnitude });
    }
}

/// blstrs's default Gt is zero, and compressing its identity panics.
#[test]
fn the_identity_of_gt_is_the_default_and_has_an_encoding() {
    assert_eq!(Gt::default() * Gt::generator(), Gt::generator());
    assert_eq!(Gt::generator() * Gt::generator().inverse(), Gt::identity());
    for element in edge_scalars(&mut StdRng::seed_from_u64(1)).into_iter().map(power) {
        assert_eq!(Gt::from_bytes(&element.to_bytes()), Ok(element));
    }
}

#[test]
fn decoding_gt_checks_membership() {
    let mut bytes = Gt::generator().to_bytes();
    bytes[47] ^= 1;
    assert_eq!(Gt::from_bytes(&bytes), Err(Error::invalid("an element is outside Gt")));
    bytes[0] = 0xff;
    assert!(Gt::from_bytes(&bytes).unwrap_err().to_string().contains("not reduced"));
}

/// blstrs's powers branch on the exponent. These come from a comb, which has no branch to test here.
#[test]
fn powers_in_gt_are_right() {
    let rng = &mut StdRng::seed_from_u64(2);
    let base = random_nonzero(rng);
    for exponent in edge_scalars(rng) {
        assert_eq!(Gt::generator_pow(&exponent), power(exponent));
        assert_eq!(power(base).pow(&exponent), power(base * exponent));
        assert_eq!(Gt::identity().pow(&exponent), Gt::identity());
    }
    for exponent in EDGE_INTEGERS {
        assert_eq!(Gt::generator_pow_vartime(exponent), power(signed_scalar(exponent)));
        assert_eq!(power(base).pow_vartime(exponent), power(base * signed_scalar(exponent)));
    }
}

/// `blst_miller_loop_n` is wrong when a point of G2 is the identity.
#[test]
fn shared_miller_loops_match_separate_pairings() {
    let rng = &mut StdRng::seed_from_u64(3);
    let scalars = edge_scalars(rng);
    for count in [0, 1, 2, 3, 16, 17, 50] {
        let logarithms: Vec<_> =
            (0..count).map(|i| (scalars[(i + 5) % 10], scalars[i % 7])).collect();
        let pairs: Vec<_> = logarithms.iter().map(|&(a, b)| pair(a, b)).collect();
        let expected = logarithms.iter().map(|(a, b)| a * b).sum();
        assert_eq!(
            MillerProduct::new(&pairs).finish(),
            Gt::generator_pow(&expected),
            "{count} pairs"
        );
    }
}

#[test]
fn miller_products_take_signed_powers() {
    let logarithms = edge_scalars(&mut StdRng::seed_from_u64(4));
    let loops: Vec<_> =
        logarithms.iter().map(|&a| MillerProduct::new(&[pair(a, Scalar::ONE)])).collect();
    let exponents = EDGE_INTEGERS.into_iter().rev();
    let expected =
        logarithms.iter().zip(exponents.clone()).map(|(a, e)| a * signed_scalar(e)).sum();
    assert_eq!(
        MillerProduct::product_vartime(loops.iter().zip(exponents)).finish(),
        power(expected)
    );
    assert_eq!(MillerProduct::product_vartime([]).finish(), Gt::identity());
}

/// blstrs's `multi_exp` panics when empty. Equal, opposite and identity points break affine formulas.
fn check_short_sums<P: Point + std::fmt::Debug>() {
    let rng = &mut StdRng::seed_from_u64(5);
    let mut logarithms = edge_scalars(rng).repeat(3);
    logarithms.extend((0..10).map(|_| random_nonzero(rng)));
    let points: Vec<P> = logarithms.iter().map(|&scalar| multiple(scalar)).collect();

    for bound in [0, 1, 2, 7, 31, 200, 1 << 40, i64::MAX] {
        let mut rows =
            vec![vec![], vec![(1, bound), (1, -bound)], vec![(1, bound), (2, bound), (7, 1)]];
        for len in [1, 2, 3, 40, 700, 700] {
            rows.push(
                (0..len)
                    .map(|_| (rng.random_range(0..40), rng.random_range(-bound - 1..=bound)))
                    .collect(),
            );
        }
        let sum = |row: &Vec<(usize, i64)>| {
            multiple(row.iter().map(|&(i, w)| logarithms[i] * signed_scalar(w)).sum())
        };
        assert_eq!(
            short_sums_vartime(&points, &rows).unwrap(),
            rows.iter().map(sum).collect::<Vec<P>>()
        );
    }
    assert_eq!(short_sums_vartime::<P>(&[], &[[]; 0]), Ok(vec![]));
    assert_eq!(short_sums_vartime::<P>(&[], &[[]]), Ok(vec![P::default()]));
    assert!(matches!(short_sums_vartime(&points, &[[(40, 1)]]), Err(Error::WrongLength { .. })));
}

#[test]
fn short_sums_are_right_in_both_groups() {
    check_short_sums::<G1Affine>();
    check_short_sums::<G2Affine>();
}

#[test]
fn batches_normalize_with_identities_among_them() {
    let sums: Vec<G1Projective> =
        (0..2000u64).map(|i| G1Affine::generator() * Scalar::from(i % 3)).collect();
    assert!(G1Affine::normalize(&sums).into_iter().eq(sums.iter().map(G1Affine::from)));
    let sums: Vec<G2Projective> =
        (0..7u64).map(|i| G2Affine::generator() * Scalar::from(i % 3)).collect();
    assert!(G2Affine::normalize(&sums).into_iter().eq(sums.iter().map(G2Affine::from)));
    assert!(G1Affine::normalize(&[]).is_empty());
}

fn check_tables<P: Point + std::fmt::Debug>() {
    let rng = &mut StdRng::seed_from_u64(6);
    for base in [Scalar::ZERO, random_nonzero(rng)] {
        let comb = Comb::<P>::new(&multiple(base));
        for scalar in edge_scalars(rng) {
            assert_eq!(
                P::normalize(&[comb.times(&CombScalar::new(&scalar))]),
                [multiple(base * scalar)]
            );
        }
        for bound in [0, 1, 7, 8, 1000, i64::MAX] {
            let table = SmallMultiples::<P>::new(&multiple(base), bound);
            for value in [0, bound, -bound, rng.random_range(-bound..=bound)] {
                let mut sum = P::empty_sum();
                table.add_to(value, &mut sum);
                assert_eq!(P::normalize(&[sum]), [multiple(base * signed_scalar(value))]);
            }
        }
    }
}

#[test]
fn tables_give_the_plain_multiples() {
    check_tables::<G1Affine>();
    check_tables::<G2Affine>();
}

fn decode<P: Point>(bytes: &[u8], encoding: Encoding) -> Result<Vec<P>, Error> {
    Reader::parse(bytes, |body| {
        read_points(body, bytes.len() / encoding.point_len::<P>(), encoding)
    })
}

fn check_encodings<P: Point + std::fmt::Debug>() {
    let points: Vec<P> =
        edge_scalars(&mut StdRng::seed_from_u64(7)).into_iter().map(multiple).collect();
    let [compressed, mut uncompressed] =
        [Encoding::Compressed, Encoding::Uncompressed].map(|encoding| {
            let mut bytes = Vec::new();
            write_points(
                &mut Writer::new(&mut |run| bytes.extend_from_slice(run)),
                &points,
                encoding,
            );
            assert_eq!(decode(&bytes, encoding).as_ref(), Ok(&points));
            bytes
        });
    let off_curve = Err(Error::invalid("a point is not on its curve"));
    assert_eq!(decode::<P>(&compressed, Encoding::Uncompressed), off_curve);
    *uncompressed.last_mut().unwrap() ^= 1;
    assert_eq!(decode::<P>(&uncompressed, Encoding::Uncompressed), off_curve);

    // About half of all x are on the curve, and almost none of those points is in the subgroup.
    let mut errors: Vec<String> = (1..20u8)
        .map(|x| {
            let mut bytes = vec![0; Encoding::Compressed.point_len::<P>()];
            (bytes[0], bytes[47]) = (0x80, x);
            decode::<P>(&bytes, Encoding::Compressed).unwrap_err().to_string()
        })
        .collect();
    errors.retain(|error| !error.contains("not on its curve"));
    assert!(
        !errors.is_empty() && errors.iter().all(|error| error.contains("outside its subgroup"))
    );
}

#[test]
fn decoding_points_checks_the_curve_and_the_subgroup() {
    check_encodings::<G1Affine>();
    check_encodings::<G2Affine>();
    assert!(Reader::parse(&[0xff; 32], read_scalar).is_err());
}
