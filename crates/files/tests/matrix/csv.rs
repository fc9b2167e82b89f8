use files::DecimalMark;
use files::matrix::{Arguments, Rows};

use crate::{read, read_path, saved};

const CLEAN: [[f64; 3]; 2] = [[1234.5, -2.0, 0.25], [7.0, 0.0, 1e-3]];

fn read_with(text: &str, width: usize, arguments: Arguments) -> Result<Vec<Vec<f64>>, String> {
    read_path(saved(text).path(), width, 0, &arguments)
}

fn skipping(column: &str) -> Arguments {
    Arguments { skip_column: vec![column.to_owned()], ..Arguments::default() }
}

#[test]
fn the_forms_that_programs_save_give_the_same_rows() {
    let forms = [
        "1234.5,-2,0.25\n7,0,0.001",
        "\u{feff}a,b,c\r\n1234.5,-2,0.25\r\n7,0,0.001\r\n",
        "a;b;c\r1234,5;-2;0,25\r7;0;0,001\r",
        "1.234,5;−2;0,25\n7;0;0,001\n",
        "sep=;\nWeight, kg;b;c\n1 234,5;-2;,25\n7;0;1E-03\n",
        "a\tb\tc\n1,234.5\t-2\t.25\n+7\t-0\t0.001\n",
        "\"a\",\"b\nb\",\"c\"\n\"1,234.5\",\"-2\",\"0.25\"\n\"7\",\"0\",\"0.001\"\n",
        "\"1234,5\",-2,\"0,25\"\n7,0,\"0,001\"\n",
        "a | b | c\n1234.5 | -2 | 0.25\n7 | 0 | 0.001\n",
        "Risk factors,,\nYear,2024,\n,,\na,b,c\n1234.5,-2,0.25\n,,\n\n7,0,0.001\n,,\n",
        "Risk factors\n1234.5,-2,0.25,\n7,0,0.001,\n",
        ",a,b,c\n,1234.5,-2,0.25\n,7,0,0.001\n",
        ",1234.5,-2,0.25\n,7,0,0.001\n",
        "a,b,c\n1234.5,-2,0.25\na,b,c\n7,0,0.001\n",
        // pandas, R and numpy.
        ",0,1,2\n0,1234.5,-2.0,0.25\n1,7.0,0.0,0.001\n",
        "\"\",\"a\",\"b\",\"c\"\n\"1\",1234.5,-2,0.25\n\"2\",7,0,0.001\n",
        "# a,b,c\n1.234500000000000000e+03,-2.000000000000000000e+00,2.5e-01\n7e0,0.0e+00,1e-3\n",
    ];
    for form in forms {
        assert_eq!(read(form, 3), Ok(CLEAN.map(Vec::from).into()), "{form:?}");
    }
    let utf16: Vec<u8> = forms[1].encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16, 3).unwrap(), CLEAN);
    assert_eq!(read(b"\xe2ge,b,c\n1234.5,-2,0.25\n7,0,0.001", 3).unwrap(), CLEAN);
}

#[test]
fn a_bad_file_is_refused_with_its_place_and_cause() {
    let cases = [
        ("", "it is empty"),
        ("\n,,\n", "it is empty"),
        ("a,b,c\n", "it has no rows of numbers"),
        ("1,2,3\n4,5\n", "line 2: it has 2 cells, but must have 3"),
        ("1,2,3\n4,5,6,7\n", "line 2: it has 4 cells, but must have 3"),
        ("1,2,3\n4,5,6,\n", "line 2: it has 4 cells, but the first row of values has 3"),
        ("1,2\n4,5,6\n", "line 1: it has 2 values, but must have 3"),
        ("id,a,b,c\n1,2,3,4\n", "line 1: it has 4 columns, but must have 3; leave others out"),
        ("1 2 3\n", "separate them with commas"),
        ("a,b,c\n1,,3\n", "line 2: column 2 (\"b\"): the cell is empty"),
        ("a,b,c\n1,2,3\n\n4,NaN,6\n", "line 4: column 2 (\"b\"): \"NaN\" is not a number"),
        ("a,b,c\n1,2,3\nTotal,2,3\n", "line 3: column 1 (\"a\"): \"Total\" is not a number"),
        ("a,b,c\nkg,cm,s\n1,2,3\n", "line 2: column 1"),
        // None of these first rows may be dropped as a header.
        ("NA,NA,NA\n1,2,3\n", "line 1: column 1: \"NA\" is not a number"),
        ("inf,-inf,inf\n1,2,3\n", "line 1: column 1: \"inf\" is not a number"),
        ("#DIV/0!,#REF!,#NAME?\n1,2,3\n", "line 1: column 1"),
        ("1,x,3\n1,2,3\n", "line 1: column 2: \"x\" is not a number; if this row is"),
        ("1,2,1e999\n", "\"1e999\" is too large"),
        ("1;2;1.234\n", "give --decimal-mark"),
        ("1;2;0.5\n1;2;0,5\n", "line 2: column 3: \"0,5\" is not a number with the file's"),
        ("1,2,3\n4,5,\"6\n7,8,9\n", "line 2: a quote is opened and not closed"),
        (",1,2,3\n9,4,5,6\n", "line 2: column 1: it is empty in the first row"),
        ("0,1,2\n0.5,0.25,1.5\n", "give --header or --no-header"),
        ("KEYH\x01\0\x01\x09", "it is a Keyhole file"),
        ("PK\x03\x04", "save it as CSV"),
    ];
    for (text, cause) in cases {
        let error = read(text, 3).expect_err(text);
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn flags_settle_what_a_file_does_not_show() {
    let (usual, pandas) = (Arguments::default, "0,1,2\n0.5,1,2\n");
    let header = read_with(pandas, 3, Arguments { header: true, ..usual() });
    assert_eq!(header.unwrap(), [[0.5, 1.0, 2.0]]);
    assert_eq!(read_with(pandas, 3, Arguments { no_header: true, ..usual() }).unwrap().len(), 2);
    let rows = Rows::open(saved("0,1,2\n3,4,5\n").path(), 3, 0, &usual()).unwrap();
    assert!(rows.warnings()[0].to_string().contains("--header"));

    let comma = || Arguments { decimal_mark: Some(DecimalMark::Comma), ..usual() };
    assert_eq!(read_with("1.234;1,234\n", 2, comma()).unwrap(), [[1234.0, 1.234]]);
    assert_eq!(read_with("x\n1,5\n2\n", 1, comma()).unwrap(), [[1.5], [2.0]]);
    assert!(read("x\n1,5\n2\n", 1).unwrap_err().contains("line 2"));
    // A later row shows the mark, and so do three decimals.
    assert_eq!(read("1.234;2\n0,5;2\n", 2).unwrap()[0], [1234.0, 2.0]);
    assert_eq!(read_path(saved("1,234;2\n").path(), 2, 3, &usual()).unwrap(), [[1.234, 2.0]]);

    let ids = "a;Patient ID;2024\n1,5;P 17;2\n";
    assert_eq!(read_with(ids, 2, skipping("patient id")).unwrap(), [[1.5, 2.0]]);
    assert_eq!(read_with("P1,1,2\nP2,3,4\n", 2, skipping("1")).unwrap(), [[1.0, 2.0], [3.0, 4.0]]);
    assert!(read_with("a,b,c\n1,2,3\n", 2, skipping("d")).unwrap_err().contains("no column \"d\""));
}

#[test]
fn a_fraction_that_a_float_would_hide_stays_a_fraction() {
    let row =
        &read("1.00000000000000000001,1e-999,-2.99999999999999999999,5.000000000000000000", 4);
    let row = &row.as_ref().unwrap()[0];
    assert_eq!(
        row.iter().map(|v| v.fract() == 0.0).collect::<Vec<_>>(),
        [false, false, false, true]
    );
    assert!(
        row.iter().zip([1.0, 0.0, -3.0, 5.0]).all(|(found, near)| (found - near).abs() < 1e-15)
    );
}

#[test]
fn a_long_file_keeps_its_rows_and_their_lines() {
    // Each row has a line break inside quotes, so some runs of lines end there.
    let row = |n: u32| format!("\"note\n{}\",{n}.5,{n}\n", "x".repeat(n as usize % 50));
    let file = saved("note,a,b\n".to_owned() + &(0..20_000).map(row).collect::<String>());
    let mut rows = Rows::open(file.path(), 2, 1, &skipping("note")).unwrap();
    for n in 0..20_000 {
        assert_eq!(rows.next_row().unwrap().unwrap(), [f64::from(n) + 0.5, n.into()]);
        let error = rows.error(rows.place(), Some(1), "cause").to_string();
        assert!(
            error.ends_with(&format!("line {}: column 3 (\"b\"): cause", 2 + 2 * n)),
            "{error}"
        );
    }
    assert_eq!(rows.expected_rows(), Some(20_000));
    assert_eq!(rows.next_row().unwrap(), None);
}

#[test]
fn json_is_refused_with_the_formats_to_use() {
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, "[[0.1, 0.2]]").unwrap();
    let error = read_path(file.path(), 2, 1, &Arguments::default()).unwrap_err();
    assert!(error.contains("as CSV, or as .npy"), "{error}");
}

#[test]
fn the_number_of_rows_is_estimated_before_any_is_read() {
    let file = saved("1,2,3\n".repeat(50_000));
    let rows = Rows::open(file.path(), 3, 0, &Arguments::default()).unwrap();
    assert_eq!(rows.expected_rows(), Some(50_000));
}
