//! Finding and opening what others have shared.

use std::collections::hash_map::{Entry, HashMap};
use std::fmt;
use std::ops::{RangeBounds, RangeInclusive};
use std::sync::{Arc, Mutex, PoisonError};

use envelope::Id;
use fe_core::stored::Kind;

use super::client::Client;
use crate::client::access::Access;
use crate::client::keys::inbox::{Inbox, Ring};
use crate::client::keys::note::{Note, Opening, note_context};
use crate::client::time::{Grid, Interval};
use crate::error::{Error, Refusal, Result};
use crate::protocol::field::Codec;
use crate::protocol::limits::{MAX_EPOCHS, at_most};
use crate::protocol::messages::{Offer, Offers};
use crate::protocol::signed::Signed;

/// Access that another user has given, from [`Client::shared_by`]. Pass it to a query in place of a
/// stream's name. It keeps up with new epochs and keys by itself.
pub struct Shared {
    owner: Id,
    latest: Mutex<Arc<ReceivedGrant>>,
}

/// A grant, as its grantee has it for one revision of the stream.
pub(crate) struct ReceivedGrant {
    pub(crate) stream: Id,
    pub(crate) grant: Id,
    pub(crate) revision: Id,
    pub(crate) note: Note,
    /// The user's own, or a group's.
    pub(crate) inbox: Inbox,
}

impl Shared {
    /// What the owner calls the stream.
    pub fn stream(&self) -> String {
        self.latest().note.stream.clone()
    }

    /// What the grant opens.
    pub fn access(&self) -> Access {
        self.grid().map_or(Access::Readings, |_| Access::Aggregates)
    }

    /// The times that it covers.
    pub fn range(&self) -> RangeInclusive<i64> {
        let times = self.latest().note.times;
        times.first..=times.last
    }

    /// The stream's scale: values count units of 10^−`decimals`.
    pub fn decimals(&self) -> u32 {
        self.latest().note.decimals
    }

    /// The buckets of a grant of aggregates.
    pub fn grid(&self) -> Option<Grid> {
        match self.latest().note.opening {
            Opening::Aggregates { grid, .. } => Some(grid),
            Opening::Readings { .. } => None,
        }
    }

    pub(crate) fn latest(&self) -> Arc<ReceivedGrant> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared")
            .field("stream", &self.stream())
            .field("access", &self.access())
            .finish_non_exhaustive()
    }
}

impl Client {
    /// What `owner` has granted to this user and to this user's groups, by stream and then by range.
    pub fn shared_by(&mut self, owner: &str) -> Result<Vec<Shared>> {
        let owner = self.lookup(owner)?.id();
        let mut all = self.receive(owner, None)?;
        all.sort_by_cached_key(|it| {
            (it.note.stream.clone(), it.note.times.first, it.note.times.last)
        });
        let shared = |received| Shared { owner, latest: Mutex::new(Arc::new(received)) };
        Ok(all.into_iter().map(shared).collect())
    }

    /// The grant by which this user has `access` to `range` of `owner`'s `stream`, if there is one. For
    /// a range with an open end, it is the grant that reaches furthest.
    ///
    /// # Errors
    ///
    /// If the range has an open end and no one grant covers the others, or the cloud refuses or can't
    /// be reached. Repeating the call is safe.
    pub fn shared_stream(
        &mut self,
        owner: &str,
        stream: &str,
        access: Access,
        range: impl RangeBounds<i64>,
    ) -> Result<Option<Shared>> {
        let mut grants = self.shared_by(owner)?;
        grants.retain(|grant| grant.stream() == stream && grant.access() == access);
        if Interval::ALL.select(&range).is_none() {
            return Ok(grants.pop());
        }
        let opened = |grant: Shared| {
            let granted = grant.latest().note.times;
            let asked = granted.select(&range).filter(|asked| granted.covers(*asked))?;
            Some((asked, grant))
        };
        let mut grants: Vec<_> = grants.into_iter().filter_map(opened).collect();
        match grants.iter().position(|one| grants.iter().all(|other| one.0.covers(other.0))) {
            Some(widest) => Ok(Some(grants.swap_remove(widest).1)),
            None if grants.is_empty() => Ok(None),
            None => Err(Error::NotAllowed(format!(
                "{owner:?} has granted several ranges of {stream:?}: give both ends of a range"
            ))),
        }
    }

    pub(super) fn refresh(&mut self, shared: &Shared) -> Result<()> {
        let old = shared.latest();
        let new = self.receive(shared.owner, Some((old.stream, old.grant)))?.pop();
        let new = new.ok_or_else(|| Refusal::Forbidden.because("the grant has ended"))?;
        *shared.latest.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(new);
        Ok(())
    }

    /// All of `owner`'s grants, or `only` the one with this stream and id.
    fn receive(&mut self, owner: Id, only: Option<(Id, Id)>) -> Result<Vec<ReceivedGrant>> {
        let mut from = only.unwrap_or((Id::new([0; 16]), Id::new([0; 16])));
        let (mut all, mut rings) = (Vec::new(), HashMap::new());
        loop {
            let page = self.call(&Offers { owner, from })?;
            let first_of_a_listing = only.is_none() && all.is_empty();
            for group in page.keyless_groups.into_iter().filter(|_| first_of_a_listing) {
                // Anyone can put this user in a group, so one that can't get a key is no error here.
                match self.group_holder(group) {
                    Ok(_)
                    | Err(Error::UnknownUser(_) | Error::Identity(_) | Error::Refused { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
            for offer in &page.offers {
                if only.is_none_or(|only| only == (offer.stream, offer.grant)) {
                    all.extend(self.open_offer(owner, offer, &mut rings)?);
                }
            }
            match page.next {
                Some(next) if next <= from || page.offers.is_empty() => {
                    return Err(Error::bad_reply("a page of grants leads nowhere"));
                }
                Some(next) if only.is_none() => from = next,
                _ => return Ok(all),
            }
        }
    }

    /// `None` if the grant is to a group's key that this user doesn't have.
    fn open_offer(
        &mut self,
        owner: Id,
        offer: &Offer,
        rings: &mut HashMap<Id, Ring>,
    ) -> Result<Option<ReceivedGrant>> {
        let inbox = if offer.grantee == self.id() {
            Some(&self.file.keys.inbox)
        } else {
            let mut keys = match rings.entry(offer.grantee) {
                Entry::Occupied(ring) => ring.into_mut().iter(),
                Entry::Vacant(place) => place.insert(self.group_ring(offer.grantee)?).iter(),
            };
            keys.find(|key| key.0 == offer.generation).map(|key| &key.1)
        };
        let Some(inbox) = inbox else { return Ok(None) };

        let signed = Signed::decode(&offer.note).map_err(Error::bad_reply)?;
        if signed.signer.id() != owner {
            return Err(Error::Identity("a grant is not signed by its owner".into()));
        }
        let kind = Kind::CLOUD_GRANT_NOTE;
        let verified = signed.verify(kind, self.transport.deployment, offer.grantee)?;
        let context = note_context(offer.stream, offer.grant, offer.revision);
        let note = Note::decode(&verified.unseal(&inbox.unsealing, &context)?)?;
        if let Opening::Readings { indexes } = &note.opening {
            at_most("the number of epochs", indexes.len(), MAX_EPOCHS)?;
        }
        Ok(Some(ReceivedGrant {
            stream: offer.stream,
            grant: offer.grant,
            revision: offer.revision,
            note,
            inbox: inbox.clone(),
        }))
    }
}
