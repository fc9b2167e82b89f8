//! Whom a grant is for, and what it opens.

use crate::error::Result;
use crate::protocol::field::{choice, records};
use crate::protocol::limits::check_name;

choice! {
    /// Whom a grant is for.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Grantee {
        /// One user.
        User {
            /// The name that the identity provider knows them by.
            name: String,
        } = 0,
        /// Whoever is a member of a group at the time.
        Group {
            /// The group.
            group: Group,
        } = 1,
    }
}

choice! {
    /// What a grant opens.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Access {
        /// Each reading in the range, and the sum of any part of it.
        Readings = 0,
        /// Only the count and the sum of each bucket that the owner has closed.
        Aggregates = 1,
    }
}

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

impl From<&str> for Grantee {
    fn from(name: &str) -> Self {
        Self::User { name: name.into() }
    }
}

impl From<&String> for Grantee {
    fn from(name: &String) -> Self {
        name.as_str().into()
    }
}

impl From<&Group> for Grantee {
    fn from(group: &Group) -> Self {
        Self::Group { group: group.clone() }
    }
}
