//! Who may do what with a stream.

use envelope::Id;

use crate::error::{OUT_OF_STEP, Refusal, Result};
use crate::protocol::field::{Blob, Field};
use crate::protocol::messages::{CloudGrant, Settings, Span, Target};
use crate::server::db::tree::Tree;
use crate::server::store::{Db, damaged, params};

pub(crate) struct Stream {
    pub(crate) id: Id,
    owner: Id,
    pub(crate) revision: Id,
    pub(crate) serial: u64,
    pub(crate) settings: Settings,
    pub(crate) epochs: u32,
}

/// Calls a function with the stream's mode as its type parameter.
macro_rules! in_mode {
    ($settings:expr, $function:ident($($argument:expr),*)) => {
        match $settings.mode {
            $crate::Mode::Standard => $function::<ec_phe::Standard>($($argument),*),
            $crate::Mode::Sharing => $function::<ec_phe::Sharing>($($argument),*),
        }
    };
}
pub(crate) use in_mode;

impl Stream {
    fn find(db: &mut Db, id: Id) -> Result<Option<Self>> {
        let sql = "SELECT owner, revision, serial, settings, epochs FROM streams WHERE id = $1";
        let row = db.first::<(Id, Id, u64, Blob, u32)>(sql, &params![&id])?;
        let stream = |(owner, revision, serial, settings, epochs): (_, _, _, Blob, _)| {
            Ok(Self {
                id,
                owner,
                revision,
                serial,
                settings: Settings::decode(&settings).map_err(damaged)?,
                epochs,
            })
        };
        row.map(stream).transpose()
    }

    /// The stream, if there is one. It is an error if it is someone else's.
    pub(crate) fn find_owned(db: &mut Db, id: Id, caller: Id) -> Result<Option<Self>> {
        match Self::find(db, id)? {
            Some(stream) if stream.owner != caller => {
                Err(Refusal::Forbidden.because("only the stream's owner may do this"))
            }
            found => Ok(found),
        }
    }

    pub(crate) fn owned(db: &mut Db, id: Id, caller: Id) -> Result<Self> {
        Self::find_owned(db, id, caller)?.ok_or_else(missing)
    }

    /// The stream that a query names, and the caller's permit unless the caller is its owner.
    pub(crate) fn readable(
        db: &mut Db,
        target: Target,
        caller: Id,
    ) -> Result<(Self, Option<CloudGrant>)> {
        let Some((grant, revision)) = target.grant else {
            let stream = Self::owned(db, target.stream, caller)?;
            stream.check_epochs(target.epochs as usize)?;
            return Ok((stream, None));
        };
        let stream = Self::find(db, target.stream)?.ok_or_else(missing)?;
        let sql = "SELECT permit FROM permits WHERE stream = $1 AND id = $2
            AND (grantee = $3 OR grantee IN (SELECT roster FROM members WHERE member = $3))";
        let permit: Blob = db
            .first(sql, &params![&stream.id, &grant, &caller])?
            .ok_or_else(|| Refusal::Forbidden.because("the caller holds no such grant"))?;
        if revision != stream.revision {
            return Err(Refusal::Outdated.because("the grant has changed: fetch it again"));
        }
        Ok((stream, Some(CloudGrant::decode(&permit).map_err(damaged)?)))
    }

    fn check_epochs(&self, known: usize) -> Result<()> {
        if known != self.epochs as usize {
            return Err(stale(format!("the stream has {} epochs, not {known}", self.epochs)));
        }
        Ok(())
    }

    /// Checks that there is one span for each epoch, and that none runs backwards.
    pub(crate) fn check_spans(&self, spans: &[Span]) -> Result<()> {
        self.check_epochs(spans.len())?;
        if spans.iter().any(|span| span.first > span.last) {
            return Err(Refusal::Malformed.because("a range ends before it starts"));
        }
        Ok(())
    }

    pub(crate) fn tree(&self, epoch: u32) -> Tree {
        Tree::new(self.id, epoch)
    }

    pub(crate) fn public_key(&self, db: &mut Db, epoch: u32) -> Result<Blob> {
        let sql = "SELECT public_key FROM epochs WHERE stream = $1 AND epoch = $2";
        let key = db.first(sql, &params![&self.id, epoch])?;
        key.ok_or_else(|| damaged("an epoch is missing"))
    }
}

pub(crate) fn missing() -> crate::Error {
    Refusal::NotFound.because("there is no such stream")
}

/// The owner's request was made with other keys or grants than the cloud holds.
pub(crate) fn stale(fault: impl std::fmt::Display) -> crate::Error {
    Refusal::Conflict.because(format!("{fault}: {OUT_OF_STEP}"))
}
