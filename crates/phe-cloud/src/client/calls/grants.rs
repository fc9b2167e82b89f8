//! Giving access to a stream, and taking it back.

use std::ops::{Range, RangeBounds, RangeInclusive};

use envelope::Id;

use super::client::Client;
use super::queries::in_requests;
use crate::client::access::{Access, Grantee};
use crate::client::keys::owned::{Holder, OwnedGrant, spans};
use crate::client::time::Interval;
use crate::error::{Error, Result};
use crate::protocol::limits::{MAX_GRANTS, at_most};
use crate::protocol::messages::{CloseBuckets, Mode};

/// Access that this user has given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    stream: String,
    id: Id,
    grantee: Grantee,
    access: Access,
    times: Interval,
}

impl Grant {
    fn new(stream: &str, grant: &OwnedGrant) -> Self {
        Self {
            stream: stream.into(),
            id: grant.id,
            grantee: grant.grantee.clone(),
            access: grant.access,
            times: grant.times,
        }
    }

    /// The stream's name.
    pub fn stream(&self) -> &str {
        &self.stream
    }

    /// Whom it is for.
    pub fn grantee(&self) -> &Grantee {
        &self.grantee
    }

    /// What it opens.
    pub fn access(&self) -> Access {
        self.access
    }

    /// The times that it covers.
    pub fn range(&self) -> RangeInclusive<i64> {
        self.times.first..=self.times.last
    }
}

impl Client {
    /// Lets a user, given by name, or a [`Group`](crate::Group) query `range` of a stream, with
    /// readings that arrive later. The same call again gives the same grant. A stream has up to 32.
    ///
    /// The cloud enforces the range and the `access`. If it colludes with the grantee, they can
    /// read the whole stream.
    pub fn grant(
        &mut self,
        stream: &str,
        grantee: impl Into<Grantee>,
        access: Access,
        range: impl RangeBounds<i64>,
    ) -> Result<Grant> {
        let (mut owned, grantee) = (self.current(stream)?.clone(), grantee.into());
        if owned.options.mode != Mode::Sharing {
            return Err(Error::NotAllowed(format!("the stream {stream:?} is not in sharing mode")));
        }
        let times = Interval::ALL.select(&range);
        let times = times.ok_or_else(|| Error::not_allowed("the range of a grant is empty"))?;
        // Readings of part of a bucket, taken from its sum, would give away the rest of it.
        if owned.options.grid.is_some() || access == Access::Aggregates {
            owned.grid()?.labels(owned.label_offset, times)?;
        }
        let holder = match &grantee {
            Grantee::Group { group } => self.group_holder(self.group_id(group)?)?,
            Grantee::User { name } => {
                let card = self.lookup(name)?;
                Holder { id: card.id(), generation: 0, address: Some(card.address) }
            }
        };
        let same = |grant: &&OwnedGrant| {
            (grant.holder.id, grant.access, grant.times) == (holder.id, access, times)
        };
        if let Some(grant) = owned.grants.iter().find(same) {
            return Ok(Grant::new(stream, grant));
        }
        at_most("the number of grants", owned.grants.len() + 1, MAX_GRANTS)?;
        let grant = OwnedGrant { id: self.fresh_id(), grantee, access, times, holder };
        owned.grants.push(grant.clone());
        self.revise(owned)?;
        Ok(Grant::new(stream, &grant))
    }

    /// A stream's grants, from the oldest.
    pub fn grants(&mut self, stream: &str) -> Result<Vec<Grant>> {
        let grants = self.current(stream)?.grants.iter();
        Ok(grants.map(|grant| Grant::new(stream, grant)).collect())
    }

    /// Ends a grant, if it still stands, and in the same step starts a new epoch. So its token opens
    /// nothing that is appended from now on. To cut the token off from the older epochs too,
    /// [re-key](Client::rekey) them.
    pub fn revoke(&mut self, grant: &Grant) -> Result<()> {
        self.revoke_checked(&grant.stream, |other| other.id == grant.id).map(drop)
    }

    /// [Revokes](Client::revoke) all of a stream's grants to one user or group, with one new epoch, and
    /// gives their number. A user keeps what they have through a group.
    ///
    /// # Errors
    ///
    /// If the cloud refuses or can't be reached, it may still serve the grants: repeat the call.
    pub fn revoke_all(&mut self, stream: &str, grantee: impl Into<Grantee>) -> Result<usize> {
        let grantee = grantee.into();
        self.revoke_checked(stream, |grant| grant.grantee == grantee)
    }

    fn revoke_checked(
        &mut self,
        stream: &str,
        ends: impl Fn(&OwnedGrant) -> bool,
    ) -> Result<usize> {
        let count = self.current(stream)?.grants.iter().filter(|grant| ends(grant)).count();
        if count > 0 {
            self.revoke_if(stream, ends)?;
        } else {
            // They are gone from the key file, but a restored cloud would serve them again.
            self.check_not_behind(stream)?;
        }
        Ok(count)
    }

    pub(super) fn revoke_if(
        &mut self,
        stream: &str,
        ends: impl Fn(&OwnedGrant) -> bool,
    ) -> Result<()> {
        let mut owned = self.current(stream)?.clone();
        if !owned.grants.iter().any(&ends) {
            return Ok(());
        }
        owned.grants.retain(|grant| !ends(grant));
        owned.start_epoch(&mut self.rng);
        self.revise(owned)
    }

    /// Declares the buckets of `range` complete, which opens them to grants of aggregates. Gives how
    /// many of them are closed.
    ///
    /// A closed bucket's sum never changes, whatever is appended or deleted later. One with too few
    /// readings stays open, and a later call may close it. One with more than the stream's split
    /// allows terms is an error.
    pub fn close_buckets(&mut self, stream: &str, range: Range<i64>) -> Result<u64> {
        let owned = self.current(stream)?;
        let (grid, offset) = (owned.grid()?, owned.label_offset);
        let (stream, indexes) = (owned.id, owned.indexes());
        grid.label(offset, range.start)?;
        grid.label(offset, range.end)?;
        let mut closed = 0u64;
        in_requests(&Interval::cut(range, grid.width())?, indexes.len(), |buckets| {
            let bucket =
                |times: &Interval| Ok((grid.label(offset, times.first)?, spans(&indexes, *times)));
            let buckets = buckets.iter().map(bucket).collect::<Result<_>>()?;
            closed = closed.saturating_add(self.call(&CloseBuckets { stream, buckets })?);
            Ok(())
        })?;
        Ok(closed)
    }

    /// Moves a stream's grants to their groups' newest keys, with a new epoch if someone has left.
    /// An append or a re-key does this by itself, so only an idle stream needs the call.
    pub fn follow_groups(&mut self, stream: &str) -> Result<()> {
        let mut owned = self.current(stream)?.clone();
        let (mut changed, mut exposed) = (false, false);
        for grant in &mut owned.grants {
            if !matches!(grant.grantee, Grantee::Group { .. }) {
                continue;
            }
            let holder = self.group_holder(grant.holder.id)?;
            if holder.generation < grant.holder.generation {
                return Err(Error::bad_reply("a group's log has lost entries"));
            }
            if holder != grant.holder {
                // A grant that was waiting for a key has no token for the present epoch.
                exposed |= grant.holder.address.is_some();
                changed = true;
                grant.holder = holder;
            }
        }
        if exposed {
            owned.start_epoch(&mut self.rng);
        }
        if changed { self.revise(owned) } else { Ok(()) }
    }
}
