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

/// A client's submission, and what was done to its vector. Send the aggregator only the bytes, because
/// the other results say something about the vector.
pub struct Submitted {
    bytes: Vec<u8>,
    clipped: usize,
    shortened: bool,
}

impl Client {
    /// The client with this `identity`. `model` is the model that it was given to start from, as the
    /// same bytes that the aggregator passed to [`Descriptor::new`].
    ///
    /// # Errors
    ///
    /// If it is not in the roster, or the round is for another model. Retrying is safe.
    pub fn new(descriptor: &Descriptor, identity: &Identity, model: &[u8]) -> Result<Self, Error> {
        descriptor.group().client(identity.id())?;
        descriptor.check_model(model)?;
        Ok(Self { descriptor: descriptor.clone(), identity: identity.clone() })
    }

    /// Records the round, and any privacy that it costs, in `ledger`. Then masks `input`, and returns
    /// the submission for the aggregator.
    ///
    /// A client submits once in a round. If the submission may be lost, send the same bytes again.
    ///
    /// # Errors
    ///
    /// - The input has a wrong length, a NaN, or an integer or a weight out of bounds. Nothing is
    ///   recorded, so correct it and call again. The aggregator sees who drops out, so a client that
    ///   gives up here tells it something about the input.
    /// - The round is not after the client's last, or is past its budget. Retrying won't help.
    /// - The store fails. Retrying is safe, but the round may have been recorded as used.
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
