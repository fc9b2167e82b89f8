//! Encrypting a stream of rows.

use std::fmt;
use std::io::{BufWriter, Write};

use fe_core::Stored;
use platform::SecretBuffer;
use rand_core::CryptoRng;

use crate::block::{BUFFER_LEN, Block};
use crate::{Error, PublicKey};

/// Encrypts rows, and writes them a block at a time. Until [`Encryptor::finish`], what it has
/// written is a cut file, which a reader refuses.
#[must_use = "nothing can be decrypted until `finish` is called"]
pub struct Encryptor<'a> {
    key: &'a PublicKey,
    output: &'a mut dyn Write,
    rng: &'a mut dyn CryptoRng,
    stream: [u8; 16],
    /// Room for a block and one more row. A full block waits for that row, which shows that it is
    /// not the last.
    steps: SecretBuffer<i64>,
    waiting: usize,
    written: u64,
}

impl PublicKey {
    /// Starts a stream of ciphertexts. `output` needs no buffer.
    pub fn encryptor<'a>(
        &'a self,
        output: &'a mut dyn Write,
        rng: &'a mut dyn CryptoRng,
    ) -> Encryptor<'a> {
        let mut stream = [0; 16];
        rng.fill_bytes(&mut stream);
        let steps = SecretBuffer::zeroed((self.block_rows() + 1) * self.params().length());
        Encryptor { key: self, output, rng, stream, steps, waiting: 0, written: 0 }
    }
}

impl Encryptor<'_> {
    /// Adds a row.
    ///
    /// # Errors
    ///
    /// After [`Error::WrongLength`] or [`Error::BadValue`] the row is left out, and the stream can
    /// go on. After [`Error::Io`] the output is damaged, so start again.
    pub fn push(&mut self, row: &[f64]) -> Result<(), Error> {
        let params = self.key.params();
        let place = self.waiting * params.length()..(self.waiting + 1) * params.length();
        params.data.round(
            self.written + self.waiting as u64,
            row,
            &mut self.steps[place.clone()],
        )?;
        if place.end == self.steps.len() {
            self.write_block(false)?;
            self.steps.copy_within(place, 0);
        }
        self.waiting += 1;
        Ok(())
    }

    /// Writes the last block, and gives the number of rows.
    ///
    /// # Errors
    ///
    /// [`Error::NoRows`], with nothing written, or [`Error::Io`].
    pub fn finish(mut self) -> Result<u64, Error> {
        if self.waiting == 0 {
            return Err(Error::NoRows);
        }
        self.write_block(true)?;
        Ok(self.written)
    }

    fn write_block(&mut self, last: bool) -> Result<(), Error> {
        let (setup, params) = (self.key.setup_id(), *self.key.params());
        let rows = self.key.encrypt(&self.steps[..self.waiting * params.length()], self.rng)?;
        let block =
            Block { setup, params, stream: self.stream, first_row: self.written, last, rows };
        block.write_to(BufWriter::with_capacity(BUFFER_LEN, &mut *self.output))?;
        self.written += std::mem::take(&mut self.waiting) as u64;
        Ok(())
    }
}

impl fmt::Debug for Encryptor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encryptor").field("key", self.key).finish_non_exhaustive()
    }
}
