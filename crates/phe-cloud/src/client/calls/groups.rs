//! Founding groups, changing who is in them, and keeping their keys.

use envelope::Id;
use fe_core::stored::Kind;

use crate::client::Client;
use crate::client::keys::key_file::Inbox;
use crate::client::keys::owned::{Holder, OwnedGrant};
use crate::error::{Error, Refusal, Result};
use crate::protocol::field::{Blob, Field, records};
use crate::protocol::group_log::{Admission, Change, Entry, GroupLog, Member, group_id};
use crate::protocol::identity::{Address, Card};
use crate::protocol::limits::check_name;
use crate::protocol::messages::{ChangeGroup, GetGroup};
use crate::protocol::signed::{Signed, now};

/// Members keep this many of a group's keys, for the grants whose owners haven't caught up yet.
const KEYS_KEPT: usize = 16;

/// A group's secrets, each with its generation, from the oldest.
pub(crate) type Ring = Vec<(u64, Inbox)>;

records! {
    /// Names a group. Two users' groups of one name are unrelated.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Group {
        initiator: String,
        name: String,
    }
}

impl Group {
    /// The group that the user `initiator` founded as `name`.
    pub fn new(initiator: &str, name: &str) -> Result<Self> {
        check_name(initiator)?;
        check_name(name)?;
        let (initiator, name) = (initiator.into(), name.into());
        Ok(Self { initiator, name })
    }

    /// Who founded it.
    pub fn initiator(&self) -> &str {
        &self.initiator
    }

    /// What they called it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// A group whose log this client has checked.
struct Checked {
    log: GroupLog,
    sealed_keys: Option<Blob>,
}

impl Client {
    /// Founds a group whose only member is this user, unless it exists with this `admission`. The
    /// cloud learns the names of a group and of its members.
    pub fn create_group(&mut self, name: &str, admission: Admission) -> Result<Group> {
        let group = Group::new(&self.file.keys.name, name)?;
        let id = self.group_id(&group)?;
        if id != group_id(self.id(), name) {
            return Err(Error::Identity("the provider has other keys for this user".into()));
        }
        match self.fetch(id) {
            Ok(found) if found.log.initiator.as_ref().is_some_and(|it| it.1 == admission) => {}
            Ok(_) => {
                let rule = format!("the group {name:?} exists, with another rule for admission");
                return Err(Error::NotAllowed(rule));
            }
            Err(error) if error.refusal() == Some(Refusal::NotFound) => {
                let change = Change::Found {
                    group: group.name.clone(),
                    initiator: group.initiator.clone(),
                    admission,
                };
                self.extend(id, [0; 32], change, Vec::new())?;
            }
            Err(error) => return Err(error),
        }
        self.keyed(id)?;
        Ok(group)
    }

    /// The names of a group's members whom the identity provider confirms.
    pub fn members(&mut self, group: &Group) -> Result<Vec<String>> {
        self.member_names(group, true)
    }

    /// The names of members whom the identity provider doesn't know, or knows by another key. Until
    /// the initiator removes them, the group can't replace its key.
    pub fn unconfirmed_members(&mut self, group: &Group) -> Result<Vec<String>> {
        self.member_names(group, false)
    }

    fn member_names(&mut self, group: &Group, confirmed: bool) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for member in self.fetch(self.group_id(group)?)?.log.members {
            // A provider that fails has said nothing about the member.
            let is_confirmed = match self.lookup(&member.name) {
                Err(Error::UnknownUser(_)) => false,
                card => card?.id() == member.id,
            };
            if is_confirmed == confirmed {
                names.push(member.name);
            }
        }
        Ok(names)
    }

    /// Adds `user` to a group, unless they are in it. They can read all that is shared with it.
    pub fn admit(&mut self, group: &Group, user: &str) -> Result<()> {
        let (id, card) = (self.group_id(group)?, self.lookup(user)?);
        let admit = |client: &mut Self| {
            let group = client.keyed(id)?;
            if group.log.has(card.id()) {
                return Ok(());
            }
            let ring = client.ring(&group)?;
            let keys = vec![client.seal_ring(id, &card, &ring)?];
            let (name, key) = (card.name.clone(), card.verifying);
            client.extend(id, group.log.head, Change::Admit { name, key }, keys)
        };
        self.until_current(admit, |_| Ok(()))
    }

    /// As the initiator, takes `user` out of a group and replaces its key. Gives whether they were in
    /// it. Each stream that is shared with the group starts a new epoch before its next append.
    pub fn remove_member(&mut self, group: &Group, user: &str) -> Result<bool> {
        let id = self.group_id(group)?;
        let removed = self.remove(id, |member| member.name == user)?;
        self.keyed(id)?;
        Ok(removed)
    }

    /// Revokes this user's grants to a group, and leaves it. The next member to use the group
    /// replaces its key, since the one who leaves mustn't know it.
    pub fn leave_group(&mut self, group: &Group) -> Result<()> {
        let (id, own) = (self.group_id(group)?, self.id());
        let to_group = |grant: &OwnedGrant| grant.holder.id == id;
        for stream in self.streams() {
            let owned = self.file.stream(&stream)?;
            if !owned.is_confirmed() || owned.grants.iter().any(to_group) {
                self.revoke_if(&stream, to_group)?;
            }
        }
        self.remove(id, |member| member.id == own)?;
        Ok(())
    }

    fn remove(&mut self, id: Id, chosen: impl Fn(&Member) -> bool) -> Result<bool> {
        let remove = |client: &mut Self| {
            let log = client.fetch(id)?.log;
            let Some(member) = log.members.iter().find(|member| chosen(member)) else {
                return Ok(false);
            };
            client.extend(id, log.head, Change::Remove { member: member.id }, Vec::new())?;
            Ok(true)
        };
        self.until_current(remove, |_| Ok(()))
    }

    pub(super) fn group_id(&self, group: &Group) -> Result<Id> {
        Ok(group_id(self.lookup(&group.initiator)?.id(), &group.name))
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
    fn fetch(&mut self, group: Id) -> Result<Checked> {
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
    fn keyed(&mut self, id: Id) -> Result<Checked> {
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

    fn seal_ring(&mut self, group: Id, member: &Card, ring: &Ring) -> Result<(Id, Blob)> {
        let (kind, to) = (Kind::CLOUD_GROUP_KEYS, (member.id(), &member.address));
        Ok((member.id(), self.seal(kind, to, group.as_bytes(), ring)?))
    }

    /// It doesn't matter who sealed the keys, since the newest must be the one in the log.
    fn ring(&self, Checked { log, sealed_keys }: &Checked) -> Result<Ring> {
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
