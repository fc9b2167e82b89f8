//! A group's access graph: a log of signed entries, each of which names the one before.
//!
//! The server and every client replay it by the same rules, so the cloud can't add a member.

use envelope::{Id, VerifyingKey};
use fe_core::SetupId;
use fe_core::stored::Kind;

use super::field::{Blob, Codec, choice, records};
use super::limits::{MAX_GROUP_ENTRIES, MAX_MEMBERS, at_most};
use super::signed::Signed;
use crate::error::{Error, Refusal, Result};

choice! {
    /// Who may admit members to a group.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Admission {
        /// Every member.
        AnyMember = 0,
        /// Only its initiator.
        InitiatorOnly = 1,
    }
}

choice! {
    pub(crate) enum Change {
        Found { group: String, initiator: String, admission: Admission } = 0,
        Admit { name: String, key: VerifyingKey } = 1,
        Remove { member: Id } = 2,
        /// The address is decoded only where it is used, so that old keys cost nothing.
        NewKey { address: Blob } = 3,
    }
}

records! {
    pub(crate) struct Entry {
        /// The digest of the entry before, or zeros.
        pub(crate) previous: [u8; 32],
        pub(crate) change: Change,
    }
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) id: Id,
}

/// A group, as its log leaves it.
pub(crate) struct GroupLog {
    deployment: SetupId,
    pub(crate) id: Id,
    pub(crate) initiator: Option<(Member, Admission)>,
    pub(crate) members: Vec<Member>,
    /// One more than the number of departures.
    pub(crate) generation: u64,
    /// This generation's public keys, once a member has made them.
    pub(crate) address: Option<Blob>,
    pub(crate) head: [u8; 32],
    len: usize,
}

/// It binds the initiator's key, so nobody else can found a group that passes for this one.
pub(crate) fn group_id(initiator: Id, name: &str) -> Id {
    Id::derive("cloud group", &[initiator.as_bytes(), name.as_bytes()].concat())
}

impl GroupLog {
    pub(crate) fn replay(deployment: SetupId, id: Id, log: &[Blob]) -> Result<Self> {
        at_most("the length of a group's log", log.len(), MAX_GROUP_ENTRIES)?;
        let mut group = Self {
            deployment,
            id,
            initiator: None,
            members: Vec::new(),
            generation: 1,
            address: None,
            head: [0; 32],
            len: 0,
        };
        for entry in log {
            group.apply(&Signed::decode(entry)?)?;
        }
        Ok(group)
    }

    pub(crate) fn has(&self, id: Id) -> bool {
        self.members.iter().any(|member| member.id == id)
    }

    /// Takes the next entry, if its signer may make that change.
    pub(crate) fn apply(&mut self, signed: &Signed) -> Result<Change> {
        let kind = Kind::CLOUD_GROUP_ENTRY;
        let entry = Entry::decode(signed.verify(kind, self.deployment, self.id)?.body())?;
        let signer = signed.signer.id();
        let Some((initiator, admission)) = &self.initiator else {
            self.found(signer, &entry)?;
            return Ok(self.advance(signed, entry));
        };
        if matches!(entry.change, Change::Found { .. }) {
            return Err(Refusal::Conflict.because("the group exists already"));
        }
        if !self.has(signer) {
            return Err(Refusal::Forbidden.because("only a member may change the group"));
        }
        if entry.previous != self.head {
            return Err(Refusal::Outdated.because("the group has changed in the meantime"));
        }
        let by_initiator = signer == initiator.id;
        match &entry.change {
            Change::Admit { .. } if !by_initiator && *admission == Admission::InitiatorOnly => {
                return Err(Refusal::Forbidden.because("only the initiator may admit members"));
            }
            Change::Admit { name, key } => self.admit(name, key.id())?,
            Change::Remove { member } if !by_initiator && *member != signer => {
                return Err(Refusal::Forbidden.because("only the initiator may remove others"));
            }
            Change::Remove { member } if self.has(*member) => {
                self.members.retain(|other| other.id != *member);
                self.generation += 1;
                self.address = None;
            }
            Change::NewKey { address } if self.address.is_none() => {
                self.address = Some(address.clone());
            }
            _ => return Err(Refusal::Conflict.because("the entry would change nothing")),
        }
        Ok(self.advance(signed, entry))
    }

    fn found(&mut self, signer: Id, entry: &Entry) -> Result<()> {
        match &entry.change {
            Change::Found { group, initiator, admission }
                if entry.previous == self.head && group_id(signer, group) == self.id =>
            {
                let initiator = Member { name: initiator.clone(), id: signer };
                self.members.push(initiator.clone());
                self.initiator = Some((initiator, *admission));
                Ok(())
            }
            _ => Err(Refusal::Forbidden.because("only its initiator may found a group")),
        }
    }

    fn admit(&mut self, name: &str, id: Id) -> Result<()> {
        if self.has(id) || self.members.iter().any(|member| member.name == name) {
            return Err(Refusal::Conflict.because("that user is a member already"));
        }
        if self.address.is_none() {
            return Err(Refusal::Conflict.because("the group needs a new key first"));
        }
        let members = self.members.len() + 1;
        // A departure and its new key take two entries, and must always fit.
        if members > MAX_MEMBERS || self.len + 1 + 2 * members > MAX_GROUP_ENTRIES {
            return Err(full());
        }
        self.members.push(Member { name: name.into(), id });
        Ok(())
    }

    fn advance(&mut self, signed: &Signed, entry: Entry) -> Change {
        self.head = signed.envelope.digest();
        self.len += 1;
        entry.change
    }
}

fn full() -> Error {
    Refusal::TooLarge.because(format!(
        "a group has at most {MAX_MEMBERS} members, and {MAX_GROUP_ENTRIES} entries in its log"
    ))
}
