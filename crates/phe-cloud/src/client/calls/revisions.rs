//! Keeping the cloud in step with the key file. Each change to a stream's keys or grants is a
//! revision, which is saved first and sent afterwards.

use fe_core::Stored;
use fe_core::stored::Kind;

use super::client::Client;
use crate::client::access::Access;
use crate::client::keys::note::{Note, Opening, note_context};
use crate::client::keys::owned::{Owned, spans};
use crate::error::{Refusal, Result};
use crate::protocol::messages::{CloudGrant, Configure, GetStream, Scope};

impl Client {
    /// The stream, once the cloud agrees with the key file about it.
    pub(crate) fn current(&mut self, stream: &str) -> Result<&Owned> {
        self.sync(stream)?;
        self.file.stream(stream)
    }

    /// Saves a changed stream, and only then tells the cloud.
    pub(super) fn revise(&mut self, mut stream: Owned) -> Result<()> {
        self.check_original(&format!("changing the keys or grants of {:?}", stream.name))?;
        stream.revision = self.fresh_id();
        stream.serial = stream.serial.saturating_add(1);
        let name = stream.name.clone();
        self.file.put(stream)?;
        self.sync(&name)
    }

    /// Sends the change that the cloud has not acknowledged, if there is one.
    pub(super) fn sync(&mut self, name: &str) -> Result<()> {
        if self.file.stream(name)?.is_confirmed() {
            return Ok(());
        }
        let mut stream = self.file.stream(name)?.clone();
        let request = self.configuration(&stream)?;
        self.call(&request)?;
        stream.confirm();
        self.file.put(stream)
    }

    pub(crate) fn configuration(&mut self, stream: &Owned) -> Result<Configure> {
        let mut rekeys = Vec::new();
        if let Some((epoch, old)) = &stream.retiring {
            rekeys.push((*epoch, old.rekey_token(&stream.epochs[*epoch as usize].data)?));
        }
        Ok(Configure {
            stream: stream.id,
            base: stream.confirmed,
            revision: stream.revision,
            serial: stream.serial,
            settings: stream.settings(),
            keys: stream.epochs.iter().map(|epoch| epoch.data.public_key()).collect(),
            rekeys,
            grants: self.cloud_grants(stream)?,
        })
    }

    /// Fails if the cloud has lost a change of the stream that it once acknowledged.
    pub(super) fn check_not_behind(&mut self, name: &str) -> Result<()> {
        let &Owned { id: stream, serial, .. } = self.file.stream(name)?;
        if self.call(&GetStream { stream })?.is_some_and(|held| held.serial < serial) {
            let reason = "it has been restored from a backup, and needs `Client::recover`";
            return Err(Refusal::Conflict.because(reason));
        }
        Ok(())
    }

    /// The stream's grants, as the cloud is to hold them.
    fn cloud_grants(&mut self, stream: &Owned) -> Result<Vec<CloudGrant>> {
        let (indexes, mut grants) = (stream.indexes(), Vec::new());
        for grant in &stream.grants {
            let Some(address) = &grant.holder.address else {
                continue;
            };
            let (scope, opening) = match grant.access {
                Access::Readings => {
                    let spans = spans(&indexes, grant.times);
                    let indexes = stream.epochs.iter().map(|epoch| epoch.index.clone()).collect();
                    (Scope::Readings { spans }, Opening::Readings { indexes })
                }
                Access::Aggregates => {
                    let (grid, label_offset) = (stream.grid()?, stream.label_offset);
                    let (first, last) = grid.labels(label_offset, grant.times)?;
                    (Scope::Buckets { first, last }, Opening::Aggregates { grid, label_offset })
                }
            };
            let note = Note {
                stream: stream.name.clone(),
                decimals: stream.options.decimals,
                times: grant.times,
                opening,
            };
            let context = note_context(stream.id, grant.id, stream.revision);
            let kind = Kind::CLOUD_GRANT_NOTE;
            let tokens =
                stream.epochs.iter().map(|epoch| epoch.data.share_token(&address.recipient));
            grants.push(CloudGrant {
                id: grant.id,
                grantee: grant.holder.id,
                generation: grant.holder.generation,
                recipient: address.recipient.to_bytes(),
                tokens: tokens.collect::<Result<_>>()?,
                scope,
                note: self.seal(kind, (grant.holder.id, address), &context, &note)?,
            });
        }
        Ok(grants)
    }
}
