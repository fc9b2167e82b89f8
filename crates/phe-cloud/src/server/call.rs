//! From a request's bytes to its reply: who is calling, and whether the request is new.

use std::sync::atomic::{AtomicU64, Ordering};

use envelope::{Freshness, Id};
use fe_core::stored::Kind;
use fe_core::{SetupId, Stored};

use super::ServerOptions;
use super::handlers::{appends, buckets, groups, offers, queries, streams};
use super::store::{Db, Intent, Lock, Store, check_version, migrate, params};
use crate::error::{Refusal, Result};
use crate::protocol::field::Field;
use crate::protocol::identity::Directory;
use crate::protocol::messages::{self, Reply, Request};
use crate::protocol::signed::{Signed, now};

/// How far a client's clock may be from the server's, in seconds.
const MAX_SKEW: u64 = 120;
/// How long after its time a request is remembered. The excess allows for servers' clocks to differ.
const MEMORY: u64 = MAX_SKEW + 600;

pub(crate) struct Service {
    store: Store,
    pub(crate) deployment: SetupId,
    directory: Option<Directory>,
    next_sweep: AtomicU64,
}

/// An authenticated request that is being served.
pub(crate) struct Call<'a> {
    service: &'a Service,
    pub(crate) caller: Id,
    digest: [u8; 32],
    keep_until: u64,
    recorded: bool,
}

pub(crate) type Handler = fn(&Service, &[u8]) -> Result<Vec<u8>>;

pub(crate) fn handler(route: &str) -> Option<Handler> {
    macro_rules! routes {
        ($($request:ident => $serve:path,)*) => {
            match route {
                $(messages::$request::ROUTE => Some(|service, bytes| service.serve(bytes, $serve)),)*
                _ => None,
            }
        };
    }
    routes! {
        Configure => streams::configure,
        GetStream => streams::get,
        DeleteStream => streams::delete,
        Append => appends::append,
        Delete => appends::delete,
        Sums => queries::sums,
        Readings => queries::readings,
        CloseBuckets => buckets::close,
        ClosedBuckets => buckets::closed,
        Offers => offers::list,
        GetGroup => groups::get,
        ChangeGroup => groups::change,
    }
}

pub(crate) fn reply(value: &impl Field) -> Vec<u8> {
    let body = value.encode();
    Reply { body }.to_bytes()
}

impl Service {
    pub(crate) fn open(options: &ServerOptions) -> Result<Self> {
        let store = Store::new(&options.database, options.database_authority.as_deref())?;
        Ok(Self {
            deployment: migrate(&store)?,
            store,
            directory: options.directory.clone(),
            next_sweep: AtomicU64::new(0),
        })
    }

    pub(crate) fn health(&self) -> Result<Vec<u8>> {
        self.directory.iter().try_for_each(Directory::check_expiry)?;
        self.transaction(Intent::Read, |_| Ok(b"ok\n".to_vec()))
    }

    fn transaction<T>(&self, intent: Intent, work: impl FnOnce(&mut Db) -> Result<T>) -> Result<T> {
        self.store.transaction(intent, |db| {
            check_version(db)?;
            work(db)
        })
    }

    /// Before the signature is checked, the only work is hashing.
    fn serve<R: Request>(
        &self,
        bytes: &[u8],
        serve: fn(&mut Call<'_>, R) -> Result<R::Reply>,
    ) -> Result<Vec<u8>> {
        let unauthenticated = |fault| Refusal::Unauthenticated.because(fault);
        let signed = Signed::from_bytes(bytes)?;
        let verified = signed.verify(Kind::CLOUD_REQUEST, self.deployment, R::recipient());
        let verified = verified.map_err(unauthenticated)?;
        let fresh = Freshness::new(MAX_SKEW, MAX_SKEW).check(verified.time(), now());
        fresh.map_err(unauthenticated)?;
        let caller = signed.signer.id();
        self.check_listed(caller, "the caller")?;

        let (_nonce, request) = <(Id, R)>::decode(verified.body())?;
        let mut call = Call {
            service: self,
            caller,
            digest: signed.envelope.digest(),
            keep_until: verified.time() + MEMORY,
            recorded: false,
        };
        let answer = serve(&mut call, request)?;
        if !call.recorded {
            // A query holds no lock while it runs. Of two copies, one gets past this point.
            call.write(Lock::Request(call.digest), |_| Ok(()))?;
        }
        self.sweep();
        Ok(reply(&answer))
    }

    fn check_listed(&self, user: Id, role: &str) -> Result<()> {
        match &self.directory {
            Some(directory) if !directory.contains(user)? => {
                Err(Refusal::Forbidden.because(format!("{role} is not in this cloud's directory")))
            }
            _ => Ok(()),
        }
    }

    /// Once a minute, forgets the requests that are too old to be accepted anyway.
    fn sweep(&self) {
        let now = now();
        let due = |next| (next <= now).then_some(now + 60);
        let order = Ordering::Relaxed;
        if self.next_sweep.fetch_update(order, order, due).is_ok() {
            let swept = self.transaction(Intent::Write(Lock::Sweep), |db| {
                db.execute("DELETE FROM seen WHERE keep_until < $1", &params![now])
            });
            if let Err(error) = swept {
                tracing::warn!(%error, "old requests were not swept");
            }
        }
    }
}

impl Call<'_> {
    pub(crate) fn deployment(&self) -> SetupId {
        self.service.deployment
    }

    /// Refuses a `user` whom the cloud's directory, if it has one, doesn't list.
    pub(crate) fn check_listed(&self, user: Id, role: &str) -> Result<()> {
        self.service.check_listed(user, role)
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&mut Db) -> Result<T>) -> Result<T> {
        self.service.transaction(Intent::Read, |db| {
            let sql = "SELECT keep_until FROM seen WHERE digest = $1";
            match db.first::<u64>(sql, &params![&self.digest[..]])? {
                Some(_) => Err(replayed()),
                None => work(db),
            }
        })
    }

    /// Runs `work` as the only holder of `lock`. The request is recorded in the same transaction, so
    /// a crash or a refusal leaves neither.
    pub(crate) fn write<T>(
        &mut self,
        lock: Lock,
        work: impl FnOnce(&mut Db) -> Result<T>,
    ) -> Result<T> {
        self.recorded = true;
        self.service.transaction(Intent::Write(lock), |db| {
            let sql = "INSERT INTO seen VALUES ($1, $2) ON CONFLICT DO NOTHING";
            match db.execute(sql, &params![&self.digest[..], self.keep_until])? {
                0 => Err(replayed()),
                _ => work(db),
            }
        })
    }
}

fn replayed() -> crate::Error {
    Refusal::Unauthenticated.because(envelope::Error::Replayed)
}

pub(crate) fn check_size(name: &'static str, found: usize, limit: usize) -> Result<()> {
    crate::protocol::limits::at_most(name, found, limit)
        .map_err(|fault| Refusal::TooLarge.because(fault))
}
