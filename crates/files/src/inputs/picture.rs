//! A PNG file as shades of grey.

use std::io::{self, Cursor, Read};

use png::{Decoder, DecodingError, Transformations};

use super::{Arguments, check_size};

/// Far more than the largest input of a model takes, even with a colour profile.
const MAX_MIB: u64 = 16;
/// Of a sample, once it is widened to 16 bits.
const FULL: u64 = u16::MAX as u64;
/// The shares of red, green and blue in a grey, from ITU-R BT.601, in thousandths.
const LUMA: [u64; 3] = [299, 587, 114];

/// What shows through a transparent pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Background {
    /// For light ink
    Black,
    /// For dark ink
    White,
}

/// The `len` pixels of the image, row by row. Its size is checked before anything is unpacked.
pub(super) fn read(
    file: impl Read,
    len: usize,
    arguments: &Arguments,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    file.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    let is_too_large = bytes.len() as u64 > MAX_MIB << 20;
    let mut decoder = Decoder::new(Cursor::new(bytes));
    let header = decoder.read_header_info().map_err(damaged)?;
    let (width, height) = (header.width as usize, header.height as usize);
    check_size("the image has", width, height, len).map_err(|cause| cause + "; resize it")?;
    if is_too_large {
        return Err(format!("it is larger than {MAX_MIB} MiB"));
    }

    // This leaves grey or RGB, perhaps with alpha, in 8 or 16 bits.
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or("the image is too large")?];
    let frame = reader.next_frame(&mut samples).map_err(damaged)?;
    reader.finish().map_err(damaged)?;
    check_size("its first frame has", frame.width as usize, frame.height as usize, len)?;

    let sample_len = frame.bit_depth as usize / 8;
    let pixels = samples.chunks_exact(sample_len * frame.color_type.samples());
    let pixels = pixels.map(|pixel| grey(pixel, sample_len, arguments));
    let pixels = pixels.collect::<Option<Vec<u8>>>().ok_or(
        "it has transparent pixels; say what lies behind them with --background black|white",
    )?;

    let side = len.isqrt();
    if side * side == len && width != height {
        warnings.push(format!(
            "the image is {width} × {height}, but the model may expect {side} × {side}"
        ));
    }
    if !arguments.invert && has_light_edge(&pixels, width) {
        warnings.push(
            "its background is light; if the model knows light ink on black, as in MNIST, give --invert"
                .into(),
        );
    }
    Ok(pixels)
}

/// A pixel's shade, or `None` if it depends on a background that wasn't given.
fn grey(pixel: &[u8], sample_len: usize, arguments: &Arguments) -> Option<u8> {
    let channels = pixel.len() / sample_len;
    // Repeating its byte widens a sample of 8 bits.
    let sample = |channel: usize| {
        let bytes = &pixel[channel * sample_len..][..sample_len];
        u64::from(u16::from_be_bytes([bytes[0], bytes[sample_len - 1]]))
    };
    let luma: u64 =
        (0..3).map(|colour| LUMA[colour] * sample(if channels < 3 { 0 } else { colour })).sum();
    let alpha = if channels.is_multiple_of(2) { sample(channels - 1) } else { FULL };
    let behind = match arguments.background {
        Some(Background::White) => 1000 * FULL,
        None if alpha < FULL => return None,
        _ => 0,
    };
    let white = 1000 * FULL * FULL;
    let shade = (((luma * alpha + behind * (FULL - alpha)) * 255 + white / 2) / white) as u8;
    Some(if arguments.invert { !shade } else { shade })
}

/// Whether the top and bottom rows are nearly white, as paper is.
fn has_light_edge(pixels: &[u8], width: usize) -> bool {
    let edge = pixels[..width].iter().chain(&pixels[pixels.len() - width..]);
    edge.map(|&pixel| usize::from(pixel)).sum::<usize>() > 2 * width * 200
}

fn damaged(error: DecodingError) -> String {
    match error {
        DecodingError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            "the PNG file is cut short".into()
        }
        _ => format!("the PNG file is damaged: {error}"),
    }
}
