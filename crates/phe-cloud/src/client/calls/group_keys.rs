//! Fetching a group's log, and keeping its keys.

use envelope::Id;
use fe_core::stored::Kind;

use super::client::Client;
use crate::client::access::Group;
use crate::client::keys::inbox::{Inbox, Ring};
use crate::client::keys::owned::Holder;
use crate::error::{Error, Refusal, Result};
use crate::protocol::field::{Blob, Codec};
use crate::protocol::group_log::{Change, Entry, GroupLog, Member, group_id};
use crate::protocol::identity::{Address, Card};
use crate::protocol::messages::{ChangeGroup, GetGroup};
use crate::protocol::signed::{Signed, now};

/// Members keep this many of a group's keys, for the grants whose owners haven't caught up yet.
const KEYS_KEPT: usize = 16;

/// A group whose log this client has checked.
pub(super) struct Checked {
    pub(super) log: GroupLog,
    sealed_keys: Option<Blob>,
}

impl Client {
    pub(super) fn group_id(&self, group: &Group) -> Result<Id> {
        Ok(group_id(self.lookup(group.initiator())?.id(), group.name()))
    }

    /// The keys that a grant to the group goes to.
    pub(super) fn group_holder(&mut self, id: Id) -> Result<Holder> {
        let log = match self.keyed(id) {
            // With a member who can't be confirmed the group stays without a key, and gets nothing.
            Err(Error::UnknownUser(_) | Error::Identity(_)) => self.fetch(id)?.log,
            group => group?.log,
        };
        let address = log.address.as_deref().map(Address::decode).transpose();
        Ok(Holder { id, generation: log.generation, address: address.map_err(Error::bad_reply)? })
    }

    /// Whether the cloud's log of a group still leads to or past what `holder` was made from.
    pub(super) fn log_reaches(&mut self, holder: &Holder) -> Result<bool> {
        let log = match self.fetch(holder.id) {
            Err(error) if error.refusal() == Some(Refusal::NotFound) => return Ok(false),
            group => group?.log,
        };
        let same_key = holder.address.as_ref().is_none_or(|it| Some(it.encode()) == log.address);
        Ok(log.generation > holder.generation || log.generation == holder.generation && same_key)
    }

    /// Keys that don't open count as none, or a member who sealed rubbish could hide other grants.
    pub(super) fn group_ring(&mut self, id: Id) -> Result<Ring> {
        let group = self.fetch(id)?;
        Ok(self.ring(&group).unwrap_or_default())
    }

    /// The id binds the initiator's key, so a log that replays goes back to whoever the identity
    /// provider named when the id was worked out.
    pub(super) fn fetch(&mut self, group: Id) -> Result<Checked> {
        let state = self.call(&GetGroup { group })?;
        let log = GroupLog::replay(self.transport.deployment, group, &state.log);
        let log = log.map_err(|fault| Error::BadReply(format!("a group's log: {fault}")))?;
        if log.initiator.is_none() {
            return Err(Error::bad_reply("a group's log is empty"));
        }
        let sealed_keys = state.keys;
        Ok(Checked { log, sealed_keys })
    }

    /// Fetches a group, and gives it a new key if it lacks one and this user is a member.
    pub(super) fn keyed(&mut self, id: Id) -> Result<Checked> {
        let step = |client: &mut Self| {
            let group = client.fetch(id)?;
            if group.log.address.is_some() || !group.log.has(client.id()) {
                return Ok(group);
            }
            // A member who sealed rubbish mustn't be able to block the key that follows them.
            let mut ring = client.ring(&group).unwrap_or_default();
            ring.drain(..ring.len().saturating_sub(KEYS_KEPT - 1));
            let inbox = Inbox::generate(&mut client.rng);
            let address = inbox.address().encode();
            ring.push((group.log.generation, inbox));
            // The key is sealed to this user too, so the key file needn't hold it.
            let mut keys = Vec::new();
            for member in &group.log.members {
                keys.push(client.seal_ring(id, &client.confirm(member)?, &ring)?);
            }
            client.extend(id, group.log.head, Change::NewKey { address }, keys)?;
            client.fetch(id)
        };
        self.until_current(step, |_| Ok(()))
    }

    fn confirm(&self, member: &Member) -> Result<Card> {
        let card = self.lookup(&member.name)?;
        if card.id() != member.id {
            let cause = format!("the group's member {:?} has another key", member.name);
            return Err(Error::Identity(cause));
        }
        Ok(card)
    }

    pub(super) fn seal_ring(
        &mut self,
        group: Id,
        member: &Card,
        ring: &Ring,
    ) -> Result<(Id, Blob)> {
        let (kind, to) = (Kind::CLOUD_GROUP_KEYS, (member.id(), &member.address));
        Ok((member.id(), self.seal(kind, to, group.as_bytes(), ring)?))
    }

    /// It doesn't matter who sealed the keys, since the newest must be the one in the log.
    pub(super) fn ring(&self, Checked { log, sealed_keys }: &Checked) -> Result<Ring> {
        let outsider = || Error::not_allowed("only a member has the group's keys");
        let signed = Signed::decode(sealed_keys.as_ref().ok_or_else(outsider)?)?;
        let kind = Kind::CLOUD_GROUP_KEYS;
        let verified = signed.verify(kind, self.transport.deployment, self.id())?;
        let unsealing = &self.file.keys.inbox.unsealing;
        let ring = Ring::decode(&verified.unseal(unsealing, log.id.as_bytes())?)?;
        let newest = ring.last().map(|(_, inbox)| inbox.address().encode());
        if log.address.is_some() && newest != log.address {
            return Err(Error::bad_reply("a group's key is not the one in its log"));
        }
        Ok(ring)
    }

    pub(crate) fn extend(
        &mut self,
        group: Id,
        previous: [u8; 32],
        change: Change,
        keys: Vec<(Id, Blob)>,
    ) -> Result<()> {
        let route = self.route(Kind::CLOUD_GROUP_ENTRY, group);
        let entry = Entry { previous, change }.encode();
        let entry = self.signed(self.file.keys.signing.sign(route, now(), entry)?).encode();
        self.call(&ChangeGroup { group, entry, keys })
    }
}
