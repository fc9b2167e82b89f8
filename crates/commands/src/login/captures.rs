//! Files of captures: an iris template in JSON, or an embedding in `.npy`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use biometric::cosine::{Capture, Embedding, Error, Modality};
use biometric::{Template, TemplateError};
use platform::console::{Failure, InFile, Result};
use zeroize::Zeroizing;

const MAX_FILE_LEN: usize = Template::MAX_JSON_LEN;

/// Reads a capture. Its first bytes tell its format.
///
/// # Errors
///
/// The file can't be read, is longer than 1 MiB, or doesn't hold one capture.
pub fn read_capture(path: &Path) -> Result<Capture> {
    parse(path)?.in_file(path)
}

/// [`read_capture`], for each of `paths`.
///
/// # Errors
///
/// That of the first file that has one.
pub fn read_captures(paths: &[PathBuf]) -> Result<Vec<Capture>> {
    paths.iter().map(|path| read_capture(path)).collect()
}

/// Reads the mean of a model's unit vectors, from a `.npy` file.
///
/// # Errors
///
/// The file can't be read, or doesn't hold one vector that could be such a mean.
pub fn read_mean(path: &Path) -> Result<Modality> {
    let mean = files::matrix::npy_vector(path, &read_bytes(path)?)?;
    let mean = mean.ok_or("the mean must be a .npy file; save it with numpy.save").in_file(path)?;
    Modality::embedding_with_mean(&mean).in_file(path)
}

/// Turns an error of enrolling from the files at `paths` into one that names the file at fault.
pub fn name_capture(error: Error, paths: &[PathBuf]) -> Failure {
    match error {
        Error::Capture { index, cause, .. } if index < paths.len() => {
            format!("{}: {cause}", paths[index].display()).into()
        }
        error => error.into(),
    }
}

/// The modality of a `--mean` flag if there is one, and otherwise of the capture itself.
pub(super) fn modality(mean: Option<&Path>, capture: &Capture) -> Result<Modality> {
    mean.map_or_else(|| Ok(capture.modality()), read_mean)
}

/// The outer error is about the file, and names it. The inner one is about the capture in it.
pub(super) fn parse(path: &Path) -> Result<Result<Capture, biometric::Error>> {
    let bytes = read_bytes(path)?;
    if let Some(values) = files::matrix::npy_vector(path, &bytes)?.map(Zeroizing::new) {
        return Ok(Embedding::new(&values).map(Capture::from).map_err(Into::into));
    }
    let is_called = |name| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(name));
    let cause = match &bytes[..] {
        [] => "it is empty",
        [b'P', b'K', 3, 4, ..] => "it is an archive; save one embedding with numpy.save",
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] | [b'B', b'M', ..] => {
            "it is a picture, but a capture is an iris template in JSON or an embedding in .npy"
        }
        _ if is_called("npy") => "it doesn't start as a .npy file does",
        _ => match Template::from_json(&bytes) {
            Err(error @ biometric::Error::Template(TemplateError::Json { .. })) => {
                &format!("{error}; if it is an embedding, save it as .npy with numpy.save")
            }
            template => return Ok(template.map(Capture::from)),
        },
    };
    Err(cause).in_file(path)
}

fn read_bytes(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let file = File::open(path).in_file(path)?;
    // Sized once: growing would leave copies of the capture in freed memory. A pipe has no length.
    let len = file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
    let room = len.unwrap_or(u64::MAX).min(MAX_FILE_LEN as u64) as usize + 1;
    let mut bytes = Zeroizing::new(Vec::with_capacity(room));
    file.take(MAX_FILE_LEN as u64 + 1).read_to_end(&mut bytes).in_file(path)?;
    if bytes.len() > MAX_FILE_LEN {
        return Err("it is longer than 1 MiB, so it is not one template or embedding")
            .in_file(path);
    }
    Ok(bytes)
}
