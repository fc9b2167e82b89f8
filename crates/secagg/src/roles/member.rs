//! The member: shares in, then one vote and one sum of shares out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use envelope::Envelope;
use fe_core::{SetupId, StoreError, Stored};
use rand_core::CryptoRng;

use crate::ledger::record;
use crate::mask::Share;
use crate::messages::{List, Message, Proposal, Quorum, Receipt, Vote};
use crate::{Descriptor, Error, Identity, LedgerStore};

/// A member of the committee in one round. It holds 8 KiB for each client, in memory alone.
///
/// After a restart, join again and have the shares sent again. The ledger then allows only the list
/// that the member has voted for, if it has.
pub struct Member {
    descriptor: Descriptor,
    identity: Identity,
    /// By client, with the submission's id.
    shares: BTreeMap<usize, (SetupId, Share)>,
    stage: Stage,
}

enum Stage {
    Collecting,
    Voted { list: [u8; 32], sum: Share },
    Answered { list: [u8; 32], answer: Vec<u8> },
}

impl Member {
    /// Records the round in `ledger`, and joins it. The member can then never vote in an earlier round.
    ///
    /// # Errors
    ///
    /// If the party is not in the committee, or has joined a later round, or this one under another
    /// descriptor. Retrying is safe.
    pub fn join<S: LedgerStore + ?Sized>(
        descriptor: &Descriptor,
        identity: &Identity,
        ledger: &S,
    ) -> Result<Self, StoreError<S::Error, Error>> {
        descriptor.group().member(identity.id())?;
        record(ledger, identity, |ledger| ledger.join(descriptor))?;
        let (descriptor, identity) = (descriptor.clone(), identity.clone());
        Ok(Self { descriptor, identity, shares: BTreeMap::new(), stage: Stage::Collecting })
    }

    /// Opens a share that the aggregator forwarded. The same one again changes nothing.
    ///
    /// # Errors
    ///
    /// If a client of the roster didn't seal it for this member under this descriptor, if it is from
    /// a client's second submission, or if the member has voted. Nothing changes, so retrying is safe.
    pub fn accept_share(&mut self, share: &[u8]) -> Result<(), Error> {
        if !matches!(self.stage, Stage::Collecting) {
            return Err(Error::OutOfTurn { reason: "this member has voted, and takes no shares" });
        }
        let message = Envelope::from_bytes(share)?;
        let (id, sender) = (message.route().deployment(), message.route().sender());
        let (client, key) = self.descriptor.group().client(sender)?;
        let (route, associated) = self.descriptor.share_context(id, sender, self.identity.id());
        let verified = message.verify_archived(route, key)?;
        let share = Share::new(verified.unseal(&self.identity.unsealing, &associated)?)?;
        let (first, _) = self.shares.entry(client).or_insert((id, share));
        if *first == id { Ok(()) } else { Err(Error::SecondSubmission { client }) }
    }

    /// The *receipt*, a message that tells the aggregator whose shares the member has opened so far.
    ///
    /// # Errors
    ///
    /// If the member has answered, and so has wiped them. Retrying won't help.
    pub fn receipt(&self) -> Result<Vec<u8>, Error> {
        if matches!(self.stage, Stage::Answered { .. }) {
            return Err(Error::OutOfTurn {
                reason: "this member has answered, and holds no shares",
            });
        }
        let list = List(self.shares.iter().map(|(&client, (id, _))| (client, *id)).collect());
        Ok(self.descriptor.sign(&self.identity, &Receipt { list })?.to_bytes())
    }

    /// Records the proposed list of clients in `ledger`, and returns the *vote*, a signature on that
    /// list. The member never signs another list in this round. The same proposal gets the same vote.
    ///
    /// # Errors
    ///
    /// If the list is below the minimum, names a submission whose share the member has not opened,
    /// or is not the first that it votes for. Retrying is safe.
    pub fn vote<S: LedgerStore + ?Sized>(
        &mut self,
        proposal: &[u8],
        ledger: &S,
    ) -> Result<Vec<u8>, StoreError<S::Error, Error>> {
        let Proposal { list: entries } = self.open(proposal)?;
        let list = entries.digest(&self.descriptor);
        let sum = match self.stage {
            Stage::Collecting => Some(self.add_shares(&entries)?),
            Stage::Voted { list: own, .. } | Stage::Answered { list: own, .. } if own == list => {
                None
            }
            _ => return Err(Error::AlreadyVoted { round: self.descriptor.number() }.into()),
        };
        record(ledger, &self.identity, |ledger| ledger.vote(&self.descriptor, list))?;
        if let Some(sum) = sum {
            self.stage = Stage::Voted { list, sum };
        }
        Ok(self.descriptor.sign(&self.identity, &Vote { list })?.to_bytes())
    }

    /// Returns the *answer*, which is the sum of the listed clients' shares, sealed to the aggregator.
    /// It then wipes every share. A later call returns the same answer.
    ///
    /// # Errors
    ///
    /// Unless `quorum` holds the votes of 2c + 1 different members for the list that this one voted
    /// for. Retrying is safe.
    pub fn answer<R: CryptoRng + ?Sized>(
        &mut self,
        quorum: &[u8],
        mut rng: &mut R,
    ) -> Result<Vec<u8>, Error> {
        match &self.stage {
            Stage::Collecting => Err(Error::OutOfTurn { reason: "this member has not voted" }),
            Stage::Answered { list, answer } => {
                self.check_quorum(quorum, list).map(|()| answer.clone())
            }
            Stage::Voted { list, sum } => {
                self.check_quorum(quorum, list)?;
                let answer = self.seal(sum, list, &mut rng)?;
                self.stage = Stage::Answered { list: *list, answer: answer.clone() };
                self.shares.clear();
                Ok(answer)
            }
        }
    }

    fn open<M: Message>(&self, message: &[u8]) -> Result<M, Error> {
        let aggregator = &self.descriptor.group().aggregator().verifying;
        self.descriptor.verify(&Envelope::from_bytes(message)?, aggregator)
    }

    fn add_shares(&self, list: &List) -> Result<Share, Error> {
        self.descriptor.group().check_enough_clients(list.0.len())?;
        let held = list.0.iter().map(|&(client, id)| match self.shares.get(&client) {
            Some((opened, share)) if *opened == id => Ok(share),
            _ => Err(Error::MissingShare { client }),
        });
        Ok(Share::sum(held.collect::<Result<Vec<_>, _>>()?.into_iter()))
    }

    fn check_quorum(&self, quorum: &[u8], list: &[u8; 32]) -> Result<(), Error> {
        let Quorum { votes } = self.open(quorum)?;
        let voters = votes.iter().map(|vote| self.descriptor.verify_vote(vote, list));
        let voters = voters.collect::<Result<BTreeSet<usize>, _>>()?;
        self.descriptor.group().check_quorum("votes", voters.len())
    }

    fn seal(
        &self,
        sum: &Share,
        list: &[u8; 32],
        rng: &mut dyn CryptoRng,
    ) -> Result<Vec<u8>, Error> {
        let route = self.descriptor.answer_route(self.identity.id());
        let (time, key) = (self.descriptor.number(), &self.descriptor.group().aggregator().sealing);
        Ok(self.identity.signing.seal(route, time, sum.bytes(), key, list, rng)?.to_bytes())
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member")
            .field("round", &self.descriptor.number())
            .field("shares", &self.shares.len())
            .finish_non_exhaustive()
    }
}
