//! The parties of a deployment, and the rules that the aggregator can't change.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use envelope::{Id, VerifyingKey};
use fe_core::stored::{Field, Kind, Limits, Reader, Writer, records};
use fe_core::{Error as CoreError, SetupId, Stored};
use noise::Budget;

use crate::messages::hash;
use crate::privacy::Privacy;
use crate::{Card, Error};

/// The parties of a deployment: the aggregator, the *roster* of clients and the *committee*. It also
/// fixes the *minimum*, which is the fewest clients in a sum, and any privacy budget.
///
/// Clients and members must get it from someone other than the aggregator, who could otherwise fill
/// the committee or the roster with parties of its own. Clones share their memory.
#[derive(Clone)]
pub struct Group(Arc<Checked>);

records! {
    #[derive(Clone)]
    struct Terms {
        aggregator: Card,
        clients: Vec<VerifyingKey>,
        committee: Vec<Card>,
        minimum: usize,
        privacy: Option<Privacy>,
    }
}

struct Checked {
    terms: Terms,
    digest: [u8; 32],
    client_places: HashMap<Id, usize>,
    member_places: HashMap<Id, usize>,
}

/// No list in a group or a message is longer than the longest roster.
pub(crate) const LIMITS: Limits = Limits { name_len: 0, list_len: Group::MAX_CLIENTS as u32 };

impl Group {
    /// The longest roster. The sum of more keys could wrap around the modulus of the shares.
    pub const MAX_CLIENTS: usize = 4096;
    /// The largest committee.
    pub const MAX_MEMBERS: usize = 256;

    /// A group in which a sum needs at least `minimum` of the `clients`. The `committee` has 3c + 1
    /// members, who may be clients too. Each party's number is its place in its list, from 0.
    ///
    /// # Errors
    ///
    /// If a list has a wrong size or one party twice, or if the minimum is below 2 or above the
    /// number of clients.
    pub fn new(
        aggregator: &Card,
        clients: &[Card],
        committee: &[Card],
        minimum: usize,
    ) -> Result<Self, Error> {
        Self::check(Terms {
            aggregator: aggregator.clone(),
            clients: clients.iter().map(|card| card.verifying).collect(),
            committee: committee.to_vec(),
            minimum,
            privacy: None,
        })
    }

    /// Makes the group *private*, so that its sums are differentially private. Each client then scales
    /// its vector down to a Euclidean length of at most the encoding's clip or bound, and adds noise
    /// to it. It refuses a round that would take it past the `budget`.
    ///
    /// The guarantee holds if each sum has at least `honest` clients who add their noise and keep it
    /// secret. So give the minimum, less the number of clients who may side with the aggregator.
    ///
    /// # Errors
    ///
    /// If `honest` is 0, or above the minimum.
    pub fn with_privacy(self, budget: Budget, honest: usize) -> Result<Self, Error> {
        Self::check(Terms { privacy: Some(Privacy { budget, honest }), ..self.0.terms.clone() })
    }

    /// The number of clients in the roster.
    pub fn clients(&self) -> usize {
        self.0.terms.clients.len()
    }

    /// The number of members in the committee.
    pub fn members(&self) -> usize {
        self.0.terms.committee.len()
    }

    /// The [id](Card::id) of each client, in the roster's order. [`Sum::clients`](crate::Sum::clients)
    /// and errors name a client by its place in this list.
    pub fn client_ids(&self) -> Vec<Id> {
        self.0.terms.clients.iter().map(VerifyingKey::id).collect()
    }

    /// The [id](Card::id) of each member, in the committee's order. That is also the order of the
    /// shares that [`Aggregator::receive`](crate::Aggregator::receive) returns.
    pub fn member_ids(&self) -> Vec<Id> {
        self.committee().iter().map(Card::id).collect()
    }

    /// The fewest clients in a sum.
    pub fn minimum(&self) -> usize {
        self.0.terms.minimum
    }

    /// Each client's budget, if the group is private.
    pub fn budget(&self) -> Option<Budget> {
        self.privacy().map(|privacy| privacy.budget)
    }

    /// c, the most members who may be absent or corrupt.
    pub(crate) fn tolerated(&self) -> usize {
        self.members() / 3
    }

    /// 2c + 1. Any two sets of so many members have an honest one in common.
    pub(crate) fn quorum(&self) -> usize {
        2 * self.tolerated() + 1
    }

    pub(crate) fn privacy(&self) -> Option<Privacy> {
        self.0.terms.privacy
    }

    pub(crate) fn digest(&self) -> [u8; 32] {
        self.0.digest
    }

    pub(crate) fn aggregator(&self) -> &Card {
        &self.0.terms.aggregator
    }

    pub(crate) fn committee(&self) -> &[Card] {
        &self.0.terms.committee
    }

    pub(crate) fn client(&self, id: Id) -> Result<(usize, &VerifyingKey), Error> {
        let place =
            *self.0.client_places.get(&id).ok_or(Error::Stranger { id, role: "a client" })?;
        Ok((place, &self.0.terms.clients[place]))
    }

    pub(crate) fn member(&self, id: Id) -> Result<(usize, &VerifyingKey), Error> {
        let place =
            *self.0.member_places.get(&id).ok_or(Error::Stranger { id, role: "a member" })?;
        Ok((place, &self.committee()[place].verifying))
    }

    pub(crate) fn check_enough_clients(&self, found: usize) -> Result<(), Error> {
        let minimum = self.minimum();
        if found < minimum { Err(Error::TooFewClients { found, minimum }) } else { Ok(()) }
    }

    fn check(terms: Terms) -> Result<Self, Error> {
        let (clients, members) = (terms.clients.len() as u64, terms.committee.len());
        let minimum = terms.minimum as u64;
        CoreError::check_range("the number of clients", clients, 2..=Self::MAX_CLIENTS as u64)?;
        CoreError::check_range("the minimum of clients", minimum, 2..=clients)?;
        if let Some(Privacy { honest, .. }) = terms.privacy {
            CoreError::check_range("the number of honest clients", honest as u64, 1..=minimum)?;
        }
        if members % 3 != 1 || !(4..=Self::MAX_MEMBERS).contains(&members) {
            return Err(Error::CommitteeSize { members });
        }
        Ok(Self(Arc::new(Checked {
            client_places: places("client", terms.clients.iter().map(VerifyingKey::id))?,
            member_places: places("member", terms.committee.iter().map(Card::id))?,
            digest: hash("group", |body| terms.write(body)),
            terms,
        })))
    }
}

fn places(role: &'static str, ids: impl Iterator<Item = Id>) -> Result<HashMap<Id, usize>, Error> {
    let mut places = HashMap::new();
    for (index, id) in ids.enumerate() {
        if places.insert(id, index).is_some() {
            return Err(Error::RepeatedParty { role, index });
        }
    }
    Ok(places)
}

impl Stored for Group {
    const KIND: Kind = Kind::SECAGG_GROUP;
    const MAX_BODY_LEN: u64 = (1 + Self::MAX_MEMBERS as u64) * Card::MAX_BODY_LEN
        + 48 * Self::MAX_CLIENTS as u64
        + 13
        + Privacy::LEN;

    fn setup_id(&self) -> SetupId {
        SetupId::from_digest(self.digest())
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.0.terms.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, CoreError> {
        Self::check(body.within(LIMITS, Terms::read)?).map_err(|error| match error {
            Error::Core(error) => error,
            _ => CoreError::invalid("the committee has a wrong size, or a party is listed twice"),
        })
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group")
            .field("clients", &self.clients())
            .field("members", &self.members())
            .field("minimum", &self.minimum())
            .field("privacy", &self.privacy())
            .finish_non_exhaustive()
    }
}
