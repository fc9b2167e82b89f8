//! The readers of users' tables, arrays and images, each with files that it accepts.

use std::io::Write;
use std::path::Path;

use clap::{Args, Command};
use files::inputs::{Input, Inputs};
use files::matrix::{Array, Rows};
use files::{Error, idx, matrix, table};
use flate2::Compression;
use flate2::write::GzEncoder;
use png::{BitDepth, ColorType};
use tempfile::NamedTempFile;

use super::meter;

/// A reader holds a block of text or of values at a time, and gzip expands a thousandfold.
const ALLOWANCE: usize = 16 << 20;
/// The values in a row of the arrays and of the CSV files.
const WIDTH: usize = 3;
/// The images are 3 × 2.
const PIXELS: usize = 6;

type Read = dyn Fn(&Path) -> Result<(), Error> + Send + Sync;

pub(crate) struct Reader {
    pub(crate) name: &'static str,
    pub(crate) file: Vec<u8>,
    read: Box<Read>,
}

impl Reader {
    fn new(
        name: &'static str,
        file: impl Into<Vec<u8>>,
        read: impl Fn(&Path) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self { name, file: file.into(), read: Box::new(read) }
    }

    /// Whether a file of `bytes` is read to its end. It panics if that takes too much memory, or if
    /// the error is not one line.
    pub(crate) fn accepts(&self, bytes: &[u8]) -> bool {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        let (verdict, held) = meter::peak(|| (self.read)(file.path()));
        meter::check(held, bytes.len(), ALLOWANCE);
        verdict.inspect_err(|error| assert!(!error.to_string().contains('\n'), "{error}")).is_ok()
    }
}

pub(crate) fn all() -> Vec<Reader> {
    [tables(), arrays(), rows_of_text(), images()].into_iter().flatten().collect()
}

fn tables() -> Vec<Reader> {
    macro_rules! table {
        ($name:literal, $flags:literal, $read:expr) => {{
            let file = include_bytes!(concat!("../../tables/", $name));
            let arguments: table::Arguments = flags($flags);
            Reader::new($name, file, move |path| $read(path, &arguments).map(drop))
        }};
    }
    let in_columns = |path: &Path, flags: &table::Arguments| table::read_devices(path, flags, None);
    let by_id =
        |path: &Path, flags: &table::Arguments| table::read_devices(path, flags, Some("Id"));
    vec![
        table!("influx.csv", "--time _time --value _value", table::read),
        table!("nanoseconds.csv", "--time time --value value", table::read),
        table!("year-first.csv", "--time time --value value", table::read),
        table!("date-and-time-apart.csv", "--time Date,Time --value 3 --decimals 3", table::read),
        table!("dated-total.csv", "--time Date --value 2 --decimals 2 --skip-last 1", table::read),
        table!("wide.csv", "--time time --value flat1,flat2,flat3", in_columns),
        table!("float-tails.csv", "--time Minute --value Calories --round", by_id),
    ]
}

fn arrays() -> Vec<Reader> {
    macro_rules! array {
        ($name:literal, $read:expr) => {{
            let file = include_bytes!(concat!("../../../crates/files/tests/matrix/arrays/", $name));
            Reader::new($name, file, $read)
        }};
    }
    let whole = |path: &Path| {
        let array = Array::read(path, 1 << 26)?;
        assert_eq!(array.shape.iter().product::<u64>(), array.values.len() as u64);
        Ok(())
    };
    let capture = |path: &Path| matrix::npy_vector(path, &std::fs::read(path).unwrap()).map(drop);
    vec![
        array!("f2.npy", rows("")),
        array!("i2_big_fortran.npy", rows("")),
        array!("version_3.npy", rows("")),
        array!("cube_fortran.npy", whole),
        array!("one_row.npy", capture),
    ]
}

fn rows_of_text() -> Vec<Reader> {
    let spreadsheet = "\u{feff}Title\r\nid;a;b;c\r\nx;1,5;\"2,25\";-3\r\ny;1.234,5;0;1e2\r\n";
    let utf16: Vec<u8> = spreadsheet.encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        Reader::new("rows from pandas", ",a,b,c\n0,1.5,-2,3e-2\n1,0.25,4,6\n", rows("")),
        Reader::new("rows from a spreadsheet", utf16, rows("--skip-column id")),
    ]
}

fn images() -> Vec<Reader> {
    let two = [&[0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 3][..], &[7; 2 * PIXELS]].concat();
    let mut zipped = GzEncoder::new(Vec::new(), Compression::default());
    zipped.write_all(&two).unwrap();
    vec![
        Reader::new("a set of images", &two[..], |path| idx::Images::open(path, None).map(drop)),
        Reader::new("zipped images", zipped.finish().unwrap(), inputs()),
        Reader::new("a grey PNG", picture(ColorType::Grayscale, BitDepth::Eight), inputs()),
        Reader::new("a PNG with alpha", picture(ColorType::Rgba, BitDepth::Sixteen), inputs()),
    ]
}

fn rows(line: &str) -> impl Fn(&Path) -> Result<(), Error> + use<> {
    let arguments = flags(line);
    move |path| {
        let mut rows = Rows::open(path, WIDTH, 2, &arguments)?;
        while let Some(row) = rows.next_row()? {
            assert_eq!(row.len(), WIDTH);
        }
        Ok(())
    }
}

fn inputs() -> impl Fn(&Path) -> Result<(), Error> {
    let arguments = flags("--background white");
    move |path| {
        let mut inputs = Inputs::open(path, PIXELS, &arguments)?;
        while let Some(input) = inputs.next_input()? {
            match input {
                Input::Pixels(pixels) => assert_eq!(pixels.len(), PIXELS),
                Input::Numbers(numbers) => assert_eq!(numbers.len(), PIXELS),
            }
        }
        Ok(())
    }
}

fn picture(colour: ColorType, depth: BitDepth) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 3, 2);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    let samples: Vec<u8> = (0..).take(PIXELS * colour.samples() * depth as usize / 8).collect();
    encoder.write_header().unwrap().write_image_data(&samples).unwrap();
    file
}

/// A reader's options, from a command line.
fn flags<T: Args>(line: &str) -> T {
    let command = T::augment_args(Command::new("reader").no_binary_name(true));
    T::from_arg_matches(&command.try_get_matches_from(line.split_whitespace()).unwrap()).unwrap()
}
