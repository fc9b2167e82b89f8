//! Keeping each group's log, and its members' sealed keys.

use envelope::Id;

use crate::error::{Refusal, Result};
use crate::protocol::field::{Blob, Field};
use crate::protocol::group_log::{Change, GroupLog};
use crate::protocol::identity::Address;
use crate::protocol::messages::{ChangeGroup, GetGroup, GroupState};
use crate::protocol::signed::Signed;
use crate::server::call::{Call, check_size};
use crate::server::store::{Db, Lock, damaged, params};

const MAX_SEALED_KEYS_LEN: usize = 4096;

pub(crate) fn get(call: &mut Call<'_>, GetGroup { group }: GetGroup) -> Result<GroupState> {
    call.read(|db| {
        let log = log(db, group)?;
        if log.is_empty() {
            return Err(Refusal::NotFound.because("there is no such group"));
        }
        let sql = "SELECT sealed_keys FROM members WHERE member = $1 AND roster = $2";
        let keys: Option<Blob> = db.first(sql, &params![&call.caller, &group])?;
        let keys = keys.filter(|keys| !keys.is_empty());
        Ok(GroupState { log, keys })
    })
}

pub(crate) fn change(call: &mut Call<'_>, request: ChangeGroup) -> Result<()> {
    let (caller, deployment, group) = (call.caller, call.deployment(), request.group);
    let signed = Signed::decode(&request.entry)?;
    if signed.signer.id() != caller {
        return Err(Refusal::Forbidden.because("an entry must come from its signer"));
    }
    for (member, keys) in &request.keys {
        call.check_listed(*member, "a member")?;
        check_size("the length of a member's keys", keys.len(), MAX_SEALED_KEYS_LEN)?;
    }
    call.write(Lock::Group(group), |db| {
        let mut log = log(db, group)?;
        if log.contains(&request.entry) {
            return Ok(());
        }
        // A stranger is refused before the log is replayed.
        let sql = "SELECT member FROM members WHERE member = $1 AND roster = $2";
        if !log.is_empty() && db.first::<Id>(sql, &params![&caller, &group])?.is_none() {
            return Err(Refusal::Forbidden.because("only a member may change the group"));
        }
        let mut roster = GroupLog::replay(deployment, group, &log).map_err(damaged)?;
        let lacking = match roster.apply(&signed)? {
            Change::Found { .. } => {
                put_member(db, group, caller, &[])?;
                Vec::new()
            }
            Change::Admit { key, .. } => vec![key.id()],
            Change::Remove { member } => {
                let sql = "DELETE FROM members WHERE member = $1 AND roster = $2";
                db.execute(sql, &params![&member, &group])?;
                Vec::new()
            }
            Change::NewKey { address } => {
                Address::decode(&address)?;
                roster.members.iter().map(|member| member.id).collect()
            }
        };
        if !request.keys.iter().map(|(member, _)| member).eq(&lacking) {
            let rule = "the keys must be sealed to just those members who lack them";
            return Err(Refusal::Malformed.because(rule));
        }
        for (member, keys) in &request.keys {
            put_member(db, group, *member, keys)?;
        }

        log.push(request.entry);
        let sql = "INSERT INTO rosters VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE
            SET generation = excluded.generation, keyless = excluded.keyless, log = excluded.log";
        let keyless = u32::from(roster.address.is_none());
        db.execute(sql, &params![&group, roster.generation, keyless, &log.encode()])?;
        Ok(())
    })
}

fn log(db: &mut Db, group: Id) -> Result<Vec<Blob>> {
    let log: Option<Blob> = db.first("SELECT log FROM rosters WHERE id = $1", &params![&group])?;
    log.map_or(Ok(Vec::new()), |log| Field::decode(&log).map_err(damaged))
}

fn put_member(db: &mut Db, group: Id, member: Id, keys: &[u8]) -> Result<()> {
    let sql = "INSERT INTO members VALUES ($1, $2, $3)
        ON CONFLICT (member, roster) DO UPDATE SET sealed_keys = excluded.sealed_keys";
    db.execute(sql, &params![&member, &group, keys])?;
    Ok(())
}
