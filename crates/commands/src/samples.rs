//! The built-in images. They have licences of their own, so a program holds them and passes them in.

use std::path::Path;

use files::idx::Images;

/// A public set of images.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Sample {
    /// Handwritten digits
    Mnist,
    /// Clothes
    FashionMnist,
}

/// The IDX files of a sample.
#[derive(Clone, Copy, Debug)]
pub struct SampleImages {
    images: &'static [u8],
    labels: &'static [u8],
}

impl SampleImages {
    /// The bytes of the two files, plain or gzipped.
    pub const fn new(images: &'static [u8], labels: &'static [u8]) -> Self {
        Self { images, labels }
    }

    pub(crate) fn read(self) -> Result<Images, files::Error> {
        let name = Path::new("the built-in sample");
        let mut set = Images::read(name, self.images)?;
        set.read_labels(name, self.labels)?;
        Ok(set)
    }
}
