//! Where the ledger lives, and the one way in which it changes.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};

use fe_core::Error;

use super::Ledger;
use crate::StoreError;
use crate::multi_client::roster::RosterName;

/// A race is lost only to a request that won, so this many losses mean overload or a broken store.
const ATTEMPTS: usize = 256;

/// The one durable copy of an epoch's [`Ledger`], which any number of threads and processes may
/// share. Never restore an older copy.
///
/// # Errors
///
/// A method fails only if the store itself does, and then no key is given out. A `replace` that
/// fails must leave either the old ledger or the new one, so that retrying is safe.
pub trait LedgerStore {
    /// A failure of the store itself.
    type Error;

    /// The ledger as it was last stored.
    fn load(&self) -> Result<Ledger, Self::Error>;

    /// If the stored ledger's [version](Ledger::version) is `expected`, replaces it and returns
    /// `true`. The comparison and the write must be one atomic step, and durable on return.
    fn replace(&self, expected: u64, ledger: &Ledger) -> Result<bool, Self::Error>;
}

/// A ledger that ends with the process. That is safe only if the key that issues under it does too.
#[derive(Debug)]
pub struct MemoryLedgerStore(Mutex<Ledger>);

impl MemoryLedgerStore {
    /// A store that starts with `ledger`.
    pub fn new(ledger: Ledger) -> Self {
        Self(Mutex::new(ledger))
    }
}

impl LedgerStore for MemoryLedgerStore {
    type Error = Infallible;

    fn load(&self) -> Result<Ledger, Infallible> {
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    fn replace(&self, expected: u64, ledger: &Ledger) -> Result<bool, Infallible> {
        let mut stored = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let current = stored.version == expected;
        if current {
            stored.clone_from(ledger);
        }
        Ok(current)
    }
}

/// Applies `change` to the newest ledger, and gives its result only once the new ledger is stored.
/// The loser of a race is judged again, against the winner's keys.
pub(crate) fn update<S: LedgerStore + ?Sized, T>(
    store: &S,
    roster: &RosterName,
    change: impl Fn(&mut Ledger) -> Result<T, Error>,
) -> Result<T, StoreError<S::Error>> {
    for _ in 0..ATTEMPTS {
        let mut ledger = store.load().map_err(StoreError::Store)?;
        roster.check(&ledger.roster, "ledger")?;
        let (result, expected) = (change(&mut ledger)?, ledger.version);
        // Stored even if nothing is new: what was loaded may be another's write, not yet durable.
        ledger.version = expected.wrapping_add(1);
        if store.replace(expected, &ledger).map_err(StoreError::Store)? {
            return Ok(result);
        }
    }
    Err(Error::NotIssued { reason: "the ledger keeps changing; try again" }.into())
}
