//! Encrypting a stream of rows.

use std::fmt;
use std::io::{BufWriter, Write};

use fe_core::{SetupId, Stored};
use platform::SecretBuffer;
use rand_core::CryptoRng;

use crate::block::{BUFFER_LEN, Block, MAX_CURVE_POINTS, Rows};
use crate::{Error, MasterKey, Params, PublicKey};

/// The most rows that a writer puts in a block of the hiding scheme.
const MAX_HIDING_ROWS: usize = 8192;
/// The fewest ciphertexts in a full block of that scheme. A key that gains from preparing is
/// prepared again for each block, which costs about as much as decrypting one.
const MIN_HIDING_CIPHERTEXTS: usize = 8;

/// Encrypts rows, and writes their ciphertexts to an output, a block of rows at a time.
///
/// Get one from [`PublicKey::encryptor`] or [`MasterKey::encryptor`]. Call [`Encryptor::push`] for
/// each row, and then [`Encryptor::finish`]. Until then the output is incomplete, and decrypting it
/// gives an error.
#[must_use = "nothing can be decrypted until `finish` is called"]
pub struct Encryptor<'a, W: ?Sized, R: ?Sized> {
    key: Key<'a>,
    setup: SetupId,
    params: Params,
    output: &'a mut W,
    rng: &'a mut R,
    stream: [u8; 16],
    /// Room for a block and one more row. A full block waits for that row, which shows that it is
    /// not the last.
    steps: SecretBuffer<i64>,
    waiting: usize,
    written: u64,
}

enum Key<'a> {
    Public(&'a PublicKey),
    Hiding(&'a fh_ipfe::MasterKey),
}

impl Key<'_> {
    /// How many rows make a full block.
    fn block_rows(&self) -> usize {
        match self {
            Self::Public(key) => key.block_rows(),
            Self::Hiding(key) => {
                let (bounds, packed) =
                    (key.params().bounds(), key.params().records_per_ciphertext());
                let ciphertexts = MAX_CURVE_POINTS / (bounds.length() + 2);
                ciphertexts.clamp(MIN_HIDING_CIPHERTEXTS, MAX_HIDING_ROWS / packed) * packed
            }
        }
    }

    /// Encrypts at most a block of rows, which follow each other in `steps`.
    fn encrypt(&self, steps: &[i64], rng: &mut dyn CryptoRng) -> Result<Rows, fe_core::Error> {
        match self {
            Self::Public(key) => key.encrypt(steps, rng),
            Self::Hiding(key) => {
                let rows: Vec<_> = steps.chunks_exact(key.params().bounds().length()).collect();
                key.encrypt_batch(&rows, rng).map(Rows::Hiding)
            }
        }
    }
}

impl PublicKey {
    /// Starts to encrypt rows to `output`, such as a file or a `Vec<u8>`. It needn't be buffered.
    pub fn encryptor<'a, W: Write + ?Sized, R: CryptoRng + ?Sized>(
        &'a self,
        output: &'a mut W,
        rng: &'a mut R,
    ) -> Encryptor<'a, W, R> {
        Encryptor::new(Key::Public(self), self.setup_id(), *self.params(), output, rng)
    }
}

impl MasterKey {
    /// Does what [`PublicKey::encryptor`] does, for [`Scheme::Hiding`](crate::Scheme::Hiding), which
    /// has no public key. Encrypting spends none of the budget.
    ///
    /// # Errors
    ///
    /// [`Error::NeedsPublicKey`] for any other scheme, with nothing written.
    pub fn encryptor<'a, W: Write + ?Sized, R: CryptoRng + ?Sized>(
        &'a self,
        output: &'a mut W,
        rng: &'a mut R,
    ) -> Result<Encryptor<'a, W, R>, Error> {
        let key = Key::Hiding(self.hiding().ok_or(Error::NeedsPublicKey)?);
        Ok(Encryptor::new(key, self.setup_id(), *self.params(), output, rng))
    }
}

impl<'a, W: Write + ?Sized, R: CryptoRng + ?Sized> Encryptor<'a, W, R> {
    fn new(
        key: Key<'a>,
        setup: SetupId,
        params: Params,
        output: &'a mut W,
        rng: &'a mut R,
    ) -> Self {
        let mut stream = [0; 16];
        rng.fill_bytes(&mut stream);
        let steps = SecretBuffer::zeroed((key.block_rows() + 1) * params.length());
        Self { key, setup, params, output, rng, stream, steps, waiting: 0, written: 0 }
    }

    /// Checks and rounds a row, and adds it to the stream.
    ///
    /// # Errors
    ///
    /// After [`Error::WrongLength`] or [`Error::BadValue`] the row is left out, and you can push
    /// others. After [`Error::Io`] the output is damaged, so start again with an empty one.
    pub fn push(&mut self, row: &[f64]) -> Result<(), Error> {
        let params = self.params;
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

    /// Writes the last block, flushes the output, and gives the number of rows in the stream.
    ///
    /// # Errors
    ///
    /// [`Error::NoRows`], with nothing written, or [`Error::Io`]. It is safe to encrypt the same
    /// rows again, to an empty output.
    pub fn finish(mut self) -> Result<u64, Error> {
        if self.waiting == 0 {
            return Err(Error::NoRows);
        }
        self.write_block(true)?;
        Ok(self.written)
    }

    fn write_block(&mut self, last: bool) -> Result<(), Error> {
        let (setup, params) = (self.setup, self.params);
        let rows =
            self.key.encrypt(&self.steps[..self.waiting * params.length()], &mut self.rng)?;
        let block =
            Block { setup, params, stream: self.stream, first_row: self.written, last, rows };
        block.write_to(BufWriter::with_capacity(BUFFER_LEN, &mut *self.output))?;
        self.written += std::mem::take(&mut self.waiting) as u64;
        Ok(())
    }
}

impl<W: ?Sized, R: ?Sized> fmt::Debug for Encryptor<'_, W, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encryptor").field("setup", &self.setup).finish_non_exhaustive()
    }
}
