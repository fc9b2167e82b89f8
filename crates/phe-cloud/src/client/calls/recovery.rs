//! Bringing a cloud forward again, after its database has been restored from a backup.

use envelope::Id;

use super::client::Client;
use crate::client::access::Grantee;
use crate::client::keys::owned::Owned;
use crate::error::{Error, Refusal, Result};
use crate::protocol::field::Blob;
use crate::protocol::messages::{Configure, DeleteStream, GetStream, StreamState};

impl Client {
    /// Makes a cloud that has been restored from a backup follow this key file again. Revocations,
    /// grants, epochs, re-keys and deleted streams all take effect as before, and a stream that is
    /// newer than the backup comes back empty. If the cloud is up to date, nothing changes.
    ///
    /// Appends, deletions of readings, closings of buckets and changes to groups are for you to
    /// repeat. A grant to a group that has lost its newest key is revoked, since someone who had left
    /// may be back in it.
    ///
    /// Use the newest key file. A stream that fails doesn't stop the others, and the first error is
    /// returned at the end.
    pub fn recover(&mut self) -> Result<()> {
        self.check_original("recovering a cloud")?;
        let mut outcome = Ok(());
        let mut note = |result: Result<()>| match result {
            Err(error @ Error::Unreachable(_)) => Err(error),
            Err(error) if outcome.is_ok() => {
                outcome = Err(error);
                Ok(())
            }
            _ => Ok(()),
        };
        for stream in self.streams() {
            note(self.bring_forward(&stream).and_then(|()| self.revoke_lost_groups(&stream)))?;
        }
        for stream in self.file.keys.deleted.clone() {
            match self.call(&DeleteStream { stream }) {
                // The id was free, and someone else has taken it.
                Err(error) if error.refusal() == Some(Refusal::Forbidden) => {}
                result => note(result)?,
            }
        }
        outcome
    }

    fn bring_forward(&mut self, name: &str) -> Result<()> {
        let mut stream = self.file.stream(name)?.clone();
        let held = match self.call(&GetStream { stream: stream.id })? {
            Some(held) => held,
            None => self.create_empty(&stream)?,
        };
        if held.revision == stream.revision {
            return self.sync(name);
        }
        // This is what keeps an old copy from bringing back a grant that has been revoked.
        if held.serial >= stream.serial {
            return Err(Error::NotAllowed(format!(
                "this copy of the key file is out of date: the cloud has a later change of {name:?}"
            )));
        }
        let (base, rekeys) = (Some(held.revision), rekeys(&stream, &held.keys)?);
        let request = Configure { base, rekeys, ..self.configuration(&stream)? };
        self.call(&request)?;
        stream.confirm();
        self.file.put(stream)
    }

    /// Makes the stream with its first epoch, as a revision before any that the key file has had.
    fn create_empty(&mut self, stream: &Owned) -> Result<StreamState> {
        let revision = self.fresh_id();
        let keys = vec![stream.epochs[0].data.public_key()];
        self.call(&Configure {
            stream: stream.id,
            base: None,
            revision,
            serial: 0,
            settings: stream.settings(),
            keys: keys.clone(),
            rekeys: Vec::new(),
            grants: Vec::new(),
        })?;
        Ok(StreamState { revision, serial: 0, keys })
    }

    fn revoke_lost_groups(&mut self, name: &str) -> Result<()> {
        let mut lost: Vec<Id> = Vec::new();
        for grant in self.file.stream(name)?.grants.clone() {
            if matches!(grant.grantee, Grantee::Group { .. }) && !self.log_reaches(&grant.holder)? {
                lost.push(grant.id);
            }
        }
        self.revoke_if(name, |grant| lost.contains(&grant.id))
    }
}

/// The tokens that lead from the keys that the cloud has `held` to the stream's.
fn rekeys(stream: &Owned, held: &[Blob]) -> Result<Vec<(u32, Blob)>> {
    let mut tokens = Vec::new();
    for ((number, epoch), held) in (0..).zip(&stream.epochs).zip(held) {
        if epoch.data.public_key() == *held {
            continue;
        }
        let mut former = stream.retired.iter().chain(stream.retiring.iter().map(|(_, key)| key));
        let old = former.find(|key| key.public_key() == *held).ok_or_else(|| {
            Error::NotAllowed(format!(
                "the cloud has epoch {number} of {:?} under a key that this key file lacks",
                stream.name
            ))
        })?;
        tokens.push((number, old.rekey_token(&epoch.data)?));
    }
    Ok(tokens)
}
