//! A classifier's inputs in PNG. The command line's tests cover the other formats.

use clap::Parser;
use files::inputs::{self, Input, Inputs};
use png::BitDepth::{self, Eight, Four, One, Sixteen};
use png::ColorType::{self, Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    inputs: inputs::Arguments,
}

/// Red, half-transparent green, and blue.
const PALETTE: ([u8; 9], [u8; 2]) = ([255, 0, 0, 0, 255, 0, 0, 0, 255], [255, 128]);

fn png(width: u32, colours: ColorType, depth: BitDepth, samples: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, 1);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    if colours == Indexed {
        encoder.set_palette(&PALETTE.0[..]);
        encoder.set_trns(&PALETTE.1[..]);
    }
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    bytes
}

/// The pixels, and the warnings.
fn read(bytes: &[u8], len: usize, flags: &str) -> Result<(Vec<u8>, String), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let flags = Flags::parse_from(["test"].into_iter().chain(flags.split_whitespace()));
    let mut inputs = Inputs::open(file.path(), len, &flags.inputs).map_err(|e| e.to_string())?;
    let Ok(Some(Input::Pixels(pixels))) = inputs.next_input() else { panic!("no image") };
    let pixels = pixels.to_vec();
    assert_eq!(inputs.next_input().unwrap(), None);
    Ok((pixels, inputs.warnings().iter().map(ToString::to_string).collect()))
}

#[test]
fn every_kind_of_png_becomes_grey() {
    for (colours, depth, samples, flags, expected) in [
        (Grayscale, Eight, &[7, 200][..], "", [7, 200]),
        (Grayscale, Eight, &[7, 200], "--invert", [248, 55]),
        (Grayscale, One, &[0b0100_0000], "", [0, 255]),
        (Grayscale, Four, &[0x1f], "", [17, 255]),
        // 0x01ff / 257 is nearer to 2 than to its first byte.
        (Grayscale, Sixteen, &[0x01, 0xff, 0xff, 0xff], "", [2, 255]),
        (GrayscaleAlpha, Eight, &[7, 255, 200, 255], "", [7, 200]),
        (GrayscaleAlpha, Eight, &[255, 51, 0, 0], "--background black", [51, 0]),
        (Rgb, Eight, &[9, 9, 9, 0, 255, 0], "", [9, 150]),
        (Rgb, Sixteen, &[255, 255, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255], "", [76, 29]),
        (Rgba, Eight, &[0, 0, 0, 51, 9, 9, 9, 0], "--background white --invert", [51, 0]),
        (Indexed, Eight, &[0, 2], "", [76, 29]),
        (Indexed, Four, &[0x12], "--background black", [75, 29]),
    ] {
        let found = read(&png(2, colours, depth, samples), 2, flags);
        assert_eq!(found, Ok((expected.to_vec(), String::new())), "{colours:?} {depth:?}");
    }
}

#[test]
fn doubtful_pictures_get_an_error_or_a_warning() {
    let paper = png(4, Grayscale, Eight, &[255; 4]);
    let warnings = read(&paper, 4, "").unwrap().1;
    assert!(warnings.contains("may expect 2 × 2") && warnings.contains("--invert"), "{warnings}");
    assert!(read(&paper, 9, "").unwrap_err().contains("4 × 1 = 4 pixels, but the model takes 9"));
    assert!(read(&png(2, Indexed, Eight, &[0, 1]), 2, "").unwrap_err().contains("--background"));
}

#[test]
fn no_cut_or_changed_byte_gives_another_image() {
    let whole = png(2, Rgb, Eight, &[9, 9, 9, 0, 255, 0]);
    for at in 8..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 4;
        for bytes in [&whole[..at], &changed] {
            assert!(read(bytes, 2, "").is_err(), "byte {at} of {}", bytes.len());
        }
    }
}
