//! Setup and KeyGen with a trusted owner.

use std::fmt;

use fe_core::stored::{Kind, Limits, stored};
use fe_core::{Error, KeyGen};
use rand_core::CryptoRng;

use super::roster::RosterName;
use super::{Device, Epoch, Roster, StandingKey};
use crate::points::Points;
use crate::seed::Seed;
use crate::weights::weighted_secret;

/// The secret of every device of an epoch, stored as a seed. It makes any key, under no policy: to
/// issue keys to others, turn it into an [`Authority`](super::Authority).
pub struct MasterKey {
    pub(super) roster: RosterName,
    pub(super) seed: Seed,
}

impl Epoch {
    /// Makes the keys of this epoch. The devices are given out only here, since a second copy of
    /// one would not know which rounds the first has used.
    pub fn setup<R: CryptoRng + ?Sized>(&self, rng: &mut R) -> (Roster, MasterKey, Vec<Device>) {
        let seed = Seed::random(rng);
        let points = Points::from_halves(self.devices(), |i| seed.secret(i).half_of_public());
        let devices = (0..self.devices()).map(|i| Device::new(*self, i, seed.secret(i))).collect();
        let roster = Roster::new(*self, points);
        let master = MasterKey { roster: *roster.name(), seed };
        (roster, master, devices)
    }
}

impl MasterKey {
    /// The epoch that it belongs to.
    pub fn epoch(&self) -> &Epoch {
        &self.roster.epoch
    }
}

impl KeyGen for MasterKey {
    type Function = [i64];
    type FunctionKey = StandingKey;

    fn key_gen(&self, weights: &[i64]) -> Result<StandingKey, Error> {
        self.epoch().bounds().check_weights(weights)?;
        Ok(StandingKey {
            roster: self.roster,
            weights: weights.to_vec(),
            secret: weighted_secret(weights, |i| self.seed.secret(i)),
        })
    }
}

stored!(
    MasterKey { roster, seed },
    Kind::MIFE_EPOCH_MASTER_KEY,
    RosterName::LEN + Seed::LEN,
    Limits::NONE,
    setup = |key| key.epoch().setup_id()
);

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MasterKey").field("epoch", self.epoch()).finish_non_exhaustive()
    }
}
