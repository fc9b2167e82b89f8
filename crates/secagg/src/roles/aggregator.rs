//! The aggregator: it relays every message, keeps a running sum, and unmasks it at the end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use envelope::Envelope;
use fe_core::{SetupId, Stored};

use crate::mask::{Key, Share, add_to, subtract_from, unmask};
use crate::messages::{List, Proposal, Quorum, Receipt, for_this_round};
use crate::{Descriptor, Error, Identity, Submission, Sum};

/// The aggregator of one round. It keeps one masked vector, the running sum, and no submission.
///
/// It is safe to retry any of its methods. A refused message changes nothing, so the round goes on
/// without it, and a repeated message is harmless.
///
/// After a restart, make a new aggregator from the same descriptor, and repeat the earlier calls in
/// their order. In particular, call [`propose`](Self::propose) after the same submissions and
/// receipts as before: later ones could change the list, and members vote for only one.
pub struct Aggregator {
    descriptor: Descriptor,
    identity: Identity,
    sum: Vec<u32>,
    /// The submissions in `sum`, by client: each one's id and digest.
    summed: BTreeMap<usize, (SetupId, [u8; 32])>,
    /// The digests of the submissions that were in `sum`, so that a repeat of one is still harmless.
    taken_out: BTreeSet<[u8; 32]>,
    /// The list, once it is proposed, and its hash.
    proposed: Option<(List, [u8; 32])>,
    // These three are by member.
    receipts: BTreeMap<usize, List>,
    votes: BTreeMap<usize, Envelope>,
    answers: BTreeMap<usize, Share>,
}

impl Aggregator {
    /// Starts the round.
    ///
    /// # Errors
    ///
    /// If `identity` is not the group's aggregator.
    pub fn new(descriptor: &Descriptor, identity: &Identity) -> Result<Self, Error> {
        if identity.card() != *descriptor.group().aggregator() {
            return Err(Error::Stranger { id: identity.id(), role: "the aggregator" });
        }
        Ok(Self {
            descriptor: descriptor.clone(),
            identity: identity.clone(),
            sum: vec![0; descriptor.packing.residues()],
            summed: BTreeMap::new(),
            taken_out: BTreeSet::new(),
            proposed: None,
            receipts: BTreeMap::new(),
            votes: BTreeMap::new(),
            answers: BTreeMap::new(),
        })
    }

    /// The signed descriptor, for every client and member to [open](Descriptor::open).
    ///
    /// # Errors
    ///
    /// Only if it can't be signed, which no valid descriptor causes.
    pub fn announcement(&self) -> Result<Vec<u8>, Error> {
        self.descriptor.announce(&self.identity)
    }

    /// Adds a client's submission to the running sum, and gives a share to forward to each member, in
    /// the committee's order. Keep the submission on disk until the round ends: once the list is
    /// proposed, it may have to be [taken out](Aggregator::take_out).
    ///
    /// # Errors
    ///
    /// If it is damaged, forged or for another descriptor, if its client has sent a different one, or
    /// if it first arrives after the list is proposed. A submission that was received before is no
    /// error: it isn't added again, and its shares are returned again.
    pub fn receive(&mut self, submission: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
        let submission = Submission::from_bytes(submission)?;
        let client = submission.verify(&self.descriptor)?;
        if !self.holds(client, &submission)? && !self.taken_out.contains(&submission.digest()) {
            if self.proposed.is_some() {
                let reason = "the list is proposed, and this submission is not in it";
                return Err(Error::OutOfTurn { reason });
            }
            add_to(&mut self.sum, &submission.contents.residues);
            self.summed.insert(client, (submission.contents.id, submission.digest()));
        }
        Ok(submission.contents.shares.iter().map(Envelope::to_bytes).collect())
    }

    /// Notes whose shares a member has opened. Of two receipts from one member, the longer counts.
    ///
    /// # Errors
    ///
    /// If it is not a member's receipt under this descriptor.
    pub fn accept_receipt(&mut self, receipt: &[u8]) -> Result<(), Error> {
        let message = Envelope::from_bytes(receipt)?;
        let (member, key) = self.descriptor.group().member(message.route().sender())?;
        let Receipt { list } = self.descriptor.verify(&message, key)?;
        if self.receipts.get(&member).is_none_or(|earlier| earlier.0.len() <= list.0.len()) {
            self.receipts.insert(member, list);
        }
        Ok(())
    }

    /// Closes the round to clients, and returns the *proposal* to send to every member. It takes the
    /// 2c + 1 members who have opened the most shares, and lists the submissions whose shares they
    /// have all opened. Later calls return the same proposal.
    ///
    /// # Errors
    ///
    /// If there are fewer than 2c + 1 receipts, or the list would be below the minimum. The round
    /// stays open, so wait for more and try again.
    pub fn propose(&mut self) -> Result<Vec<u8>, Error> {
        let list = match &self.proposed {
            Some((list, _)) => list.clone(),
            None => self.choose()?,
        };
        self.proposed = Some((list.clone(), list.digest(&self.descriptor)));
        Ok(self.descriptor.sign(&self.identity, &Proposal { list })?.to_bytes())
    }

    /// The clients who are in the running sum but not in the proposed list, as places in the
    /// [roster](crate::Group::client_ids). Pass their submissions to [`take_out`](Self::take_out).
    pub fn omitted(&self) -> Vec<usize> {
        let Some((list, _)) = &self.proposed else { return Vec::new() };
        self.entries().filter(|entry| !list.contains(entry)).map(|(client, _)| client).collect()
    }

    /// Takes the submission of an [omitted](Aggregator::omitted) client out of the running sum. Any
    /// other valid submission changes nothing, so it is safe to pass them all.
    ///
    /// # Errors
    ///
    /// If no list is proposed, or the bytes are not the submission that was received.
    pub fn take_out(&mut self, submission: &[u8]) -> Result<(), Error> {
        let submission = Submission::from_bytes(submission)?;
        let client = submission.verify(&self.descriptor)?;
        let listed = self.proposed()?.0.contains(&(client, submission.contents.id));
        if self.holds(client, &submission)? && !listed {
            subtract_from(&mut self.sum, &submission.contents.residues);
            self.summed.remove(&client);
            self.taken_out.insert(submission.digest());
        }
        Ok(())
    }

    /// Keeps a member's vote.
    ///
    /// # Errors
    ///
    /// If it is not a member's vote for the proposed list.
    pub fn accept_vote(&mut self, vote: &[u8]) -> Result<(), Error> {
        let vote = Envelope::from_bytes(vote)?;
        let member = self.descriptor.verify_vote(&vote, &self.proposed()?.1)?;
        self.votes.insert(member, vote);
        Ok(())
    }

    /// The votes of 2c + 1 members, to send to every member who voted.
    ///
    /// # Errors
    ///
    /// If there are fewer. Wait for more, and try again.
    pub fn quorum(&self) -> Result<Vec<u8>, Error> {
        let group = self.descriptor.group();
        group.check_quorum("votes", self.votes.len())?;
        let votes = self.votes.values().take(group.quorum()).cloned().collect();
        Ok(self.descriptor.sign(&self.identity, &Quorum { votes })?.to_bytes())
    }

    /// Keeps a member's answer.
    ///
    /// # Errors
    ///
    /// If it is not a member's answer for the proposed list.
    pub fn accept_answer(&mut self, answer: &[u8]) -> Result<(), Error> {
        let (message, (_, list)) = (Envelope::from_bytes(answer)?, self.proposed()?);
        let (member, key) = self.descriptor.group().member(message.route().sender())?;
        let route = self.descriptor.answer_route(key.id());
        let verified = message.verify_archived(route, key).map_err(for_this_round)?;
        let share = Share::new(verified.unseal(&self.identity.unsealing, list)?)?;
        self.answers.entry(member).or_insert(share);
        Ok(())
    }

    /// Unmasks the sum of the listed clients.
    ///
    /// # Errors
    ///
    /// If there are fewer than c + 1 answers, or an omitted client is not taken out, put that right
    /// and try again. [`Error::AnswersDisagree`] and [`Error::WrongMask`] mean that some party cheated,
    /// and don't show which. After those, or [`Error::NoWeight`], the round is lost.
    pub fn finish(&self) -> Result<Sum, Error> {
        let (descriptor, (list, _)) = (&self.descriptor, self.proposed()?);
        if let Some(&client) = self.omitted().first() {
            return Err(Error::NotTakenOut { client });
        }
        let answers: Vec<_> = self.answers.iter().map(|(&member, share)| (member, share)).collect();
        let key = Key::interpolate(descriptor.group().tolerated(), &answers)?;
        let slots = unmask(&descriptor.packing, &descriptor.digest, &key, &self.sum)?;
        Sum::new(descriptor, list.0.iter().map(|&(client, _)| client).collect(), slots)
    }

    fn proposed(&self) -> Result<&(List, [u8; 32]), Error> {
        self.proposed.as_ref().ok_or(Error::OutOfTurn { reason: "no list is proposed yet" })
    }

    /// Whether the running sum has this submission. It is an error if it has another by that client.
    fn holds(&self, client: usize, submission: &Submission) -> Result<bool, Error> {
        match self.summed.get(&client) {
            Some((_, digest)) if *digest != submission.digest() => {
                Err(Error::SecondSubmission { client })
            }
            held => Ok(held.is_some()),
        }
    }

    fn entries(&self) -> impl Iterator<Item = (usize, SetupId)> {
        self.summed.iter().map(|(&client, &(id, _))| (client, id))
    }

    fn choose(&self) -> Result<List, Error> {
        let group = self.descriptor.group();
        group.check_quorum("receipts", self.receipts.len())?;
        // Only real submissions count, so that a member gains no place by inventing some.
        let mut chosen: Vec<&List> = self.receipts.values().collect();
        chosen.sort_by_cached_key(|list| {
            Reverse(self.entries().filter(|e| list.contains(e)).count())
        });
        chosen.truncate(group.quorum());
        let common = self.entries().filter(|entry| chosen.iter().all(|list| list.contains(entry)));
        let list = List(common.collect());
        group.check_enough_clients(list.0.len()).map(|()| list)
    }
}

impl fmt::Debug for Aggregator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Aggregator")
            .field("round", &self.descriptor.number())
            .field("submissions", &self.summed.len())
            .field("receipts", &self.receipts.len())
            .field("votes", &self.votes.len())
            .field("answers", &self.answers.len())
            .finish_non_exhaustive()
    }
}
