//! The flags, the warnings, and the rules for rows that aren't like the others.

use files::table::Reading;
use jiff::civil::date;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::{read, refused, table, times, values};

const TV: &str = "--time t --value v";

/// The values that aren't missing, and the warnings, one to a line.
fn outcome(file: &str, flags: &str) -> (Vec<i64>, String) {
    let table = table(file, flags).unwrap_or_else(|error| panic!("{error}\n{file}"));
    let warnings = table.warnings().iter().map(|warning| format!("{warning}\n"));
    (table.readings().iter().filter_map(Reading::value).collect(), warnings.collect())
}

#[track_caller]
fn gives(file: &str, flags: &str, expected: &[i64]) {
    assert_eq!(outcome(file, flags), (expected.to_vec(), String::new()), "{file}");
}

#[track_caller]
fn warns(file: &str, flags: &str, expected: &[i64], warning: &str) {
    let (values, warnings) = outcome(file, flags);
    assert!(warnings.contains(warning) && warnings.lines().count() == 1, "{warnings}");
    assert_eq!(values, expected);
}

#[test]
fn a_date_joins_a_time_of_day() {
    for clock in ["18:30:00", "6:30 PM", "18.30.00"] {
        let file = format!("Day;v;Time of day\n13/05/2024;1;{clock}\n");
        warns(&file, "--time Day --value v", &[1], "--time \"Day,Time of day\"");
        for both in ["Day,Time_of_day", "1,3"] {
            let readings = read(&file, &format!("--time {both} --value v")).unwrap();
            assert_eq!(readings[0].time(), date(2024, 5, 13).at(18, 30, 0, 0));
        }
    }
    gives("t,c,v\n2024-05-13 00:00,7:30,1\n", TV, &[1]);
    for (clock, cause) in [("", "the time is empty"), ("8", "not a time of day")] {
        let file = format!("d,c,v\n2024-05-13,{clock},1\n");
        refused(read(file, "--time d,c --value v"), "line 2", cause);
    }
    refused(read("a,b,c,v\n2024,5,13,1\n", "--time a,b,c --value v"), "line 1", "or two");
}

#[test]
fn a_whole_name_wins_over_a_list_or_a_number() {
    gives("d;c;d,c;v\nx;x;2024-05-13;1\n", "--time d,c --value v", &[1]);
    gives("t,3,v\n2024-05-13,7,8\n", "--time t --value 3", &[7]);
    gives("0,1,2\n5,2024-05-13,8\n", "--time 1 --value 2", &[8]);
    let file = "t;a;b;a,b\n2024-05-13;1;2;4\n";
    gives(file, "--time t --value a,b", &[4]);
    gives(file, "--wide --time t --value b,a", &[2, 1]);
}

#[test]
fn numbers_find_the_header_or_its_absence() {
    let (rows, numbers) = ("2024-05-13;2\n2024-05-14;1,5\n", "--time 1 --value 2 --decimals 1");
    for top in ["t;v\n", ";\nt;v\n", "Meter, hall;May\n\nt;v\n", "# t;v\n", ";v\n"] {
        gives(&format!("{top}{rows}"), numbers, &[20, 15]);
    }
    gives(&format!("t;UTC\nt;v\n{rows}"), "--time t --value 2 --decimals 1", &[20, 15]);
    for top in ["", "# A comment\n", "\u{feff}\n"] {
        gives(&format!("{top}{rows}"), &format!("{numbers} --no-header"), &[20, 15]);
        refused(read(format!("{top}{rows}"), numbers), "line", "--no-header");
    }
    // A damaged first row is not dropped as if it were a header.
    refused(read(format!("2024-13-45;9\n{rows}"), numbers), "line 1", "--no-header");
    refused(read(rows, TV), "line 1", "--no-header");
    refused(read(rows, &format!("{TV} --no-header")), "line 1", "a number from 1 to 2");
    refused(read(format!("t;v\n{rows}"), &format!("{numbers} --no-header")), "line 1", "\"t\"");
    refused(read(format!("t;v\n{rows}"), "--time t --value 3"), "line 1", "no column");
}

#[test]
fn a_list_of_values_is_a_column_for_each_device() {
    let file = "t,a,b,b\n2024-05-13,1,,3\n";
    let table = table(file, "--wide --time t --value 4,A,3").unwrap();
    let found: Vec<_> = table.readings().iter().map(|r| (r.device(), r.value())).collect();
    assert_eq!(found, [(0, Some(3)), (1, Some(1)), (2, None)]);
    assert_eq!(table.devices(), ["b", "a", "b"]);
    for (flags, cause) in [
        ("--value a,3", "takes one column"),
        ("--wide --value a", "--device COLUMN"),
        ("--wide --value a,2", "twice"),
        ("--wide --value a,x", "no column is called \"x\""),
        ("--device 4 --value a,3", "leave out --device"),
    ] {
        refused(read(file, &format!("--time t {flags}")), "line 1", cause);
    }
}

#[test]
fn filters_act_before_anything_is_read() {
    let file = "t,k,r,v\n2024-05-13,a,x,1\nnever,b,x,on\n2024-05-14,a,y,2\n2024-05-15,c,x,4\n,b\n";
    gives(file, &format!("{TV} --where k=a"), &[1, 2]);
    gives(file, &format!("{TV} --where K=a --where 3=x"), &[1]);
    gives(file, &format!("{TV} --where k=a --where k=c --where r=x"), &[1, 4]);
    refused(read(file, &format!("{TV} --where k=A")), "--where keeps no row", "line 2 has \"a\"");
    refused(read(file, &format!("{TV} --where q=a")), "line 1", "no column is called \"q\"");
    let cut = "t,k,v\n2024-05-13,heat,1\n2024-05-14,he";
    refused(read(cut, &format!("{TV} --where k=heat")), "line 3", "only 2 of 3");
}

#[test]
fn markers_match_as_text_or_as_numbers() {
    let cells =
        ["?", "-", "--", "Unavailable", "unknown", "-200,0", "-2e2", "err", "-999,99", "2,5"];
    let found = values(&cells, "--decimals 1 --missing -200 --missing ERR --missing -999.99");
    assert_eq!(found.unwrap(), [&[None; 9][..], &[Some(25)]].concat());
    refused(values(&["err"], ""), "line 2", "--missing");
}

#[test]
fn rounding_agrees_with_integer_arithmetic() {
    let rng = &mut StdRng::seed_from_u64(3);
    // Multiples of 0.0005 make a tie of one in twenty.
    let exact: Vec<i64> = (0..2000).map(|_| 5 * rng.random_range(-4000..4000)).collect();
    let cells: Vec<String> = exact.iter().map(|&units| format!("{units}e-4")).collect();
    let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
    let nearest = |&units: &i64| {
        let below = units.div_euclid(100);
        [below, below + 1].into_iter().min_by_key(|n| ((100 * n - units).abs(), n.rem_euclid(2)))
    };
    assert_eq!(values(&cells, "--decimals 2 --round"), Ok(exact.iter().map(nearest).collect()));

    let just_over = format!("2.5{}1", "0".repeat(60));
    let cells = ["0.5", "1.5", "2.5", &just_over, "1e-300", "9223372036854775807.4"];
    assert_eq!(values(&cells, "--round").unwrap(), [0, 2, 2, 3, 0, i64::MAX].map(Some));
    refused(values(&["9223372036854775807.5"], "--round"), "line 2", "too large");
    refused(
        values(&["1", "1.5", "2.1250", "0.25"], ""),
        "line 3",
        "--decimals 3, which the whole column needs, or --round",
    );
    refused(values(&["1.5", &just_over], ""), "line 2", "past the limit of 18; give --round");
}

#[test]
fn footers_are_named_and_can_be_skipped() {
    let rows = "t,v\n2024-05-13,1\n2024-05-14,5\n";
    for (footer, count) in
        [("Total,6\n", 1), (",6", 1), ("\nEnd of report\n\n2 rows, \"a\nb\"\n", 3)]
    {
        let file = format!("{rows}{footer}");
        refused(read(&file, TV), "line", "--skip-last");
        gives(&file, &format!("{TV} --skip-last {count}"), &[1, 5]);
    }
    refused(read(rows, &format!("{TV} --skip-last 2")), "--skip-last 2", "none of its 2 rows");
    // A stray quote doesn't make one last row of many.
    let stray = format!("{rows}\"2024-05-15,2\n2024-05-16,3\n");
    refused(read(stray, &format!("{TV} --skip-last 1")), "line 4", "quote");
}

#[test]
fn a_last_row_that_is_a_sum_gets_a_warning() {
    let file = |cells: &[&str]| -> String {
        let rows = (10..).zip(cells).map(|(day, cells)| format!("2024-05-{day},{cells}\n"));
        format!("t,v,d\n{}", rows.collect::<String>())
    };
    warns(
        &file(&["2,", "-7,", ",", "-5,"]),
        TV,
        &[2, -7, -5],
        "line 5: the last value, -5, is the sum",
    );
    warns(&file(&["1.4,", "1.4,", "2.8,"]), &format!("{TV} --round"), &[1, 1, 3], "--skip-last 1");
    let (wide, long) = ("--wide --time t --value v,d", "--device d --time t --value v");
    warns(&file(&["1,10", "2,20", "3,30"]), wide, &[1, 10, 2, 20, 3, 30], "--skip-last");
    warns(&file(&["1,a", "2,b", "3,all"]), long, &[1, 2, 3], "--skip-last");
    gives(&file(&["5,", "5,"]), TV, &[5, 5]);
    gives(&file(&["0,", "0,", "0,"]), TV, &[0, 0, 0]);
    gives(&file(&["1,", "2,", "4,"]), TV, &[1, 2, 4]);
}

#[test]
fn an_extra_cell_is_an_error_unless_all_rows_have_it() {
    gives("t,v\n2024-05-13,1,\n2024-05-14,2,\n", TV, &[1, 2]);
    for (file, line) in [
        ("t,v,n\n2024-05-13,1,250,\n2024-05-14,2,\n", "line 2"),
        ("t,v,n\n2024-05-13,1,,\n2024-05-14,2,500,,\n", "line 3"),
        ("t,v\n2024-05-13,1,5\n2024-05-14,2,5\n", "line 2"),
    ] {
        refused(read(file, TV), line, "needs quotes");
    }
}

#[test]
fn row_numbers_are_known_by_their_content() {
    let numbered =
        "s,t,m,v,n\n\"1\",2024-05-13,2024-05-14,10,50,\n\"2\",2024-05-15,2024-05-16,20,70,\n";
    gives(numbered, TV, &[50, 70]);
    gives(&numbered.repeat(2), TV, &[50, 70, 50, 70]);
    gives(&format!("{numbered}Total,,,,120,\n"), &format!("{TV} --skip-last 1"), &[50, 70]);
    gives("t,v,n\n1,2024-05-13,50,\n2,2024-05-14,70,\n", TV, &[50, 70]);
    // Here the numbers have a name, and each row ends with a delimiter.
    gives("id,t,v,m\n\"1\",2024-05-13,50,1,\n\"2\",2024-05-14,70,2,\n", TV, &[50, 70]);
    gives("id,t,e,v\n\"1\",2024-05-13,2024-05-14,50,\n", TV, &[50]);
}

#[test]
fn a_short_row_is_read_if_it_is_whole_and_reaches_the_columns() {
    let file = "t,v,a,b\n2024-05-13,1,x,y\n2024-05-14,25\n2024-05-15,30,x\n";
    warns(file, TV, &[1, 25, 30], "line 3: it has only 2 of 4 cells, and 1 more");
    refused(read(file.trim_end(), TV), "line 4", "cut short");
    refused(read(file, &format!("{TV} --device a")), "line 3", "only 2 of 4");
    refused(read("t,v\n\"2024-05-13\",\"12", TV), "line 2", "quote");
    refused(read("t,v,\"n\n2024-05-13,1,\"x\"\n2024-05-14,2,\n", TV), "line 1", "quote");
}

#[test]
fn the_year_comes_first_only_by_the_flag() {
    let cells = ["24/05/06", "24-5-7 8:00", "24-May-08", "2024-05-09", "99.12.31"];
    let days = times(&cells, "--date-order ymd").unwrap().into_iter().map(|time| time.date());
    assert!(
        days.eq([6, 7, 8, 9].map(|day| date(2024, 5, day)).into_iter().chain([date(1999, 12, 31)]))
    );
    assert_eq!(times(&["24-05-06"], "--date-order dmy").unwrap()[0].date(), date(2006, 5, 24));
    for cell in ["24-05-06", "99/12/31", "12/05/06"] {
        refused(times(&[cell], ""), "line 2", "ymd");
    }
    refused(times(&["13/05/2024"], "--date-order ymd"), "line 2", "not a date");

    let file = "t,v\n24/05/06,1\n24/05/07,2\n";
    warns(file, TV, &[1, 2], "is read as 2006-05-24");
    gives(file, &format!("{TV} --date-order dmy"), &[1, 2]);
    gives("t,v\n13/05/24,1\n14/05/24,2\n", TV, &[1, 2]);
}

#[test]
fn unix_times_come_in_any_unit() {
    let cells = [
        "1715587200.25",
        "1715587200,250",
        "1715587200250",
        "1715587200250.0",
        "1715587200250000",
        "1715587200250000000",
    ];
    assert_eq!(times(&cells, ""), Ok(vec![date(2024, 5, 13).at(8, 0, 0, 250_000_000); 6]));
    for cell in ["2024051308", "20240513080000", "17155872002", "1.715587e+09"] {
        refused(times(&[cell], ""), "line 2", "is a number");
    }
}

#[test]
fn comments_are_skipped_and_each_block_has_its_own_header() {
    let blocks = "#group,false\nt,v,k\n2024-05-13,1,a\n\n# table,2\n#default,,\nk,x,v,t\na,9,5,2024-05-14\nb,9,9,2024-05-14\n# end\n";
    gives(blocks, &format!("{TV} --where k=a"), &[1, 5]);
    gives("#,t,v\n#1,2024-05-13,1\n#2,2024-05-13,2\n", &format!("{TV} --device #"), &[1, 2]);
    for below in ["", "2024-05-14,2\n"] {
        refused(read(format!("t,v\n2024-05-13,1\n#N/A,7\n{below}"), TV), "line 3", "has a value");
    }
}

#[test]
fn a_repeat_is_the_same_reading_with_the_same_other_cells() {
    let file = "t,v,n\n2024-05-13,1,a\n2024-05-13,1,b\n2024-05-14,,\n2024-05-14,,\n\
                13 May 2024,1.0,a\n2024-05-13,7,a\n2024-05-13,1,a\n";
    let table = table(file, TV).unwrap();
    let repeats = table.readings().iter().filter(|reading| reading.is_repeat());
    assert_eq!(repeats.map(Reading::line).collect::<Vec<_>>(), [6, 8]);
    let said = table.repeats("all are kept").unwrap().to_string();
    assert!(said.ends_with("line 6: from here on, 2 readings repeat earlier ones; all are kept"));
}
