//! Where a server keeps its accounts and enrolments.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use envelope::Id;

use super::enrolment::Enrolment;
use super::record::Account;
use crate::error::BoxError;

/// A server's database. Both kinds of record convert to bytes with [`Stored`](fe_core::Stored).
///
/// Every write must be durable before it returns: the server gives a verdict only after the
/// attempt is stored, and a lost write is a free try. Never delete an account, or restore an older
/// copy of it; [`Server::revoke`](crate::Server::revoke) it.
///
/// # Errors
///
/// A method fails only if the database does, and the server passes that on as
/// [`Error::Store`](crate::Error::Store). A write that fails must take effect wholly or not at all,
/// so that retrying is safe.
pub trait Store {
    /// The account with this name, if there is one.
    fn account(&self, name: &str) -> Result<Option<Account>, BoxError>;

    /// In one atomic step, writes `new` if the account is still `old`, and says whether it was.
    /// In SQL that is `UPDATE … WHERE name = ? AND record = ?`, or an `INSERT` when `old` is `None`.
    fn replace_account(
        &self,
        name: &str,
        old: Option<&Account>,
        new: &Account,
    ) -> Result<bool, BoxError>;

    /// The enrolment with this id, if there is one.
    fn enrolment(&self, id: Id) -> Result<Option<Arc<Enrolment>>, BoxError>;

    /// Keeps `enrolment` under its id. If that id is there, its contents are the same.
    fn insert_enrolment(&self, enrolment: Arc<Enrolment>) -> Result<(), BoxError>;

    /// Erases an enrolment, if it is there.
    fn remove_enrolment(&self, id: Id) -> Result<(), BoxError>;
}

/// A store that ends with its process, for tests and demonstrations. Clones share their contents.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Tables>>);

#[derive(Debug, Default)]
struct Tables {
    accounts: HashMap<String, Account>,
    enrolments: HashMap<Id, Arc<Enrolment>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        // Each change is one insertion or removal, so a panic can't leave half of one.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn account(&self, name: &str) -> Result<Option<Account>, BoxError> {
        Ok(self.tables().accounts.get(name).cloned())
    }

    fn replace_account(
        &self,
        name: &str,
        old: Option<&Account>,
        new: &Account,
    ) -> Result<bool, BoxError> {
        let accounts = &mut self.tables().accounts;
        let unchanged = accounts.get(name) == old;
        if unchanged {
            accounts.insert(name.to_owned(), new.clone());
        }
        Ok(unchanged)
    }

    fn enrolment(&self, id: Id) -> Result<Option<Arc<Enrolment>>, BoxError> {
        Ok(self.tables().enrolments.get(&id).cloned())
    }

    fn insert_enrolment(&self, enrolment: Arc<Enrolment>) -> Result<(), BoxError> {
        self.tables().enrolments.insert(enrolment.id(), enrolment);
        Ok(())
    }

    fn remove_enrolment(&self, id: Id) -> Result<(), BoxError> {
        self.tables().enrolments.remove(&id);
        Ok(())
    }
}
