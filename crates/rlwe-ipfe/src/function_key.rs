//! Function keys, and Decrypt.

use std::fmt;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Decrypt, Error, SetupId, Stored, check_entries};
use platform::{SecretBuffer, parallel};

use crate::fraction::nearest_multiple;
use crate::params::{MAX_RECIPE_LEN, result_count};
use crate::{Ciphertext, Params};

/// The slots that one task decrypts.
const TILE: usize = 1024;
/// The values of a ciphertext that are worth a task.
const GRAIN: usize = 1 << 17;

/// The key for one vector of weights. It holds the weights, and doesn't hide them.
#[derive(Clone)]
pub struct FunctionKey {
    params: Params,
    setup: SetupId,
    weights: SecretBuffer<i64>,
    /// The weights and the coefficients of Σ yᵢsᵢ, as they are stored.
    packed: SecretBuffer<u8>,
    transformed: SecretBuffer<u32>,
}

/// The bytes of a two's complement number within ±`bound`.
fn width(bound: u64) -> usize {
    (bound.ilog2() as usize + 2).div_ceil(8)
}

fn pack(values: &[i64], bound: u64, packed: &mut [u8]) {
    for (bytes, value) in packed.chunks_exact_mut(width(bound)).zip(values) {
        bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(stored, byte)| *stored = byte);
    }
}

fn unpack(packed: &[u8], bound: u64) -> Result<SecretBuffer<i64>, Error> {
    let mut values = SecretBuffer::zeroed(packed.len() / width(bound));
    for (value, bytes) in values.iter_mut().zip(packed.chunks_exact(width(bound))) {
        let at_top = bytes.iter().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56);
        *value = at_top as i64 >> (64 - 8 * bytes.len());
    }
    // The usual error would show a secret value.
    check_entries("", &values, bound)
        .map_err(|_| Error::invalid("a value of the key is too large"))?;
    Ok(values)
}

impl FunctionKey {
    pub(crate) fn new(
        params: &Params,
        setup: SetupId,
        weights: &[i64],
        coefficients: &[i64],
    ) -> Self {
        let mut packed = SecretBuffer::zeroed(Self::packed_len(params));
        let (packed_weights, packed_coefficients) = packed.split_at_mut(Self::weights_len(params));
        pack(weights, params.bounds().max_weight(), packed_weights);
        pack(coefficients, params.max_key_coefficient(), packed_coefficients);
        let mut kept = SecretBuffer::zeroed(weights.len());
        kept.copy_from_slice(weights);
        let transformed = params.ring().transform(coefficients);
        Self { params: params.clone(), setup, weights: kept, packed, transformed }
    }

    fn weights_len(params: &Params) -> usize {
        params.bounds().length() * width(params.bounds().max_weight())
    }

    pub(crate) fn packed_len(params: &Params) -> usize {
        Self::weights_len(params) + params.degree() * width(params.max_key_coefficient())
    }

    /// The parameters of this setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The weights that this key was made for.
    pub fn weights(&self) -> &[i64] {
        &self.weights
    }

    /// The inner product of the weights with each vector of the ciphertext.
    pub fn decrypt_batch(&self, ciphertext: &Ciphertext) -> Result<Vec<i64>, Error> {
        self.check_fits(ciphertext)?;
        Ok(self.open(ciphertext, &ciphertext.transformed_head(self.params.ring())))
    }

    pub(crate) fn check_fits(&self, ciphertext: &Ciphertext) -> Result<(), Error> {
        ciphertext.setup_id().check(self.setup, "key")?;
        if ciphertext.shape() != self.params.shape(ciphertext.slots()) {
            return Err(Error::invalid("the ciphertext's shape is not that of its setup"));
        }
        Ok(())
    }

    /// Rounds each slot of Σ yᵢ·ctᵢ − ct₀·sk to the nearest result. `head` is ct₀, transformed.
    pub(crate) fn open(&self, ciphertext: &Ciphertext, head: &[u32]) -> Vec<i64> {
        let (ring, slots) = (self.params.ring(), ciphertext.slots());
        let stride = slots.next_power_of_two();
        let mut masks = SecretBuffer::zeroed(ring.plans.len() * stride);
        ring.slots_of_product([head, &self.transformed], slots, masks.chunks_exact_mut(stride));

        let (mut results, count) = (vec![0; slots], result_count(self.params.bounds()));
        let grain = GRAIN.div_ceil(TILE * self.weights.len());
        parallel::for_each(
            results.chunks_mut(TILE),
            grain,
            || (),
            |(), tile, results| {
                let range = tile * TILE..tile * TILE + results.len();
                let sums = ciphertext.weighted_sums(&self.weights, range.clone());
                for ((result, sum), slot) in results.iter_mut().zip(&*sums).zip(range) {
                    let mask = ring.fractions.of(&masks, stride, slot);
                    *result = nearest_multiple(sum.wrapping_sub(mask), count);
                }
            },
        );
        results
    }
}

impl Decrypt for FunctionKey {
    type Ciphertext = Ciphertext;
    type Output = i64;

    fn decrypt(&self, ciphertext: &Ciphertext) -> Result<i64, Error> {
        match ciphertext.slots() {
            1 => Ok(self.decrypt_batch(ciphertext)?[0]),
            vectors => Err(Error::BatchCiphertext { vectors }),
        }
    }
}

impl Stored for FunctionKey {
    const KIND: Kind = Kind::RLWE_FUNCTION_KEY;
    // The limit on the public key keeps the length and the degree below 2^20 together.
    const MAX_BODY_LEN: u64 = MAX_RECIPE_LEN + (8 << 20);

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write_body(body);
        body.bytes(&self.packed);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let params = Params::read_body(setup, body)?;
        body.require(Self::packed_len(&params) as u64)?;
        let mut packed = SecretBuffer::zeroed(Self::packed_len(&params));
        body.fill(&mut packed)?;
        let (weights, coefficients) = packed.split_at(Self::weights_len(&params));
        let weights = unpack(weights, params.bounds().max_weight())?;
        let transformed =
            params.ring().transform(&unpack(coefficients, params.max_key_coefficient())?);
        Ok(Self { params, setup, weights, packed, transformed })
    }
}

impl fmt::Debug for FunctionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
