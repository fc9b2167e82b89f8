//! Keeping each group's log, and its members' sealed keys.

use crate::error::Refusal;
use crate::protocol::field::Codec;
use crate::protocol::group_log::{Change, GroupLog};
use crate::protocol::identity::Address;
use crate::protocol::messages::{ChangeGroup, GetGroup, GroupState};
use crate::protocol::signed::Signed;
use crate::server::call::Call;
use crate::server::db::{Lock, groups};
use crate::server::failure::{Result, check_size, damaged, refuse};

const MAX_SEALED_KEYS_LEN: usize = 4096;

pub(crate) fn get(call: &mut Call<'_>, GetGroup { group }: GetGroup) -> Result<GroupState> {
    call.read(|db| {
        let log = groups::entries(db, group)?;
        if log.is_empty() {
            return Err(refuse(Refusal::NotFound, "there is no such group"));
        }
        let keys = groups::sealed_keys(db, group, call.caller)?.filter(|keys| !keys.is_empty());
        Ok(GroupState { log, keys })
    })
}

pub(crate) fn change(call: &mut Call<'_>, request: ChangeGroup) -> Result<()> {
    let (cloud, caller, group) = (call.cloud, call.caller, request.group);
    let signed = Signed::decode(&request.entry)?;
    if signed.signer.id() != caller {
        return Err(refuse(Refusal::Forbidden, "an entry must come from its signer"));
    }
    for (member, keys) in &request.keys {
        cloud.check_listed(*member, "a member")?;
        check_size("the length of a member's keys", keys.len(), MAX_SEALED_KEYS_LEN)?;
    }
    call.write(Lock::Group(group), |db| {
        let mut entries = groups::entries(db, group)?;
        if entries.contains(&request.entry) {
            return Ok(());
        }
        // A stranger is refused before the log is replayed.
        if !entries.is_empty() && groups::sealed_keys(db, group, caller)?.is_none() {
            return Err(refuse(Refusal::Forbidden, "only a member may change the group"));
        }
        let mut log = GroupLog::replay(cloud.deployment(), group, &entries).map_err(damaged)?;
        let lacking = match log.apply(&signed)? {
            Change::Found { .. } => {
                cloud.quotas.allow_group(db, caller, group)?;
                db.check_room()?;
                groups::put_member(db, group, caller, &[])?;
                Vec::new()
            }
            Change::Admit { key, .. } => {
                db.check_room()?;
                vec![key.id()]
            }
            Change::Remove { member } => {
                groups::remove_member(db, group, member)?;
                Vec::new()
            }
            Change::NewKey { address } => {
                Address::decode(&address)?;
                log.members.iter().map(|member| member.id).collect()
            }
        };
        if !request.keys.iter().map(|(member, _)| member).eq(&lacking) {
            let rule = "the keys must be sealed to just those members who lack them";
            return Err(refuse(Refusal::Malformed, rule));
        }
        for (member, keys) in &request.keys {
            groups::put_member(db, group, *member, keys)?;
        }

        entries.push(request.entry.clone());
        groups::save(db, &log, entries)
    })
}
