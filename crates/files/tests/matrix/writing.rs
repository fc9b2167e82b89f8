use std::io::Cursor;

use files::Decimal;
use files::matrix::{Format, Writer};

use crate::array;

fn written(format: Format, decimals: u32, parts: &[&[i64]]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = Writer::new(&mut file, format, 2, decimals);
    parts.iter().for_each(|units| writer.write(units).unwrap());
    writer.finish().unwrap();
    file.into_inner()
}

#[test]
fn an_array_has_the_very_bytes_that_numpy_writes() {
    assert_eq!(
        written(Format::Npy, 0, &[&[-800, 12], &[(1 << 62) - 1, 0]]),
        array("written_whole")
    );
    assert_eq!(written(Format::Npy, 2, &[&[-800, 12, -3, 0]]), array("written_real"));
}

#[test]
fn text_has_every_digit() {
    assert_eq!(written(Format::Json, 0, &[&[-800, 12], &[3, 0]]), b"[[-800,12],[3,0]]");
    let units: Vec<i64> = (-9000..9000).chain([i64::MIN, i64::MAX]).collect();
    for decimals in [0, 1, 4, 18] {
        let text = |units: i64| Decimal::new(units.into(), decimals);
        let lines = units.chunks(2).map(|row| format!("{},{}\n", text(row[0]), text(row[1])));
        assert!(written(Format::Csv, decimals, &[&units]) == lines.collect::<String>().as_bytes());
    }
}
