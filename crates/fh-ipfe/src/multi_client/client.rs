//! A client's secret, and the state that keeps it from using a round for two vectors.

use std::fmt;

use bls_ops::{G1Affine, G1Projective, random_nonzero};
use fe_core::stored::{Field, Kind, Reader, Writer};
use fe_core::{SetupId, StoreError, Stored};
use rand_core::CryptoRng;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::{Ciphertext, Error, Params};
use crate::layers::Layers;
use crate::points::CiphertextPoints;
use crate::seed::Seed;

/// The domain of the hash of a label, in the form of RFC 9380.
const LABEL_DOMAIN: &[u8] = b"KEYHOLE-FH-IPFE-V01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_";

/// One client's secret key, and the last round that it encrypted for.
///
/// A client must encrypt only one vector for each round. If it encrypted both x and x′, any
/// function key would reveal ⟨x − x′, yᵢ⟩, where yᵢ is this client's row of weights. So a `Client`
/// refuses to go back to an earlier round, gives out a ciphertext only after its state is saved,
/// and can't be cloned. Never run two copies of the saved state, or restore an older one.
///
/// `ClientFile`, under the feature `fs`, keeps the state in a file.
pub struct Client {
    setup: SetupId,
    params: Params,
    index: usize,
    seed: Seed,
    /// The round, and the fingerprint of its vector.
    last: Option<(u64, [u8; 32])>,
}

impl Client {
    pub(super) fn new(setup: SetupId, params: Params, index: usize, seed: Seed) -> Self {
        Self { setup, params, index, seed, last: None }
    }

    /// The parameters of its setup.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Its number, from 0. A function key's row of weights with this index is the client's.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The last round that it encrypted for, or `None` for a new client.
    pub fn last_round(&self) -> Option<u64> {
        self.last.map(|(round, _)| round)
    }

    /// Encrypts `x` for `round`, which may be any number above the last round. The call first runs
    /// `save`, which must store the client durably, in place of its earlier state.
    ///
    /// The last round's vector may be encrypted again for that same round, since that reveals
    /// nothing new. So after a crash, a failed save or a lost message, repeat the call.
    ///
    /// # Errors
    ///
    /// - [`StoreError::Refused`] if the round is [used](Error::RoundUsed), or `x` is outside the
    ///   bounds. The client is then unchanged.
    /// - [`StoreError::Store`] if `save` fails. The client will then take no other vector for this
    ///   round, but retrying with the same one is safe.
    pub fn encrypt<E, R: CryptoRng + ?Sized>(
        &mut self,
        round: u64,
        x: &[i64],
        save: impl FnOnce(&Self) -> Result<(), E>,
        rng: &mut R,
    ) -> Result<Ciphertext, StoreError<E, Error>> {
        self.use_round(round, x)?;
        save(self).map_err(StoreError::Store)?;
        let (layers, r) =
            (Layers::new(&self.seed, self.params.width()), Zeroizing::new(random_nonzero(rng)));
        let points = CiphertextPoints(layers.encrypt(x, Some(&self.label(round)), &r));
        Ok(Ciphertext { setup: self.setup, client: self.index, round, points })
    }

    fn use_round(&mut self, round: u64, x: &[i64]) -> Result<(), Error> {
        self.params.bounds().check_input(x)?;
        let fingerprint = self.seed.fingerprint(round, x);
        if let Some((last, known)) = self.last.filter(|&(last, _)| round <= last) {
            // A fingerprint covers its round, so an earlier round never matches.
            let repeated = bool::from(fingerprint[..].ct_eq(&known[..]));
            if !repeated {
                return Err(Error::RoundUsed { client: self.index, round, last });
            }
        }
        self.last = Some((round, fingerprint));
        Ok(())
    }

    /// The round's label, hashed to a point whose logarithm nobody knows.
    fn label(&self, round: u64) -> G1Affine {
        let label = [&self.setup.as_bytes()[..], &round.to_le_bytes()].concat();
        G1Projective::hash_to_curve(&label, LABEL_DOMAIN, &[]).into()
    }
}

impl Stored for Client {
    const KIND: Kind = Kind::FH_CLIENT;
    const MAX_BODY_LEN: u64 = (Params::LEN + 4 + Seed::LEN + 1 + 8 + 32) as u64;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.params.write(body);
        body.count(self.index);
        self.seed.write(body);
        self.last.write(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        let (params, index) = (Params::read(body)?, body.u32()?);
        fe_core::Error::check_range("the client", index.into(), 0..=params.clients() as u64 - 1)?;
        let (seed, last) = (Seed::read(body)?, Field::read(body)?);
        Ok(Self { setup, params, index: index as usize, seed, last })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("index", &self.index)
            .field("last_round", &self.last_round())
            .finish_non_exhaustive()
    }
}
