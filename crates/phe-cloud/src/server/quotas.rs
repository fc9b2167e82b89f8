//! How much one user may store.
//!
//! Each check counts what the database holds, so there is no tally to drift, and all servers agree. It
//! takes the user's lock, after the stream's or the group's, so that two requests can't both take the
//! last place.

use envelope::Id;
use service::db::Db;

use super::db::{Lock, usage};
use super::failure::{Result, refuse};
use crate::error::Refusal;

#[derive(Clone, Copy, Default)]
pub(super) struct Quotas {
    pub(super) streams: Option<u64>,
    pub(super) readings: Option<u64>,
    pub(super) groups: Option<u64>,
}

impl Quotas {
    pub(super) fn allow_stream(self, db: &mut Db, user: Id) -> Result<()> {
        check(db, user, (1, "streams"), self.streams, usage::streams)
    }

    pub(super) fn allow_readings(self, db: &mut Db, user: Id, more: u64) -> Result<()> {
        check(db, user, (more, "readings"), self.readings, usage::readings)
    }

    /// A closed bucket's sum is as large as a reading, and outlasts its readings.
    pub(super) fn allow_closed_sums(self, db: &mut Db, user: Id, more: u64) -> Result<()> {
        check(db, user, (more, "sums of closed buckets"), self.readings, usage::closed_sums)
    }

    /// It also counts `group` against the user.
    pub(super) fn allow_group(self, db: &mut Db, user: Id, group: Id) -> Result<()> {
        check(db, user, (1, "groups"), self.groups, usage::groups)?;
        self.groups.map_or(Ok(()), |_| usage::add_group(db, user, group))
    }
}

fn check(
    db: &mut Db,
    user: Id,
    (more, things): (u64, &str),
    quota: Option<u64>,
    count: fn(&mut Db, Id) -> Result<u64>,
) -> Result<()> {
    let Some(quota) = quota.filter(|_| more > 0) else { return Ok(()) };
    db.lock(Lock::User(user).number())?;
    let held = count(db, user)?;
    if held + more > quota {
        let reason = format!(
            "a user's quota of {things} is {quota}: the caller has {held}, and adds {more}"
        );
        return Err(refuse(Refusal::Forbidden, reason));
    }
    Ok(())
}
