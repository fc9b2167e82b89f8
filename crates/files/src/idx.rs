//! IDX files of images and labels, plain or gzipped: the format of MNIST.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::error::{Error, Fault};

/// The most pixels or labels in a file. The header is checked against it before anything more is
/// unzipped, and nothing is unzipped past what the header declares.
const MAX_DATA_LEN: u64 = 1 << 30;
/// The header, and gzip's framing of data that doesn't compress, add less than this.
const MAX_OVERHEAD: u64 = 1 << 20;
pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UNSIGNED_BYTES: u8 = 0x08;

/// Images of one size, and perhaps a label for each.
pub struct Images {
    path: PathBuf,
    height: usize,
    width: usize,
    pixels: Vec<u8>,
    labels: Option<(PathBuf, Vec<u8>)>,
}

impl Images {
    /// Reads a file of images, and perhaps one of their labels.
    pub fn open(images: &Path, labels: Option<&Path>) -> Result<Self, Error> {
        let open = |path| File::open(path).map_err(|cause| Fault::in_file(cause).of(path));
        let mut set = Self::read(images, open(images)?)?;
        if let Some(path) = labels {
            set.read_labels(path, open(path)?)?;
        }
        Ok(set)
    }

    /// Reads the images in `file`, which errors call `path`.
    pub fn read(path: &Path, file: impl Read) -> Result<Self, Error> {
        let refuse = |cause: String| Fault::in_file(cause).of(path);
        let (shape, pixels) = array(file).map_err(refuse)?;
        let (height, width) = sides(&shape).map_err(refuse)?;
        Ok(Self { path: path.to_owned(), height, width, pixels, labels: None })
    }

    /// Reads a label for each image from `file`, which errors call `path`.
    pub fn read_labels(&mut self, path: &Path, file: impl Read) -> Result<(), Error> {
        let refuse = |cause: String| Fault::in_file(cause).of(path);
        let (shape, labels) = array(file).map_err(refuse)?;
        if labels.len() != shape[0] {
            return Err(refuse(format!("its shape is {shape:?}, so it holds images, not labels")));
        }
        if labels.len() != self.count() {
            let (found, images, expected) = (labels.len(), self.path.display(), self.count());
            let cause = format!("it has {found} labels, but {images} has {expected} images");
            return Err(refuse(cause));
        }
        self.labels = Some((path.to_owned(), labels));
        Ok(())
    }

    /// The file of images.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of rows in an image.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The number of pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of images, which is at least one.
    pub fn count(&self) -> usize {
        self.pixels.len() / (self.height * self.width)
    }

    /// The pixels of one image, row by row. It panics unless `index` is below the count.
    pub fn pixels(&self, index: usize) -> &[u8] {
        let len = self.height * self.width;
        &self.pixels[index * len..][..len]
    }

    /// The file of labels, and its labels.
    pub fn labels(&self) -> Option<(&Path, &[u8])> {
        let (path, labels) = self.labels.as_ref()?;
        Some((path, labels))
    }
}

impl fmt::Debug for Images {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Images").field("path", &self.path).finish_non_exhaustive()
    }
}

/// The height and width of the images in an array.
pub(crate) fn sides(shape: &[usize]) -> Result<(usize, usize), String> {
    if shape.len() == 1 {
        return Err("it has one dimension, so it holds labels, not images".into());
    }
    // A single channel is no dimension. Anything but a grid of pixels counts as one long row.
    let sides: Vec<usize> = shape[1..].iter().copied().filter(|&side| side > 1).collect();
    Ok(match sides[..] {
        [height, width] => (height, width),
        _ => (1, sides.iter().product()),
    })
}

/// The shape and all the entries of an array.
fn array(file: impl Read) -> Result<(Vec<usize>, Vec<u8>), String> {
    let mut array = Array::new(file)?;
    let entries = array.take(array.left)?;
    Ok((array.shape, entries))
}

/// An array that isn't empty, whose entries are read in parts.
pub(crate) struct Array<'a> {
    file: Box<dyn Read + 'a>,
    pub(crate) shape: Vec<usize>,
    len: u64,
    /// How many entries are still to be read.
    pub(crate) left: u64,
}

impl<'a> Array<'a> {
    pub(crate) fn new(file: impl Read + 'a) -> Result<Self, String> {
        let mut file = file.take(MAX_DATA_LEN + MAX_OVERHEAD);
        let start = read_up_to(&mut file, 2)?;
        let is_gzipped = start == GZIP_MAGIC;
        let whole = Cursor::new(start).chain(file);
        let mut file: Box<dyn Read> = if is_gzipped {
            Box::new(MultiGzDecoder::new(whole))
        } else {
            Box::new(BufReader::new(whole))
        };
        let (shape, len) = read_header(&mut file)?;
        Ok(Self { file, shape, len, left: len })
    }

    /// The next `count` entries. With the last of them, the file must end.
    pub(crate) fn take(&mut self, count: u64) -> Result<Vec<u8>, String> {
        let entries = read_up_to(&mut self.file, count)?;
        self.left -= entries.len() as u64;
        let Self { shape, len, left, .. } = &*self;
        if (entries.len() as u64) < count {
            return Err(cut_short(len - left, *len, &format!("the shape {shape:?}")));
        }
        // Reading to the end is also what checks gzip's checksum.
        if self.left == 0 && !read_up_to(&mut self.file, 1)?.is_empty() {
            let Self { shape, len, .. } = self;
            return Err(format!("more bytes follow the {len} that the shape {shape:?} takes"));
        }
        Ok(entries)
    }
}

/// The shape, and the number of entries.
fn read_header(mut file: impl Read) -> Result<(Vec<usize>, u64), String> {
    let dimensions = match read_up_to(&mut file, 4)?[..] {
        [] => return Err("the file is empty".into()),
        [0, 0, UNSIGNED_BYTES, dimensions @ 1..=4] => dimensions,
        [0, 0, UNSIGNED_BYTES, dimensions] => {
            return Err(format!(
                "byte 3 declares {dimensions} dimensions, but there must be 1 to 4"
            ));
        }
        [0, 0, kind, _] => {
            return Err(format!(
                "byte 2 declares entries of type {kind:#04x}, but they must be unsigned bytes, 0x08"
            ));
        }
        ref start => {
            return Err(format!(
                "it is not an IDX file: it starts with {start:02x?}, not [00, 00, 08]"
            ));
        }
    };
    let sizes_len = 4 * u64::from(dimensions);
    let sizes = read_up_to(&mut file, sizes_len)?;
    if (sizes.len() as u64) < sizes_len {
        return Err(cut_short(sizes.len() as u64, sizes_len, "the dimensions"));
    }
    let shape: Vec<usize> =
        sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect();
    let len = shape.iter().fold(1, |len: u64, &size| len.saturating_mul(size as u64));
    if !(1..=MAX_DATA_LEN).contains(&len) {
        return Err(format!(
            "the header declares the shape {shape:?}, but a file must hold from 1 to {MAX_DATA_LEN} entries"
        ));
    }
    Ok((shape, len))
}

fn cut_short(found: u64, len: u64, part: &str) -> String {
    format!("the file is cut short: it has {found} of the {len} bytes for {part}")
}

/// Memory grows with the bytes that arrive, not with what a header claims.
fn read_up_to(file: impl Read, len: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match file.take(len).read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(error) => Err(match error.kind() {
            io::ErrorKind::UnexpectedEof => format!("the gzip stream is cut short: {error}"),
            io::ErrorKind::InvalidInput => format!("the gzip stream is damaged: {error}"),
            _ => error.to_string(),
        }),
    }
}
