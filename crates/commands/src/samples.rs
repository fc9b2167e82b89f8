//! The built-in images, which `../data/README.md` credits. Include it with `#[path]`, beside `idx`.

use std::path::Path;

use crate::common::Result;
use crate::idx::Images;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Sample {
    /// Handwritten digits
    Mnist,
    /// Clothes
    FashionMnist,
}

impl Sample {
    /// The first 100 images of the test set, with their labels.
    pub(crate) fn images(self) -> Result<Images> {
        let [images, labels]: [&[u8]; 2] = match self {
            Self::Mnist => [
                include_bytes!("../data/mnist/images-idx3-ubyte.gz"),
                include_bytes!("../data/mnist/labels-idx1-ubyte"),
            ],
            Self::FashionMnist => [
                include_bytes!("../data/fashion-mnist/images-idx3-ubyte.gz"),
                include_bytes!("../data/fashion-mnist/labels-idx1-ubyte"),
            ],
        };
        let name = Path::new("the built-in sample");
        let mut set = Images::read(name, images)?;
        set.read_labels(name, labels)?;
        Ok(set)
    }
}
