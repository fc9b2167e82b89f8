//! The master key: Setup and KeyGen.

use std::fmt;

use bls_ops::{G2Affine, Scalar, Secret};
use fe_core::stored::{Kind, Limits, stored};
use fe_core::{Error, SetupId, check_length};
use platform::parallel;
use rand_core::CryptoRng;

use super::{Client, FunctionKey, Params};
use crate::layers::Layers;
use crate::master_key::{checked, random_scalars};
use crate::points::KeyPoints;
use crate::seed::Seed;

/// The secret that makes function keys. Every client's secret is derived from it, so it opens
/// every client's vectors.
#[derive(Clone)]
pub struct MasterKey {
    setup: SetupId,
    params: Params,
    seed: Seed,
}

impl MasterKey {
    /// Makes the master key of a fresh setup, and the secret of each client, in order. Send each
    /// [`Client`] to that client alone, and keep no copy.
    ///
    /// The master key has no method that makes a client again, because a second copy of a client
    /// could encrypt two vectors for one round.
    pub fn generate<R: CryptoRng + ?Sized>(params: Params, rng: &mut R) -> (Self, Vec<Client>) {
        let (setup, seed) = (SetupId::random(rng), Seed::random(rng));
        let client = |index| Client::new(setup, params, index, seed.of_client(index));
        let clients = (0..params.clients()).map(client).collect();
        (Self { setup, params, seed }, clients)
    }

    /// The parameters of its setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Makes a key from a row of weights for each client, in order. The key serves every round.
    ///
    /// # Errors
    ///
    /// If there is not one row for each client, or a row is outside the bounds. Retrying is safe.
    pub fn key_gen<R: CryptoRng + ?Sized>(
        &self,
        weights: &[impl AsRef<[i64]>],
        rng: &mut R,
    ) -> Result<FunctionKey, Error> {
        let Self { setup, params, ref seed } = *self;
        check_length("the list of the clients' weights", weights.len(), params.clients())?;
        let weights = checked(weights, |y| params.bounds().check_weights(y))?;
        let randomness = random_scalars(params.clients(), rng);
        let mut masks = random_scalars(params.clients(), rng);
        masks[0] = -masks[1..].iter().sum::<Scalar>();

        let mut points =
            Secret::from(vec![G2Affine::default(); params.clients() * params.points()]);
        let fill = |(): &mut (), i: usize, part: &mut [G2Affine]| {
            let layers = Layers::new(&seed.of_client(i), params.width());
            part.copy_from_slice(&layers.key_gen(weights[i], Some(&masks[i]), &randomness[i]));
        };
        parallel::for_each(points.chunks_exact_mut(params.points()), 1, || (), fill);
        Ok(FunctionKey { setup, params, points: KeyPoints::new(points) })
    }
}

stored!(
    MasterKey { params, seed },
    Kind::FH_MULTI_MASTER_KEY,
    Params::LEN + Seed::LEN,
    Limits::NONE,
    setup in setup,
);

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MasterKey").field("setup", &self.setup).finish_non_exhaustive()
    }
}
