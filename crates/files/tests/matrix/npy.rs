use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::{array, read};

const REAL: [[f64; 3]; 2] = [[0.5, -2.0, 3.25], [-100.0, 0.0, 1.0 / 16384.0]];

fn with_header(header: &str, values: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values]
        .concat()
}

#[test]
fn every_numeric_type_is_read_in_both_byte_orders_and_memory_orders() {
    let signed = [[1.0, -2.0, 3.0], [-100.0, 0.0, 127.0]];
    let unsigned = [[1.0, 2.0, 3.0], [100.0, 0.0, 255.0]];
    for (kind, sizes, values) in
        [('i', "1248", signed), ('u', "1248", unsigned), ('f', "248", REAL)]
    {
        for size in sizes.chars() {
            for name in [format!("{kind}{size}"), format!("{kind}{size}_big_fortran")] {
                assert_eq!(read(array(&name), 3).unwrap(), values, "{name}");
            }
        }
    }
    assert_eq!(read(array("bool"), 3).unwrap(), [[1.0, 0.0, 1.0], [0.0, 0.0, 1.0]]);
    assert_eq!(read(array("version_2"), 3).unwrap(), REAL);
    assert_eq!(read(array("version_3"), 3).unwrap(), REAL);
}

#[test]
fn one_dimension_is_a_row_and_further_ones_are_flattened() {
    assert_eq!(read(array("one_row"), 3).unwrap(), [REAL[0]]);
    assert_eq!(read(array("one_row"), 1).unwrap(), REAL[0].map(|value| [value]));
    let counted: Vec<f64> = (0..24).map(f64::from).collect();
    assert_eq!(read(array("cube_fortran"), 12).unwrap(), [&counted[..12], &counted[12..]]);
}

#[test]
fn arrays_of_many_blocks_keep_their_order() {
    let (rows, width) = (2200, 500);
    let value = |row: usize, column: usize| (row * 7 + column * 13) as u16;
    let by_row = (0..rows).flat_map(|r| (0..width).flat_map(move |c| value(r, c).to_le_bytes()));
    let by_column = (0..width).flat_map(|c| (0..rows).flat_map(move |r| value(r, c).to_le_bytes()));
    for (order, bytes) in [("False", by_row.collect::<Vec<_>>()), ("True", by_column.collect())] {
        let header =
            format!("{{'descr': '<u2', 'fortran_order': {order}, 'shape': (2200, 500)}}\n");
        let found = read(with_header(&header, &bytes), width).unwrap();
        assert_eq!(found.len(), rows);
        assert!((0..rows).all(|r| (0..width).all(|c| found[r][c] == value(r, c).into())));
    }
}

#[test]
fn what_is_not_a_whole_array_of_real_numbers_is_refused() {
    let (whole, deep) = (array("f8"), "(".repeat(4000));
    let shaped = |shape: &str| {
        with_header(&format!("{{'descr': '<f8', 'fortran_order': True, 'shape': {shape}}}\n"), &[])
    };
    let cases = [
        (array("complex"), "its type is '<c8', which is not a real number"),
        (array("long_double"), "save it as float64"),
        (array("text"), "not a real number"),
        (array("objects"), "number"),
        (array("fields"), "named fields"),
        (array("no_rows"), "no rows"),
        (array("cube_fortran"), "its shape is [2, 3, 4], but a row must have 3 values"),
        (whole[..whole.len() - 1].to_vec(), "it is cut short: 175 of 176 bytes"),
        (whole[..50].to_vec(), "it is cut short"),
        (whole.repeat(2), "more bytes follow"),
        (shaped("(6000000000000000000, 3)"), "cut short"),
        (shaped("(9000000000000000000, 3)"), "too large for any array"),
        (shaped("(1, 4294967296, 4294967296, 3)"), "too large for any array"),
        (shaped("(0x1_0000_0000, 4294967295 + 1, 0)"), "too large for any array"),
        (shaped("(0, 4294967296, 4294967296)"), "too large for any array"),
        (shaped("(-1, 3)"), "its header"),
        (shaped(&deep), "its header"),
        ([&b"\x93NUMPY\x02\x00\xff\xff\xff\xff"[..], &[b' '; 5000]].concat(), "its header"),
    ];
    for (bytes, cause) in cases {
        let error = read(bytes, 3).unwrap_err();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_damaged_header_causes_no_panic() {
    let (rng, letters) =
        (&mut StdRng::seed_from_u64(1), b"0123456789 ,()'\"\\:{}<>|=-+.efijuLTN\n\xff");
    let whole = array("f4_big_fortran");
    let refused = (0..2000).filter(|_| {
        let mut bytes = whole.clone();
        for _ in 0..rng.random_range(1..3) {
            bytes[rng.random_range(6..75)] = letters[rng.random_range(0..letters.len())];
        }
        read(bytes, 3).is_err()
    });
    assert!(refused.count() > 1500);
}
