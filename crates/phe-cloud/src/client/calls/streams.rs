//! What an owner does to a stream: make it, fill it, re-key it and delete it.

use std::ops::RangeBounds;

use envelope::Id;
use fe_core::check_entries;

use crate::Mode;
use crate::client::keys::data_key::DataKey;
use crate::client::keys::index::Index;
use crate::client::keys::owned::{Owned, StreamOptions, spans};
use crate::client::time::Interval;
use crate::client::{Client, Reading};
use crate::error::{Error, Result};
use crate::protocol::limits::{MAX_BATCH, MAX_EPOCHS, check_name};
use crate::protocol::messages::{Append, Configure, Delete, DeleteStream, Row};

impl Client {
    /// Makes a stream, unless there is one with this name and these options. The cloud never learns
    /// the name.
    pub fn create_stream(&mut self, name: &str, options: StreamOptions) -> Result<()> {
        check_name(name)?;
        if options.grid.is_some() && options.mode != Mode::Sharing {
            return Err(Error::not_allowed("only a stream in sharing mode has a grid"));
        }
        match self.file.stream(name) {
            Ok(stream) if stream.options == options => {}
            Ok(_) => {
                let rule = format!("the stream {name:?} exists, with other options");
                return Err(Error::NotAllowed(rule));
            }
            Err(_) => {
                self.check_original("making a stream")?;
                let stream = Owned::new(name, options, &mut self.rng);
                stream.check()?;
                self.file.put(stream)?;
            }
        }
        self.sync(name)
    }

    /// The names of this user's streams, in order.
    pub fn streams(&self) -> Vec<String> {
        let mut names: Vec<_> = self.file.keys.streams.iter().map(|s| s.name.clone()).collect();
        names.sort();
        names
    }

    /// What a stream was made with.
    pub fn stream_options(&self, stream: &str) -> Result<StreamOptions> {
        Ok(self.file.stream(stream)?.options)
    }

    /// How many epochs a stream has. It starts with one, and can have 256.
    pub fn epochs(&self, stream: &str) -> Result<u32> {
        Ok(self.file.stream(stream)?.epochs.len() as u32)
    }

    /// Deletes a stream from the cloud with its grants, and then its keys from the key file.
    pub fn delete_stream(&mut self, stream: &str) -> Result<()> {
        self.check_original("deleting a stream")?;
        let stream = self.file.stream(stream)?.id;
        self.call(&DeleteStream { stream })?;
        self.file.remove(stream)
    }

    /// Adds readings, in any order of time. Times may repeat.
    ///
    /// `batch` names these readings for good. The same call again adds only what is still missing,
    /// and the same name with other readings is an error. They go up 1024 at a time, so a call that
    /// fails may have added some.
    pub fn append(&mut self, stream: &str, batch: &str, readings: &[Reading]) -> Result<()> {
        check_name(batch)?;
        let owned = self.current(stream)?;
        let (secret, bits) = (owned.batches.clone(), owned.options.split.bits());
        let suspended = owned.grants.iter().any(|grant| grant.holder.address.is_none());
        if bits < 64 {
            let values: Vec<_> = readings.iter().map(Reading::value).collect();
            check_entries("value", &values, 1 << (bits - 1))?;
        }
        if suspended {
            self.follow_groups(stream)?;
        }
        // In order, a request touches few blocks.
        let mut readings = readings.to_vec();
        readings.sort_by_key(Reading::time);
        let contents = secret.id("contents", |fields| {
            for reading in &readings {
                fields.i64(reading.time());
                fields.i64(reading.value());
            }
        });
        for (number, part) in (0..).zip(readings.chunks(MAX_BATCH)) {
            let batch = secret.id("batch", |fields| {
                fields.counted_bytes(batch.as_bytes());
                fields.u64(number);
            });
            // Mixed with the batch's id, it doesn't show which batches are equal.
            let contents = secret.id("receipt", |fields| {
                fields.bytes(batch.as_bytes());
                fields.bytes(contents.as_bytes());
            });
            let send = |client: &mut Self| {
                let request = client.encrypt(stream, [batch, contents], part)?;
                client.call(&request)
            };
            self.until_current(send, |client| client.follow_groups(stream))?;
        }
        Ok(())
    }

    pub(crate) fn encrypt(
        &mut self,
        stream: &str,
        [batch, contents]: [Id; 2],
        readings: &[Reading],
    ) -> Result<Append> {
        let owned = self.file.stream(stream)?;
        let Some(epoch) = owned.epochs.last().filter(|_| !owned.exhausted) else {
            return Err(Error::NotAllowed(format!(
                "the stream {stream:?} has used its {MAX_EPOCHS} epochs: append to a new stream"
            )));
        };
        let values: Vec<_> = readings.iter().map(Reading::value).collect();
        let values = epoch.data.encrypt(&values, owned.options.split, &mut self.rng)?;
        let (index, mut rows) = (Index::new(&epoch.index), Vec::new());
        for (reading, value) in readings.iter().zip(values) {
            let time = index.seal(reading.time(), &mut self.rng)?;
            rows.push((index.tag(reading.time()), Row { time, value }));
        }
        Ok(Append { stream: owned.id, batch, contents, key: epoch.data.id(), rows })
    }

    /// Deletes the readings in `range`, and gives their number. Closed buckets keep their sums.
    pub fn delete(&mut self, stream: &str, range: impl RangeBounds<i64>) -> Result<u64> {
        let id = self.fresh_id();
        let owned = self.current(stream)?;
        let Some(times) = Interval::ALL.select(&range) else {
            return Ok(0);
        };
        let (stream, spans) = (owned.id, spans(&owned.indexes(), times));
        self.call(&Delete { stream, id, spans })
    }

    /// Has the cloud move an epoch, counted from 0, to a fresh key in place. Grants go on working.
    ///
    /// Old tokens and a leaked old key then open nothing in it, if the cloud kept neither the old
    /// ciphertexts nor the re-key token. The epoch's index key stays the same, and the key file
    /// keeps the old key for [`Client::recover`]. After a failure, the same call finishes that re-key
    /// and starts no other.
    pub fn rekey(&mut self, stream: &str, epoch: u32) -> Result<()> {
        let last = self.epochs(stream)? - 1;
        fe_core::Error::check_range("the epoch", epoch.into(), 0..=last.into())?;
        let unfinished = &self.file.stream(stream)?.retiring;
        if unfinished.as_ref().is_some_and(|(other, _)| *other == epoch) {
            return self.sync(stream);
        }
        // Otherwise the new key's token could go to a group key that a departed member knows.
        self.follow_groups(stream)?;
        let mut owned = self.current(stream)?.clone();
        let new = DataKey::generate(owned.options.mode, &mut self.rng);
        let old = std::mem::replace(&mut owned.epochs[epoch as usize].data, new);
        owned.retiring = Some((epoch, old));
        self.revise(owned)
    }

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
    pub(crate) fn sync(&mut self, name: &str) -> Result<()> {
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
}
