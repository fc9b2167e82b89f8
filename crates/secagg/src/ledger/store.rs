//! Where a ledger lives.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};

use fe_core::StoreError;

use super::Ledger;
use crate::{Error, Identity};

/// The one durable copy of a party's [`Ledger`]. Never restore an older copy.
pub trait LedgerStore {
    /// A failure of the store itself.
    type Error;

    /// Loads the ledger, applies `change`, and stores it. No other update may come between those
    /// steps, and the ledger must be durable on return, even if `change` left it as it was.
    ///
    /// # Errors
    ///
    /// If the ledger can't be loaded or stored. The role then sends nothing, so retrying is safe.
    fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> Result<T, Self::Error>;

    /// The ledger as it was last stored.
    ///
    /// # Errors
    ///
    /// If it can't be loaded. Retrying is safe.
    fn load(&self) -> Result<Ledger, Self::Error> {
        self.update(|ledger| ledger.clone())
    }
}

/// A [`LedgerStore`] in memory, which is lost when the process ends. It is safe only if the party's
/// identity is never used after that, as in a test.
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

    fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> Result<T, Infallible> {
        Ok(change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// Passes only once `rule` has allowed a step of `party`, and the step is durable.
pub(crate) fn record<S: LedgerStore + ?Sized>(
    store: &S,
    party: &Identity,
    rule: impl FnOnce(&mut Ledger) -> Result<(), Error>,
) -> Result<(), StoreError<S::Error, Error>> {
    let party = party.id();
    let own = |ledger: &mut Ledger| {
        if ledger.party == party { rule(ledger) } else { Err(Error::OtherLedger) }
    };
    Ok(store.update(own).map_err(StoreError::Store)??)
}
