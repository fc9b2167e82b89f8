//! The public key, and Encrypt.

use std::fmt;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Encrypt, Error, SetupId, Stored};
use platform::{Buffer, SecretBuffer, Simd, parallel};
use rand_core::CryptoRng;

use crate::checked::checked;
use crate::gaussian::Scratch;
use crate::params::{MAX_KEY_BYTES, MAX_RECIPE_LEN, NO_MEMORY};
use crate::streams::{Purpose, Stream, Streams};
use crate::{Ciphertext, Params};

/// The rows that share a stream of noise, and that read one cache line of each vector.
const BLOCK_ROWS: usize = 8;
/// `ntt` uses its widest vectors on multiples of this.
const VECTOR_PAIR: usize = 32;

/// The key that encrypts. It is large: see [`Params::public_key_len`].
#[derive(Clone)]
pub struct PublicKey {
    params: Params,
    setup: SetupId,
    /// a and then each pkᵢ, transformed.
    polynomials: Buffer<u32>,
}

/// Working memory for up to `stride` values of a ciphertext.
struct Values {
    stride: usize,
    /// `stride` residues for each prime.
    residues: SecretBuffer<u32>,
    terms: SecretBuffer<i64>,
    sampler: Scratch,
}

impl Values {
    fn new(params: &Params, count: usize) -> Self {
        let stride = count.next_multiple_of(VECTOR_PAIR);
        let residues = SecretBuffer::zeroed(params.primes().len() * stride);
        Self { stride, residues, terms: SecretBuffer::zeroed(stride), sampler: Scratch::new() }
    }

    /// Adds the terms, times each prime's scale.
    fn add_terms(&mut self, params: &Params, scales: impl Iterator<Item = u32>) {
        let parts = params.ring().plans.iter().zip(self.residues.chunks_exact_mut(self.stride));
        for ((plan, residues), scale) in parts.zip(scales) {
            checked(plan.scale_add(residues, &self.terms, scale));
        }
    }
}

impl PublicKey {
    pub(crate) fn new(params: Params, setup: SetupId, polynomials: Buffer<u32>) -> Self {
        Self { params, setup, polynomials }
    }

    #[cfg(test)]
    pub(crate) fn polynomials(&self) -> &[u32] {
        &self.polynomials
    }

    /// The parameters of this setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Encrypts from 1 to [`Params::degree`] vectors in one ciphertext, each in its own slot.
    /// A few dozen cost little more time than one. A function key opens every slot.
    pub fn encrypt_batch<R: CryptoRng + ?Sized>(
        &self,
        inputs: &[impl AsRef<[i64]>],
        rng: &mut R,
    ) -> Result<Ciphertext, Error> {
        Error::check_range(
            "the number of vectors",
            inputs.len() as u64,
            1..=self.params.degree() as u64,
        )?;
        let inputs: Vec<&[i64]> = inputs.iter().map(AsRef::as_ref).collect();
        self.check_batch(&inputs)?;
        Ok(self.encrypt_slots(&inputs, &Streams::random(rng)))
    }

    fn check_batch(&self, inputs: &[&[i64]]) -> Result<(), Error> {
        let bounds = self.params.bounds();
        let checks =
            parallel::map(inputs.len(), (1usize << 18).div_ceil(bounds.length()), |slot| {
                let check = Simd::chosen().run(
                    #[inline(always)]
                    || bounds.check_input(inputs[slot]),
                );
                check.map_err(|error| error.in_batch(slot))
            });
        checks.into_iter().collect()
    }

    /// ct₀ = a·r + f₀, and the slots of ctᵢ = pkᵢ·r + fᵢ + ⌊q/K⌋·xᵢ.
    fn encrypt_slots(&self, inputs: &[&[i64]], streams: &Streams) -> Ciphertext {
        let (ring, shape) = (self.params.ring(), self.params.shape(inputs.len()));
        let mut ciphertext = Ciphertext::zeroed(self.setup, shape);
        let (head, rows) = ciphertext.parts_mut();
        let r = self.encrypt_head(streams, head);

        let blocks = rows.chunks_mut(BLOCK_ROWS * shape.slots * shape.row_width);
        // The last row needs room for a power of two of slots.
        let room = (BLOCK_ROWS - 1) * shape.slots + shape.slots.next_power_of_two();
        let scratch = || Values::new(&self.params, room);
        parallel::for_each(blocks, 4, scratch, |values, block, packed| {
            let noise = streams.open(Purpose::Rows, block);
            self.encrypt_block(block * BLOCK_ROWS, inputs, &r, noise, values);
            ring.fractions.round(&values.residues, shape.row_width, packed);
        });
        ciphertext
    }

    /// Writes ct₀, and gives r, transformed.
    fn encrypt_head(&self, streams: &Streams, packed: &mut [u8]) -> SecretBuffer<u32> {
        let (ring, gaussian) = (self.params.ring(), &self.params.noise().head);
        let degree = ring.degree();
        let mut values = Values::new(&self.params, degree);
        gaussian.fill(streams.open(Purpose::Head, 0), &mut values.terms, &mut values.sampler);
        let r = ring.transform(&values.terms);

        let a = &self.polynomials[..ring.polynomial_len()];
        ring.slots_of_product([a, &r], degree, values.residues.chunks_exact_mut(degree));
        gaussian.fill(streams.open(Purpose::Head, 1), &mut values.terms, &mut values.sampler);
        values.add_terms(&self.params, std::iter::repeat(1));
        ring.fractions.round(&values.residues, packed.len() / degree, packed);
        r
    }

    /// Leaves the residues of the block that starts at row `first` in `values`, row after row.
    fn encrypt_block(
        &self,
        first: usize,
        inputs: &[&[i64]],
        r: &[u32],
        noise: Stream<'_>,
        values: &mut Values,
    ) {
        let (ring, slots) = (self.params.ring(), inputs.len());
        let rows = BLOCK_ROWS.min(self.params.bounds().length() - first);
        let keys = self.polynomials.chunks_exact(ring.polynomial_len()).skip(1 + first);
        for (row, key) in keys.take(rows).enumerate() {
            let residues = values.residues.chunks_exact_mut(values.stride);
            ring.slots_of_product([key, r], slots, residues.map(|part| &mut part[row * slots..]));
        }

        let row_noise = &self.params.noise().row;
        row_noise.fill(noise, &mut values.terms[..rows * slots], &mut values.sampler);
        values.add_terms(&self.params, std::iter::repeat(1));

        let terms = &mut *values.terms;
        for (slot, input) in inputs.iter().enumerate() {
            for (row, &entry) in input[first..first + rows].iter().enumerate() {
                terms[row * slots + slot] = entry;
            }
        }
        values.add_terms(&self.params, ring.steps.iter().copied());
    }
}

impl Encrypt for PublicKey {
    type Input = [i64];
    type Ciphertext = Ciphertext;

    fn encrypt<R: CryptoRng + ?Sized>(
        &self,
        input: &[i64],
        rng: &mut R,
    ) -> Result<Ciphertext, Error> {
        self.params.bounds().check_input(input)?;
        Ok(self.encrypt_slots(&[input], &Streams::random(rng)))
    }
}

impl Stored for PublicKey {
    const KIND: Kind = Kind::RLWE_PUBLIC_KEY;
    const MAX_BODY_LEN: u64 = MAX_RECIPE_LEN + MAX_KEY_BYTES;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn body_len(&self) -> u64 {
        self.params.body_len() + size_of_val(&*self.polynomials) as u64
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write_body(body);
        let mut words = Vec::new();
        for part in self.polynomials.chunks_exact(self.params.degree()) {
            words.clear();
            words.extend(part.iter().map(|value| value.to_le_bytes()));
            body.bytes(words.as_flattened());
        }
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let params = Params::read_body(setup, body)?;
        let len = (params.bounds().length() + 1) * params.ring().polynomial_len();
        body.require(4 * len as u64)?;
        let mut polynomials = Buffer::<u32>::try_zeroed(len).ok_or(NO_MEMORY)?;
        for (part, &p) in
            polynomials.chunks_exact_mut(params.degree()).zip(params.primes().iter().cycle())
        {
            body.fill(bytemuck::cast_slice_mut(part))?;
            part.iter_mut().for_each(|value| *value = u32::from_le(*value));
            if part.iter().fold(false, |any, &value| any | (value >= p)) {
                return Err(Error::invalid("a value of the public key is not below its prime"));
            }
        }
        Ok(Self { params, setup, polynomials })
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        (self.setup, &self.params, &*self.polynomials)
            == (other.setup, &other.params, &*other.polynomials)
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
