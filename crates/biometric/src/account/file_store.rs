//! A server's records as files in a folder.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use envelope::Id;
use fe_core::Stored;
use platform::console::InFile;
use platform::fs::{self, Lock};
use zeroize::Zeroizing;

use super::enrolment::Enrolment;
use super::record::Account;
use super::store::Store;
use crate::error::BoxError;

const ACCOUNT: &str = "account-";
const ENROLMENT: &str = "enrolment-";
/// Every writer holds it. Readers need not, since a file is replaced in one step.
const LOCK: &str = "accounts.lock";

/// A [`Store`] in a folder on a local disk, which any number of threads and processes can share.
///
/// Each account and each enrolment is one file, which on Unix only its owner can read.
/// Every write is atomic and durable, and writers take turns. Other files in the folder are left alone.
///
/// ```no_run
/// # fn serve(keys: biometric::ServerKeys) -> Result<(), biometric::BoxError> {
/// use biometric::{FileStore, Policy, Server};
///
/// let store = FileStore::open("accounts")?;
/// store.clear_leftovers()?;
/// let server = Server::new(keys, Policy::new(), store);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct FileStore {
    folder: PathBuf,
}

impl FileStore {
    /// The store in `folder`, which is made if it isn't there.
    ///
    /// # Errors
    ///
    /// If the folder can't be made. Retrying is safe.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, BoxError> {
        let folder = folder.as_ref();
        // Absolute, so that a change of the working directory can't lead to another store.
        let absolute = fs::create_secret_folder(folder).and_then(|()| std::path::absolute(folder));
        Ok(Self { folder: absolute.in_file(folder)? })
    }

    /// Erases the secrets that a killed process can leave: half-written files, and enrolments that
    /// no account uses. It reads every account, so call it when a server starts.
    ///
    /// Other processes can keep working. At worst a [`Server::enrol`](crate::Server::enrol) that is
    /// under way fails, and its message must be sent again.
    ///
    /// # Errors
    ///
    /// If a file can't be read or removed. If an account is damaged or its enrolment is missing, no
    /// enrolment is erased. Retrying is safe.
    pub fn clear_leftovers(&self) -> Result<(), BoxError> {
        let _lock = self.lock()?;
        let (mut used, mut present) = (HashSet::new(), HashSet::new());
        for entry in std::fs::read_dir(&self.folder).in_file(&self.folder)? {
            let entry = entry.in_file(&self.folder)?;
            let Ok(name) = entry.file_name().into_string() else { continue };
            if let Some(meant) = fs::leftover_of(&name) {
                if id_in(meant, ACCOUNT).or(id_in(meant, ENROLMENT)).is_some() {
                    remove(&entry.path())?;
                }
            } else if id_in(&name, ACCOUNT).is_some() {
                let live = load::<Account>(&entry.path())?.filter(|account| !account.is_revoked());
                used.extend(live.as_ref().map(Account::enrolment_id));
            } else {
                present.extend(id_in(&name, ENROLMENT));
            }
        }
        // An account from elsewhere may stand in for the true one, whose enrolment only looks unused.
        if let Some(&id) = used.difference(&present).next() {
            let cause = "it is missing, or the account that uses it comes from another server";
            return Err(cause).in_file(&self.enrolment_path(id));
        }
        for &id in present.difference(&used) {
            // A file that only has such a name is someone else's.
            if matches!(self.enrolment(id), Ok(Some(enrolment)) if enrolment.id() == id) {
                remove(&self.enrolment_path(id))?;
            }
        }
        Ok(())
    }

    fn lock(&self) -> Result<Lock, BoxError> {
        let path = self.folder.join(LOCK);
        Lock::wait(&path).in_file(&path)
    }

    /// Hashed, so that no account's name is read as a path.
    fn account_path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{ACCOUNT}{}", Id::from_name(name)))
    }

    fn enrolment_path(&self, id: Id) -> PathBuf {
        self.folder.join(format!("{ENROLMENT}{id}"))
    }
}

impl Store for FileStore {
    fn account(&self, name: &str) -> Result<Option<Account>, BoxError> {
        load(&self.account_path(name))
    }

    fn replace_account(
        &self,
        name: &str,
        old: Option<&Account>,
        new: &Account,
    ) -> Result<bool, BoxError> {
        let _lock = self.lock()?;
        if self.account(name)?.as_ref() != old {
            return Ok(false);
        }
        // Until an account names a new enrolment, `clear_leftovers` takes it for an unused one.
        let enrolment = self.enrolment_path(new.enrolment_id());
        let switches = old.map(Account::enrolment_id) != Some(new.enrolment_id());
        if switches && !new.is_revoked() && !enrolment.try_exists().in_file(&enrolment)? {
            return Err("it is missing: send the enrolment message again").in_file(&enrolment);
        }
        save(&self.account_path(name), new).map(|()| true)
    }

    fn enrolment(&self, id: Id) -> Result<Option<Arc<Enrolment>>, BoxError> {
        Ok(load(&self.enrolment_path(id))?.map(Arc::new))
    }

    fn insert_enrolment(&self, enrolment: Arc<Enrolment>) -> Result<(), BoxError> {
        let _lock = self.lock()?;
        save(&self.enrolment_path(enrolment.id()), &*enrolment)
    }

    fn remove_enrolment(&self, id: Id) -> Result<(), BoxError> {
        let _lock = self.lock()?;
        remove(&self.enrolment_path(id))
    }
}

/// The id in `file_name`, if this store could have chosen that name.
fn id_in(file_name: &str, prefix: &str) -> Option<Id> {
    let digits = file_name.strip_prefix(prefix)?;
    digits.parse().ok().filter(|id: &Id| id.to_string() == digits)
}

fn load<T: Stored>(path: &Path) -> Result<Option<T>, BoxError> {
    match fs::read(path, T::MAX_STORED_LEN) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => T::from_bytes(&bytes.in_file(path)?).map(Some).in_file(path),
    }
}

fn save(path: &Path, object: &impl Stored) -> Result<(), BoxError> {
    fs::save_secret(path, &Zeroizing::new(object.to_bytes())).in_file(path)
}

fn remove(path: &Path) -> Result<(), BoxError> {
    fs::remove(path).in_file(path)
}
