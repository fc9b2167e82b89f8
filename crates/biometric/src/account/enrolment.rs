//! The function keys that a server holds for one device.

use std::fmt;

use envelope::Id;
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Bounds, Error, SetupId, Stored};
use rand_core::CryptoRng;
use rlwe_ipfe::{FunctionKey, MasterKey, Params};

use crate::hamming::blinding::{Bits, signs};
use crate::{BITS, GUARDS, MAX_ENROLMENT_LEN};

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
        functions: &[Bits],
        rng: &mut R,
    ) -> Result<(MasterKey, Self), Error> {
        let master = params()?.master_key(rng);
        let weights: Vec<_> = functions.iter().map(signs).collect();
        let keys = master.key_gen_batch(&weights)?;
        Ok((master, Self(keys)))
    }

    pub(crate) fn setup_id(&self) -> SetupId {
        self.0[0].setup_id()
    }

    pub(crate) fn write(&self, body: &mut Writer<'_>) {
        self.0.iter().for_each(|key| body.object(key));
    }

    pub(crate) fn read(body: &mut Reader<'_>) -> Result<Self, Error> {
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

/// What a server holds of an enrolled iris. It never changes, so it can be cached.
///
/// Keep it secret: with the device's secrets it gives the enrolled code.
pub struct Enrolment {
    pub(crate) id: Id,
    pub(crate) keys: FunctionKeys,
}

impl Enrolment {
    /// The id under which a [`Store`](crate::Store) keeps it.
    pub fn id(&self) -> Id {
        self.id
    }
}

impl Stored for Enrolment {
    const KIND: Kind = Kind::IRIS_ENROLMENT;
    const MAX_BODY_LEN: u64 = MAX_ENROLMENT_LEN as u64;

    fn setup_id(&self) -> SetupId {
        self.keys.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.bytes(self.id.as_bytes());
        self.keys.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self { id: Id::new(body.array()?), keys: FunctionKeys::read(body)? })
    }
}

impl fmt::Debug for Enrolment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Enrolment").field("id", &self.id).finish_non_exhaustive()
    }
}
