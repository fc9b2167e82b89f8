//! Deleting readings and streams.
//!
//! Each is one transaction. But a transaction needs room in proportion to what it deletes, so on a
//! full disk the work is done in steps, and repeating the request finishes it.

use ec_phe::Mode;
use envelope::Id;
use service::db::Db;

use crate::protocol::messages::{Delete, DeleteStream, Span};
use crate::server::call::Call;
use crate::server::ciphertexts::in_mode;
use crate::server::db::streams::Stream;
use crate::server::db::tree::Tree;
use crate::server::db::{Lock, receipts, streams};
use crate::server::failure::Result;

/// The rows of a step, until one doesn't fit.
const FIRST_STEP: u32 = 2048;

pub(crate) fn readings(call: &mut Call<'_>, request: Delete) -> Result<u64> {
    let (caller, lock, contents) =
        (call.caller, Lock::Stream(request.stream), Id::from_name("deletion"));
    let delete_rest = |db: &mut Db, earlier: u64| {
        let stream = Stream::owned(db, request.stream, caller)?;
        if let Some(deleted) = receipts::find(db, stream.id, request.id, contents)? {
            return Ok(deleted);
        }
        let deleted = earlier + delete_spans(db, &stream, &request.spans, None)?;
        receipts::issue(db, stream.id, request.id, contents, deleted)?;
        Ok(deleted)
    };
    match call.write(lock, |db| delete_rest(db, 0)) {
        Err(failure) if failure.is_full_disk() => {}
        done => return done,
    }
    let mut earlier = 0;
    in_steps(|most| {
        let deleted = call.write_unrecorded(lock, |db| {
            let stream = Stream::owned(db, request.stream, caller)?;
            match receipts::find(db, stream.id, request.id, contents)? {
                Some(_) => Ok(0),
                None => delete_spans(db, &stream, &request.spans, Some(most)),
            }
        })?;
        earlier += deleted;
        Ok(deleted == 0)
    })?;
    call.write(lock, |db| delete_rest(db, earlier))
}

/// Gives the number of readings deleted. With `most`, it stops after that many, or after one epoch's.
fn delete_spans(db: &mut Db, stream: &Stream, spans: &[Span], most: Option<u32>) -> Result<u64> {
    fn delete<M: Mode>(db: &mut Db, tree: &Tree, span: &Span, most: Option<u32>) -> Result<u64> {
        tree.delete::<M>(db, span, most)
    }
    stream.check_spans(spans)?;
    let mut deleted = 0;
    for (epoch, span) in (0..).zip(spans) {
        deleted += in_mode!(stream.settings, delete(db, &stream.tree(epoch), span, most))?;
        if most.is_some() && deleted > 0 {
            break;
        }
    }
    Ok(deleted)
}

pub(crate) fn stream(call: &mut Call<'_>, DeleteStream { stream }: DeleteStream) -> Result<()> {
    let (caller, lock) = (call.caller, Lock::Stream(stream));
    // Even if there is no such stream, an earlier request's steps may have left some of its rows.
    let delete = |db: &mut Db, most: u64| {
        Stream::find_owned(db, stream, caller)?;
        streams::delete(db, stream, most)
    };
    match call.write(lock, |db| delete(db, u64::MAX)) {
        // On PostgreSQL it is the request's own record that has no room. A client never gives a
        // deleted stream's id to another, so a replay finds nothing.
        Err(failure) if failure.is_full_disk() => {
            in_steps(|most| call.write_unrecorded(lock, |db| delete(db, most.into())))
        }
        done => done.map(drop),
    }
}

/// Calls `step` with a number of rows until it says that it is done, with fewer if they don't fit.
fn in_steps(mut step: impl FnMut(u32) -> Result<bool>) -> Result<()> {
    let mut most = FIRST_STEP;
    loop {
        match step(most) {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(failure) if failure.is_full_disk() && most > 1 => most /= 2,
            Err(failure) => return Err(failure),
        }
    }
}
