//! Creating a stream, and changing its keys and grants.

use std::collections::HashSet;

use ec_phe::{Mode, PublicKey, Recipient, RekeyToken, ShareToken, Sharing};
use fe_core::Stored;
use platform::parallel;
use service::db::Db;

use super::access::{missing, stale};
use super::buckets;
use crate::error::Refusal;
use crate::protocol::limits::{MAX_EPOCHS, MAX_GRANTS};
use crate::protocol::messages::{CloudGrant, Configure, GetStream, Scope, StreamState};
use crate::server::call::Call;
use crate::server::ciphertexts::in_mode;
use crate::server::db::streams::{self, Stream};
use crate::server::db::{Lock, grants};
use crate::server::failure::{Result, check_size, refuse};

/// Enough for every epoch's index key. It keeps a page of offers within a reply.
const MAX_NOTE_LEN: usize = 12 << 10;

pub(crate) fn configure(call: &mut Call<'_>, request: Configure) -> Result<()> {
    check_size("the number of epochs", request.keys.len(), MAX_EPOCHS)?;
    check_size("the number of grants", request.grants.len(), MAX_GRANTS)?;
    let (caller, quotas, id) = (call.caller, call.cloud.quotas, request.stream);
    // The pairings come after the cheap refusals, and before the lock.
    if !is_due(call.read(|db| Stream::find_owned(db, id, caller))?.as_ref(), &request)? {
        return Ok(());
    }
    in_mode!(request.settings, check(&request))?;

    call.write(Lock::Stream(id), |db| {
        let old = Stream::find_owned(db, id, caller)?;
        if !is_due(old.as_ref(), &request)? {
            return Ok(());
        }
        if let Some(old) = &old {
            // On a full disk, an owner can still revoke.
            if request.grants.len() > grants::count(db, id)? {
                db.check_room()?;
            }
            in_mode!(request.settings, change_keys(db, old, &request))?;
        } else {
            quotas.allow_stream(db, caller)?;
            db.check_room()?;
            // A deletion in steps that was cut short may have left rows under this id.
            streams::delete(db, id, u64::MAX)?;
        }
        streams::save(db, caller, old.map_or(0, |old| old.epochs), &request)
    })
}

/// Whether the request is still to be carried out. A repeat is not, and a stale one is an error.
fn is_due(old: Option<&Stream>, request: &Configure) -> Result<bool> {
    match (old, request.base) {
        (Some(old), _) if old.revision == request.revision => Ok(false),
        (Some(old), Some(base)) if old.revision == base && old.serial < request.serial => Ok(true),
        (Some(_), _) => Err(stale("the stream's keys or grants have changed")),
        (None, Some(_)) => Err(missing()),
        (None, None) => Ok(true),
    }
}

/// Checks all that doesn't depend on what the cloud holds.
fn check<M: Mode>(request: &Configure) -> Result<()> {
    let malformed = |rule| Err(refuse(Refusal::Malformed, rule));
    if request.keys.is_empty() {
        return malformed("a stream has at least one epoch");
    }
    if request.settings.min_count.is_some_and(|count| count < 2) {
        return malformed("a closed bucket must hold at least 2 readings");
    }
    fe_core::Error::check_range("a revision's serial", request.serial, 0..=i64::MAX as u64)?;
    if !request.rekeys.is_sorted_by(|a, b| a.0 < b.0) {
        return malformed("the epochs to re-key must be in order");
    }
    if request.base.is_none() && !request.rekeys.is_empty() {
        return malformed("a new stream can't be re-keyed");
    }
    if request.base.is_none() && (request.keys.len() > 1 || !request.grants.is_empty()) {
        return malformed("a new stream has one epoch and no grants");
    }
    for key in &request.keys {
        PublicKey::<M>::from_bytes(key)?;
    }
    if request.grants.is_empty() {
        return Ok(());
    }
    if request.settings.mode != crate::Mode::Sharing {
        return malformed("only a stream in sharing mode has grants");
    }
    let mut ids = HashSet::new();
    if !request.grants.iter().all(|grant| ids.insert(grant.id)) {
        return malformed("two grants have one id");
    }
    let keys = request.keys.iter().map(|key| PublicKey::from_bytes(key));
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    let grant = |index: usize| check_grant(&request.grants[index], &keys);
    parallel::map(request.grants.len(), 1, grant).into_iter().collect()
}

fn check_grant(grant: &CloudGrant, keys: &[PublicKey<Sharing>]) -> Result<()> {
    check_size("the length of a grant's note", grant.note.len(), MAX_NOTE_LEN)?;
    fe_core::Error::check_range("a group's generation", grant.generation, 0..=u32::MAX.into())?;
    let uncovered = matches!(&grant.scope, Scope::Readings { spans } if spans.len() != keys.len());
    if uncovered || grant.tokens.len() != keys.len() {
        return Err(refuse(Refusal::Malformed, "a grant must cover every epoch"));
    }
    let recipient = Recipient::from_bytes(&grant.recipient)?;
    for (token, key) in grant.tokens.iter().zip(keys) {
        ShareToken::from_bytes(token)?.verify(key, &recipient)?;
    }
    Ok(())
}

/// An epoch that exists keeps its key, unless the request has the token that leads to the new one.
fn change_keys<M: Mode>(db: &mut Db, old: &Stream, request: &Configure) -> Result<()> {
    let conflict = |rule| Err(refuse(Refusal::Conflict, rule));
    if request.settings != old.settings || request.keys.len() < old.epochs as usize {
        return conflict("a stream keeps its settings and its epochs");
    }
    if request.rekeys.iter().any(|(epoch, _)| *epoch >= old.epochs) {
        return conflict("the epoch to re-key doesn't exist");
    }
    for (epoch, wanted) in (0..old.epochs).zip(&request.keys) {
        let held = streams::public_key(db, old.id, epoch)?;
        match request.rekeys.iter().find(|(target, _)| *target == epoch) {
            Some((_, token)) => {
                let token = RekeyToken::<M>::from_bytes(token)?;
                if token.apply_to_key(&PublicKey::from_bytes(&held)?)?.to_bytes() != *wanted {
                    return conflict("the token doesn't lead to the epoch's new key");
                }
                old.tree(epoch).rekey(db, &token)?;
                buckets::rekey(db, old.id, epoch, &token)?;
                streams::set_public_key(db, old.id, epoch, wanted)?;
            }
            _ if held != *wanted => return conflict("an epoch's key changes only by a re-key"),
            _ => {}
        }
    }
    Ok(())
}

pub(crate) fn get(call: &mut Call<'_>, request: GetStream) -> Result<Option<StreamState>> {
    call.read(|db| {
        let Some(stream) = Stream::find_owned(db, request.stream, call.caller)? else {
            return Ok(None);
        };
        let keys = streams::public_keys(db, stream.id)?;
        Ok(Some(StreamState { revision: stream.revision, serial: stream.serial, keys }))
    })
}
