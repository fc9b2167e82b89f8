//! A client's one message. It is not an envelope's body, which would limit it to 64 MiB.

use std::fmt;

use envelope::{Envelope, SEAL_OVERHEAD};
use fe_core::stored::{FRAME_LEN, Field, Kind, Reader, Writer};
use fe_core::{Error as CoreError, SetupId, Stored, check_length};

use crate::group::LIMITS;
use crate::mask::{Packing, SHARE_LEN};
use crate::messages::{Cover, hash};
use crate::{Descriptor, Error, Group, Identity};

/// A masked vector, and a sealed share of its key for each member, under the client's signature.
pub struct Submission {
    cover: Envelope,
    pub(crate) contents: Contents,
}

pub(crate) struct Contents {
    /// Random. It tells the shares of this key from those of another by the same client.
    pub(crate) id: SetupId,
    /// In the committee's order.
    pub(crate) shares: Vec<Envelope>,
    /// The blocks, with each word in little-endian order.
    pub(crate) residues: Vec<u32>,
}

impl Submission {
    pub(crate) fn sign(
        descriptor: &Descriptor,
        client: &Identity,
        contents: Contents,
    ) -> Result<Self, Error> {
        let cover = descriptor.sign(client, &Cover { contents: contents.digest() })?;
        Ok(Self { cover, contents })
    }

    /// The stored length of every honest submission in a round.
    pub(crate) fn len_in(descriptor: &Descriptor) -> usize {
        // Inside another object, an envelope has its setup id in place of a frame.
        let envelope = envelope::OVERHEAD - FRAME_LEN + size_of::<SetupId>();
        let (two_hashes, two_counts) = (2 * 32, 2 * 4);
        let shares = descriptor.group().members() * (envelope + SEAL_OVERHEAD + SHARE_LEN);
        FRAME_LEN + envelope + two_hashes + two_counts + shares + 4 * descriptor.packing.residues()
    }

    /// Checks all that the aggregator can, and gives the client's place in the roster.
    pub(crate) fn verify(&self, descriptor: &Descriptor) -> Result<usize, Error> {
        let (client, key) = descriptor.group().client(self.cover.route().sender())?;
        let cover: Cover = descriptor.verify(&self.cover, key)?;
        if cover.contents != self.contents.digest() {
            return Err(envelope::Error::BadSignature.into());
        }
        let Contents { shares, residues, .. } = &self.contents;
        check_length("the list of shares", shares.len(), descriptor.group().members())?;
        check_length("the masked vector", residues.len(), descriptor.packing.residues())?;
        crate::mask::check_reduced(residues)?;
        Ok(client)
    }

    /// Names a submission that has been verified.
    pub(crate) fn digest(&self) -> [u8; 32] {
        self.cover.digest()
    }
}

impl Contents {
    fn digest(&self) -> [u8; 32] {
        hash("submission", |body| {
            self.id.write(body);
            self.write(body);
        })
    }

    fn write(&self, body: &mut Writer<'_>) {
        self.shares.write(body);
        body.count(self.residues.len());
        body.bytes(bytemuck::cast_slice(&self.residues));
    }
}

impl Stored for Submission {
    const KIND: Kind = Kind::SECAGG_SUBMISSION;
    const MAX_BODY_LEN: u64 = (4 * Packing::MAX_RESIDUES
        + (1 + Group::MAX_MEMBERS) * (envelope::OVERHEAD + SEAL_OVERHEAD + SHARE_LEN))
        as u64;

    fn setup_id(&self) -> SetupId {
        self.contents.id
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.cover.write(body);
        self.contents.write(body);
    }

    fn read_body(id: SetupId, body: &mut Reader<'_>) -> Result<Self, CoreError> {
        let (cover, shares) = body.within(LIMITS, Field::read)?;
        let count = body.count("the length of the masked vector", Packing::MAX_RESIDUES, 4)?;
        let mut residues = vec![0; count];
        body.fill(bytemuck::cast_slice_mut(&mut residues))?;
        Ok(Self { cover, contents: Contents { id, shares, residues } })
    }
}

impl fmt::Debug for Submission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Submission").field("cover", &self.cover).finish_non_exhaustive()
    }
}
