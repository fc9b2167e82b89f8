//! Creating and deleting a stream, and changing its keys and grants.

use std::collections::HashSet;

use ec_phe::{Mode, PublicKey, Recipient, RekeyToken, ShareToken, Sharing};
use envelope::Id;
use fe_core::Stored;
use platform::parallel;

use super::access::{Stream, in_mode, missing, stale};
use super::buckets;
use crate::error::{Refusal, Result};
use crate::protocol::field::Field;
use crate::protocol::limits::{MAX_EPOCHS, MAX_GRANTS};
use crate::protocol::messages::{
    CloudGrant, Configure, DeleteStream, GetStream, Scope, StreamState,
};
use crate::server::call::{Call, check_size};
use crate::server::store::{Db, Lock, params};

/// Enough for every epoch's index key. It keeps a page of offers within a reply.
const MAX_NOTE_LEN: usize = 12 << 10;

pub(crate) fn configure(call: &mut Call<'_>, request: Configure) -> Result<()> {
    check_size("the number of epochs", request.keys.len(), MAX_EPOCHS)?;
    check_size("the number of grants", request.grants.len(), MAX_GRANTS)?;
    let (caller, id) = (call.caller, request.stream);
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
            in_mode!(request.settings, change_keys(db, old, &request))?;
        }
        save(db, caller, old.map_or(0, |old| old.epochs), &request)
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
    let malformed = |rule| Err(Refusal::Malformed.because(rule));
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
    if !request.grants.iter().all(|permit| ids.insert(permit.id)) {
        return malformed("two grants have one id");
    }
    let keys = request.keys.iter().map(|key| PublicKey::from_bytes(key));
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    let permit = |index: usize| check_permit(&request.grants[index], &keys);
    parallel::map(request.grants.len(), 1, permit).into_iter().collect()
}

fn check_permit(permit: &CloudGrant, keys: &[PublicKey<Sharing>]) -> Result<()> {
    check_size("the length of a grant's note", permit.note.len(), MAX_NOTE_LEN)?;
    fe_core::Error::check_range("a group's generation", permit.generation, 0..=u32::MAX.into())?;
    let uncovered = matches!(&permit.scope, Scope::Readings { spans } if spans.len() != keys.len());
    if uncovered || permit.tokens.len() != keys.len() {
        return Err(Refusal::Malformed.because("a grant must cover every epoch"));
    }
    let recipient = Recipient::from_bytes(&permit.recipient)?;
    for (token, key) in permit.tokens.iter().zip(keys) {
        ShareToken::from_bytes(token)?.verify(key, &recipient)?;
    }
    Ok(())
}

/// An epoch that exists keeps its key, unless the request has the token that leads to the new one.
fn change_keys<M: Mode>(db: &mut Db, old: &Stream, request: &Configure) -> Result<()> {
    let conflict = |rule| Err(Refusal::Conflict.because(rule));
    if request.settings != old.settings || request.keys.len() < old.epochs as usize {
        return conflict("a stream keeps its settings and its epochs");
    }
    if request.rekeys.iter().any(|(epoch, _)| *epoch >= old.epochs) {
        return conflict("the epoch to re-key doesn't exist");
    }
    for (epoch, wanted) in (0..old.epochs).zip(&request.keys) {
        let held = old.public_key(db, epoch)?;
        match request.rekeys.iter().find(|(target, _)| *target == epoch) {
            Some((_, token)) => {
                let token = RekeyToken::<M>::from_bytes(token)?;
                if token.apply_to_key(&PublicKey::from_bytes(&held)?)?.to_bytes() != *wanted {
                    return conflict("the token doesn't lead to the epoch's new key");
                }
                old.tree(epoch).rekey(db, &token)?;
                buckets::rekey(db, old.id, epoch, &token)?;
                let sql = "UPDATE epochs SET public_key = $3 WHERE stream = $1 AND epoch = $2";
                db.execute(sql, &params![&old.id, epoch, wanted])?;
            }
            _ if held != *wanted => return conflict("an epoch's key changes only by a re-key"),
            _ => {}
        }
    }
    Ok(())
}

fn save(db: &mut Db, owner: Id, old_epochs: u32, request: &Configure) -> Result<()> {
    let (id, settings) = (&request.stream, &request.settings.encode());
    let sql = "INSERT INTO streams VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE
        SET revision = excluded.revision, serial = excluded.serial, epochs = excluded.epochs";
    let epochs = request.keys.len();
    db.execute(sql, &params![id, &owner, &request.revision, request.serial, settings, epochs])?;
    for (epoch, key) in request.keys.iter().enumerate().skip(old_epochs as usize) {
        db.execute("INSERT INTO epochs VALUES ($1, $2, $3, 0)", &params![id, epoch, key])?;
    }
    db.execute("DELETE FROM permits WHERE stream = $1", &params![id])?;
    for permit in &request.grants {
        db.execute(
            "INSERT INTO permits VALUES ($1, $2, $3, $4, $5)",
            &params![id, &permit.id, &permit.grantee, permit.generation, &permit.encode()],
        )?;
    }
    Ok(())
}

pub(crate) fn get(call: &mut Call<'_>, request: GetStream) -> Result<Option<StreamState>> {
    call.read(|db| {
        let Some(stream) = Stream::find_owned(db, request.stream, call.caller)? else {
            return Ok(None);
        };
        let sql = "SELECT public_key FROM epochs WHERE stream = $1 ORDER BY epoch";
        let keys = db.all(sql, &params![&stream.id])?;
        Ok(Some(StreamState { revision: stream.revision, serial: stream.serial, keys }))
    })
}

pub(crate) fn delete(call: &mut Call<'_>, DeleteStream { stream }: DeleteStream) -> Result<()> {
    let caller = call.caller;
    call.write(Lock::Stream(stream), |db| {
        if Stream::find_owned(db, stream, caller)?.is_some() {
            for table in ["epochs", "nodes", "receipts", "buckets", "permits"] {
                db.execute(&format!("DELETE FROM {table} WHERE stream = $1"), &params![&stream])?;
            }
            db.execute("DELETE FROM streams WHERE id = $1", &params![&stream])?;
        }
        Ok(())
    })
}
