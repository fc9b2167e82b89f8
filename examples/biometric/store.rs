//! A server's store in a folder that several processes share.

use std::sync::Arc;

use biometric::{Account, BoxError, Enrolment, Id, Store};

use crate::folder::Folder;

pub(crate) struct FolderStore(pub(crate) Folder);

/// Hashed, so that no account's name is read as a path.
fn account_file(name: &str) -> String {
    format!("account-{}", Id::from_name(name))
}

fn enrolment_file(id: Id) -> String {
    format!("enrolment-{id}")
}

impl Store for FolderStore {
    fn account(&self, name: &str) -> Result<Option<Account>, BoxError> {
        self.0.load(&account_file(name))
    }

    fn replace_account(
        &self,
        name: &str,
        old: Option<&Account>,
        new: &Account,
    ) -> Result<bool, BoxError> {
        let _lock = self.0.lock("accounts.lock")?;
        let unchanged = self.account(name)?.as_ref() == old;
        if unchanged {
            self.0.save(&account_file(name), new)?;
        }
        Ok(unchanged)
    }

    fn enrolment(&self, id: Id) -> Result<Option<Arc<Enrolment>>, BoxError> {
        Ok(self.0.load(&enrolment_file(id))?.map(Arc::new))
    }

    fn insert_enrolment(&self, enrolment: Arc<Enrolment>) -> Result<(), BoxError> {
        self.0.save(&enrolment_file(enrolment.id()), &*enrolment)
    }

    fn remove_enrolment(&self, id: Id) -> Result<(), BoxError> {
        self.0.remove(&enrolment_file(id))
    }
}
