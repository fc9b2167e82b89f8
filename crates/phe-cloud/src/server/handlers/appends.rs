//! Adding and deleting readings. A receipt for each makes a retry harmless.

use ec_phe::{Ciphertext, Mode, PublicKey};
use envelope::Id;
use fe_core::Stored;
use platform::parallel;

use super::access::{Stream, in_mode, stale};
use crate::error::{Refusal, Result};
use crate::protocol::limits::MAX_BATCH;
use crate::protocol::messages::{Append, Delete, Settings, Span};
use crate::server::call::{Call, check_size};
use crate::server::ciphertexts::{GRAIN, decode};
use crate::server::db::tree::Tree;
use crate::server::store::{Db, Lock, damaged, params};

pub(crate) fn append(call: &mut Call<'_>, request: Append) -> Result<()> {
    check_size("the number of readings", request.rows.len(), MAX_BATCH)?;
    let settings = call.read(|db| Stream::owned(db, request.stream, call.caller))?.settings;
    in_mode!(settings, append_in(call, settings, request))
}

fn append_in<M: Mode>(call: &mut Call<'_>, settings: Settings, request: Append) -> Result<()> {
    // Decoding is most of the work, so it comes before the lock.
    let value = |index: usize| {
        let value = Ciphertext::<M>::from_bytes(&request.rows[index].1.value)?;
        request.key.check(value.setup_id(), "ciphertext")?;
        if value.terms() != 1 || value.split() != settings.split {
            let rule = "a reading must be one fresh ciphertext, with the stream's split";
            return Err(Refusal::Malformed.because(rule));
        }
        Ok(value)
    };
    let values = parallel::map(request.rows.len(), GRAIN, value);
    let values = values.into_iter().collect::<Result<Vec<_>>>()?;

    let caller = call.caller;
    call.write(Lock::Stream(request.stream), |db| {
        let stream = Stream::owned(db, request.stream, caller)?;
        if stream.settings != settings {
            return Err(stale("the stream has been replaced"));
        }
        // This comes before the key is compared, since a retry may follow a new epoch or a re-key.
        if receipt(db, stream.id, request.batch, request.contents)?.is_some() {
            return Ok(());
        }
        let epoch = stream.epochs - 1;
        if decode::<PublicKey<M>>(&stream.public_key(db, epoch)?)?.setup_id() != request.key {
            return Err(stale("the readings are not under the stream's newest key"));
        }
        check_groups(db, stream.id)?;

        let count = values.len() as u64;
        let sql = "UPDATE epochs SET appended = appended + $3 WHERE stream = $1 AND epoch = $2
            RETURNING appended - $3";
        let serial = db.first(sql, &params![&stream.id, epoch, count])?;
        let serial = serial.ok_or_else(|| damaged("an epoch is missing"))?;
        let rows = request.rows.into_iter().zip(values).collect();
        stream.tree(epoch).insert(db, serial, rows)?;
        issue_receipt(db, stream.id, request.batch, request.contents, count)
    })
}

/// Nothing new goes under a key that a departed member's token opens.
fn check_groups(db: &mut Db, stream: Id) -> Result<()> {
    let sql = "SELECT permits.id FROM permits JOIN rosters ON rosters.id = permits.grantee
        WHERE permits.stream = $1 AND permits.generation < rosters.generation";
    if db.first::<Id>(sql, &params![&stream])?.is_some() {
        let reason = "someone has left a group that the stream is shared with: start a new epoch";
        return Err(Refusal::Outdated.because(reason));
    }
    Ok(())
}

pub(crate) fn delete(call: &mut Call<'_>, request: Delete) -> Result<u64> {
    fn delete_in<M: Mode>(db: &mut Db, tree: &Tree, span: &Span) -> Result<u64> {
        tree.delete::<M>(db, span)
    }
    let (caller, contents) = (call.caller, Id::from_name("deletion"));
    call.write(Lock::Stream(request.stream), |db| {
        let stream = Stream::owned(db, request.stream, caller)?;
        if let Some(deleted) = receipt(db, stream.id, request.id, contents)? {
            return Ok(deleted);
        }
        stream.check_spans(&request.spans)?;
        let mut deleted = 0;
        for (epoch, span) in (0..).zip(&request.spans) {
            deleted += in_mode!(stream.settings, delete_in(db, &stream.tree(epoch), span))?;
        }
        issue_receipt(db, stream.id, request.id, contents, deleted)?;
        Ok(deleted)
    })
}

/// The number of readings that the request with this id dealt with, if it has been served.
fn receipt(db: &mut Db, stream: Id, id: Id, contents: Id) -> Result<Option<u64>> {
    let sql = "SELECT contents, readings FROM receipts WHERE stream = $1 AND id = $2";
    match db.first::<(Id, u64)>(sql, &params![&stream, &id])? {
        Some((held, _)) if held != contents => {
            Err(Refusal::Conflict.because("a batch of this name was appended with other readings"))
        }
        found => Ok(found.map(|(_, readings)| readings)),
    }
}

fn issue_receipt(db: &mut Db, stream: Id, id: Id, contents: Id, readings: u64) -> Result<()> {
    let sql = "INSERT INTO receipts VALUES ($1, $2, $3, $4)";
    db.execute(sql, &params![&stream, &id, &contents, readings])?;
    Ok(())
}
