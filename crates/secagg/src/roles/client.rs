//! The client: a vector in, and one submission out.

use std::fmt;

use fe_core::{SetupId, StoreError, Stored};
use noise::streams::Streams;
use platform::SecretBuffer;
use rand_core::CryptoRng;

use crate::ledger::record;
use crate::mask::{Key, mask};
use crate::submission::{Contents, Submission};
use crate::{Descriptor, Error, Identity, Input, LedgerStore, privacy};

/// A client in one round.
#[derive(Debug)]
pub struct Client {
    descriptor: Descriptor,
    identity: Identity,
}

/// A client's submission, and what was done to its vector. Only the bytes are for the aggregator:
/// the counts say something about the vector.
pub struct Submitted {
    bytes: Vec<u8>,
    clipped: usize,
    shortened: bool,
}

impl Client {
    /// The client with this `identity`. `model` is what it was given to start from, in the form that
    /// [`Descriptor::new`] took.
    ///
    /// # Errors
    ///
    /// If it is not in the roster, or the round is for another model.
    pub fn new(descriptor: &Descriptor, identity: &Identity, model: &[u8]) -> Result<Self, Error> {
        descriptor.group().client(identity.id())?;
        descriptor.check_model(model)?;
        Ok(Self { descriptor: descriptor.clone(), identity: identity.clone() })
    }

    /// Masks `input`, once `ledger` has stored the round and any privacy that it costs.
    ///
    /// A client submits once in a round. If the submission may be lost, send the same bytes again.
    ///
    /// # Errors
    ///
    /// If the input has a wrong length, a NaN, or an integer or a weight out of bounds, nothing is
    /// stored and a mended one can follow. The ledger refuses a round that is not after the last, or
    /// is past the budget. If the store fails, retrying is safe, but may find the round used.
    ///
    /// The aggregator sees who drops out, so dropping out over bad input tells it of that input.
    pub fn submit<S: LedgerStore + ?Sized, R: CryptoRng + ?Sized>(
        &self,
        input: Input<'_>,
        ledger: &S,
        mut rng: &mut R,
    ) -> Result<Submitted, StoreError<S::Error, Error>> {
        // First, since an announcement can ask for half a gigabyte of slots.
        input.check_length(&self.descriptor)?;
        let mut slots = SecretBuffer::zeroed(self.descriptor.packing.slots());
        let (clipped, shortened) = self.encode(&input, &mut slots, &mut rng)?;
        record(ledger, &self.identity, |ledger| ledger.submit(&self.descriptor))?;
        Ok(Submitted { bytes: self.seal(slots, &mut rng)?.to_bytes(), clipped, shortened })
    }

    // These two are not generic, so that a caller's crate doesn't compile the kernels again.
    fn encode(
        &self,
        input: &Input<'_>,
        slots: &mut [i64],
        rng: &mut dyn CryptoRng,
    ) -> Result<(usize, bool), Error> {
        let (encoding, length) = (self.descriptor.encoding(), self.descriptor.length());
        let clipped = input.encode(&self.descriptor, &Streams::random(rng), slots)?;
        let Some(sampler) = self.descriptor.sampler()? else { return Ok((clipped, false)) };
        let shortened = privacy::shorten(&mut slots[..length], encoding.bound);
        privacy::add_noise(&mut slots[..length], &sampler, &Streams::random(rng));
        Ok((clipped, shortened))
    }

    fn seal(&self, slots: SecretBuffer<i64>, rng: &mut dyn CryptoRng) -> Result<Submission, Error> {
        let (descriptor, group) = (&self.descriptor, self.descriptor.group());
        // The key, the errors and the sharing each take streams of their own purpose.
        let (id, streams) = (SetupId::random(rng), Streams::random(rng));
        let key = Key::sample(&streams);
        let residues = mask(&descriptor.packing, &descriptor.digest, &key, &slots, &streams);

        let (mut shares, own) = (Vec::with_capacity(group.members()), self.identity.id());
        let plain = key.share(group.tolerated(), group.members(), &streams);
        for (share, member) in plain.iter().zip(group.committee()) {
            let (route, associated) = descriptor.share_context(id, own, member.id());
            let (signing, time) = (&self.identity.signing, descriptor.number());
            shares.push(signing.seal(
                route,
                time,
                share.bytes(),
                &member.sealing,
                &associated,
                rng,
            )?);
        }
        Submission::sign(descriptor, &self.identity, Contents { id, shares, residues })
    }
}

impl Submitted {
    /// The message for the aggregator.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// [`Submitted::bytes`], with no copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// How many values were beyond the clip, or a private group's bound, and were set to it.
    pub fn clipped(&self) -> usize {
        self.clipped
    }

    /// In a private group, whether the whole vector was too long, and was scaled down.
    pub fn shortened(&self) -> bool {
        self.shortened
    }
}

impl fmt::Debug for Submitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Submitted").field("bytes", &self.bytes.len()).finish_non_exhaustive()
    }
}
