//! Who may do what with a stream.

use envelope::Id;
use service::db::Db;

use crate::error::{OUT_OF_STEP, Refusal};
use crate::protocol::messages::{CloudGrant, Span, Target};
use crate::server::db::grants;
use crate::server::db::streams::{self, Stream};
use crate::server::failure::{Failure, Result, refuse};

impl Stream {
    /// The stream, if there is one. It is an error if it is someone else's.
    pub(super) fn find_owned(db: &mut Db, id: Id, caller: Id) -> Result<Option<Self>> {
        match streams::find(db, id)? {
            Some(stream) if stream.owner != caller => {
                Err(refuse(Refusal::Forbidden, "only the stream's owner may do this"))
            }
            found => Ok(found),
        }
    }

    pub(super) fn owned(db: &mut Db, id: Id, caller: Id) -> Result<Self> {
        Self::find_owned(db, id, caller)?.ok_or_else(missing)
    }

    /// The stream that a query names, and the caller's grant unless the caller is its owner.
    pub(super) fn readable(
        db: &mut Db,
        target: Target,
        caller: Id,
    ) -> Result<(Self, Option<CloudGrant>)> {
        let Some((grant, revision)) = target.grant else {
            let stream = Self::owned(db, target.stream, caller)?;
            stream.check_epochs(target.epochs as usize)?;
            return Ok((stream, None));
        };
        let stream = streams::find(db, target.stream)?.ok_or_else(missing)?;
        let grant = grants::held_by(db, stream.id, grant, caller)?
            .ok_or_else(|| refuse(Refusal::Forbidden, "the caller holds no such grant"))?;
        if revision != stream.revision {
            return Err(refuse(Refusal::Outdated, "the grant has changed: fetch it again"));
        }
        Ok((stream, Some(grant)))
    }

    fn check_epochs(&self, known: usize) -> Result<()> {
        if known != self.epochs as usize {
            return Err(stale(format!("the stream has {} epochs, not {known}", self.epochs)));
        }
        Ok(())
    }

    /// Checks that there is one span for each epoch, and that none runs backwards.
    pub(super) fn check_spans(&self, spans: &[Span]) -> Result<()> {
        self.check_epochs(spans.len())?;
        if spans.iter().any(|span| span.first > span.last) {
            return Err(refuse(Refusal::Malformed, "a range ends before it starts"));
        }
        Ok(())
    }
}

pub(super) fn missing() -> Failure {
    refuse(Refusal::NotFound, "there is no such stream")
}

/// The owner's request was made with other keys or grants than the cloud holds.
pub(super) fn stale(fault: impl std::fmt::Display) -> Failure {
    refuse(Refusal::Conflict, format!("{fault}: {OUT_OF_STEP}"))
}
