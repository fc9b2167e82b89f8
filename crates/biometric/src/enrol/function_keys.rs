//! The lattice keys that a device hands to its server.

use fe_core::stored::{Field, Reader, Writer};
use fe_core::{Bounds, Error, SetupId, Stored};
use rand_core::CryptoRng;
use rlwe_ipfe::{FunctionKey, MasterKey, Params};
use zeroize::Zeroizing;

use crate::template::layout::BITS;

/// The random sign vectors that estimate a probe's norm.
pub(crate) const GUARDS: usize = 64;

fn params() -> Result<Params, Error> {
    Params::new(Bounds::new(BITS, 1, 1)?)
}

/// Checks that a key is for this protocol, and not for weaker parameters.
pub(crate) fn check_params(found: &Params) -> Result<(), Error> {
    if *found == params()? {
        Ok(())
    } else {
        Err(Error::invalid("a lattice key's parameters are not those of the iris login"))
    }
}

/// The key for the padded code, then those for the guard vectors, all from one master key.
pub(crate) struct FunctionKeys(pub(crate) Vec<FunctionKey>);

impl FunctionKeys {
    /// The key server's work, wherever it runs: a fresh master key, and a key for each function.
    pub(crate) fn derive<R: CryptoRng + ?Sized>(
        weights: &[Zeroizing<Vec<i64>>],
        rng: &mut R,
    ) -> Result<(MasterKey, Self), Error> {
        let master = params()?.master_key(rng);
        let keys = master.key_gen_batch(weights)?;
        Ok((master, Self(keys)))
    }

    pub(crate) fn setup_id(&self) -> SetupId {
        self.0[0].setup_id()
    }
}

impl Field for FunctionKeys {
    fn write(&self, body: &mut Writer<'_>) {
        self.0.iter().for_each(|key| body.object(key));
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
        let keys = Self((0..=GUARDS).map(|_| body.object()).collect::<Result<_, _>>()?);
        for key in &keys.0 {
            check_params(key.params())?;
            keys.setup_id().check(key.setup_id(), "function key")?;
            // Weights are within ±1, so only a zero is even. It would hide an entry from the guard.
            let all_odd = key.weights().iter().fold(1, |all, weight| all & weight);
            if all_odd == 0 {
                return Err(Error::invalid("a function key has a weight that is not ±1"));
            }
        }
        Ok(keys)
    }
}
