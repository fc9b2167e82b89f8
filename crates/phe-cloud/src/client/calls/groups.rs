//! Founding groups, and changing who is in them.

use envelope::Id;

use super::client::Client;
use crate::client::access::Group;
use crate::client::keys::owned::OwnedGrant;
use crate::error::{Error, Refusal, Result};
use crate::protocol::group_log::{Admission, Change, Member, group_id};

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
                    group: group.name().into(),
                    initiator: group.initiator().into(),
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
        for stream in self.file.stream_names() {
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
}
