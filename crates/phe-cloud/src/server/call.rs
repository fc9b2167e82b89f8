//! From a request's bytes to its handler: who is calling, and whether the request is new.

use std::sync::atomic::{AtomicU64, Ordering};

use envelope::{Freshness, Id};
use fe_core::stored::Kind;
use fe_core::{SetupId, Stored};
use service::db::{Db, Store};

use super::db::{self, Lock};
use super::failure::{Failure, Result, refuse};
use super::quotas::Quotas;
use crate::error::Refusal;
use crate::protocol::field::Codec;
use crate::protocol::identity::Directory;
use crate::protocol::messages::Request;
use crate::protocol::signed::{Signed, now};

/// How far a client's clock may be from the server's, in seconds.
const MAX_SKEW: u64 = 120;
/// How long after its time a request is remembered. The excess allows for servers' clocks to differ.
const MEMORY: u64 = MAX_SKEW + 600;

/// What all requests share.
pub(super) struct Cloud {
    pub(super) store: Store,
    directory: Option<Directory>,
    pub(super) quotas: Quotas,
    next_sweep: AtomicU64,
}

/// An authenticated request that is being served.
pub(super) struct Call<'a> {
    pub(super) cloud: &'a Cloud,
    pub(super) caller: Id,
    digest: [u8; 32],
    keep_until: u64,
    has_written: bool,
}

impl Cloud {
    pub(super) fn new(store: Store, directory: Option<Directory>, quotas: Quotas) -> Self {
        Self { store, directory, quotas, next_sweep: AtomicU64::new(0) }
    }

    pub(super) fn deployment(&self) -> SetupId {
        SetupId::new(self.store.deployment())
    }

    pub(super) fn check_health(&self) -> Result<()> {
        self.directory.iter().try_for_each(Directory::check_expiry)?;
        Ok(self.store.check_health()?)
    }

    /// Before the signature is checked, the only work is hashing.
    pub(super) fn serve<R: Request>(
        &self,
        bytes: &[u8],
        handler: fn(&mut Call<'_>, R) -> Result<R::Reply>,
    ) -> Result<R::Reply> {
        let unauthenticated = |fault| refuse(Refusal::Unauthenticated, fault);
        let signed = Signed::from_bytes(bytes)?;
        let verified = signed.verify(Kind::CLOUD_REQUEST, self.deployment(), R::recipient());
        let verified = verified.map_err(unauthenticated)?;
        let fresh = Freshness::new(MAX_SKEW, MAX_SKEW).check(verified.time(), now());
        fresh.map_err(unauthenticated)?;
        let caller = signed.signer.id();
        self.check_listed(caller, "the caller")?;

        let (_nonce, request) = <(Id, R)>::decode(verified.body())?;
        let mut call = Call {
            cloud: self,
            caller,
            digest: signed.envelope.digest(),
            keep_until: verified.time() + MEMORY,
            has_written: false,
        };
        let answer = handler(&mut call, request)?;
        if !call.has_written {
            // A query holds no lock while it runs. Of two copies, one gets past this point.
            call.write(Lock::Request(call.digest), |_| Ok(()))?;
        }
        self.sweep();
        Ok(answer)
    }

    /// Refuses a `user` whom the cloud's directory, if it has one, doesn't list.
    pub(super) fn check_listed(&self, user: Id, role: &str) -> Result<()> {
        match &self.directory {
            Some(directory) if !directory.contains(user)? => {
                Err(refuse(Refusal::Forbidden, format!("{role} is not in this cloud's directory")))
            }
            _ => Ok(()),
        }
    }

    /// Once a minute, forgets the requests that are too old to be accepted anyway.
    fn sweep(&self) {
        let now = now();
        let due = |next| (next <= now).then_some(now + 60);
        let order = Ordering::Relaxed;
        if self.next_sweep.fetch_update(order, order, due).is_ok()
            && let Err(error) =
                self.store.write(Lock::Sweep.number(), |db| db::seen::sweep(db, now))
        {
            // Operators' filters name this target, so it stays wherever the code moves.
            tracing::warn!(target: "phe_cloud::server::service", %error, "old requests were not swept");
        }
    }
}

impl Call<'_> {
    pub(super) fn read<T>(&self, work: impl FnOnce(&mut Db) -> Result<T>) -> Result<T> {
        self.cloud.store.read(|db| self.check_new(db).and_then(|()| work(db)))
    }

    /// Runs `work` as the only holder of `lock`. The request is recorded in the same transaction, so
    /// a crash or a refusal leaves neither.
    pub(super) fn write<T>(
        &mut self,
        lock: Lock,
        mut work: impl FnMut(&mut Db) -> Result<T>,
    ) -> Result<T> {
        self.has_written = true;
        self.cloud.store.write(lock.number(), |db| {
            if db::seen::record(db, &self.digest, self.keep_until)? {
                work(db)
            } else {
                Err(replayed())
            }
        })
    }

    /// As [`Self::write`], but the request is not recorded, so `work` must be harmless to repeat.
    pub(super) fn write_unrecorded<T>(
        &mut self,
        lock: Lock,
        mut work: impl FnMut(&mut Db) -> Result<T>,
    ) -> Result<T> {
        self.has_written = true;
        self.cloud.store.write(lock.number(), |db| self.check_new(db).and_then(|()| work(db)))
    }

    fn check_new(&self, db: &mut Db) -> Result<()> {
        if db::seen::contains(db, &self.digest)? { Err(replayed()) } else { Ok(()) }
    }
}

fn replayed() -> Failure {
    refuse(Refusal::Unauthenticated, envelope::Error::Replayed)
}
